"""Whether two readings could be of one file, for a file that its bytes do not identify."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ingestion.content import Content
from rag_engine.language.inline_links import without_targets
from rag_engine.passage import UNCLEAR_LAYOUT

_WORD = re.compile(r"-?\d+(?:[.,:]\d+)*|[^\W\d_]+|[$€£¥%<>≤≥]")
_MARKS = (re.compile(r"\[footnote: "), re.compile(r"\[struck out: "), re.compile(r"\[[x ]\] "))


def same_but_for_targets(old: Content, new: Content) -> bool:
    def words(content: Content) -> list[tuple[tuple[str, ...], list[str]]]:
        return [(section.headings, without_targets(section.text).split()) for section in content.sections]

    return (old.title, old.metadata, words(old)) == (new.title, new.metadata, words(new))


def same_but_for_form(old: Content, new: Content) -> bool:
    """No word or figure is added, lost or changed. The title, the marks and the rows of tables may differ."""
    # Either reader may have taken the first line for the title.
    return any(
        _same_words(_text(replace(old, title=old_title)), _text(replace(new, title=new_title)))
        for old_title in ("", old.title)
        for new_title in ("", new.title)
    )


def _same_words(old: str, new: str) -> bool:
    for mark in _MARKS:
        if not mark.search(old):  # If the old reader knew such marks too, a change in them is an edit.
            new = mark.sub("", new)
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    if "".join(old_words) == "".join(new_words):
        return True
    # Among as many rows as before, words in another order are values that have changed places.
    return _rows(old) != _rows(new) and sorted(old_words) == sorted(new_words)


def _text(content: Content) -> str:
    lines = [content.title]
    above: Sequence[str] = ()
    for section in content.sections:
        headings = [heading for heading in section.headings if heading != UNCLEAR_LAYOUT]
        lines += [heading for heading in headings if heading not in above]
        lines.append(without_targets(section.text))
        above = headings
    return "\n".join(lines)


def _rows(text: str) -> int:
    return sum(line.startswith("| ") and bool(line.strip("| ")) for line in text.split("\n"))
