"""Writes an excerpt as Markdown, with its fact in bold and its links kept."""

import re

from rag_engine.answering.excerpts import Excerpt
from rag_engine.language.inline_links import Offsets, without_targets
from rag_engine.language.markdown import as_markdown
from rag_engine.language.sentences import Unit, readable
from rag_engine.models.encoders import Span

_SENTENCE_CHARACTERS = 600
_LEAD_IN_CHARACTERS = 160
_BEFORE_THE_FACT = 200
_STRESSED_CHARACTERS = 120
_SURE_MARGIN = -4.0
_ITEM_MARK = re.compile(r"(?:-|\d{1,9}[.)]) ")
_WORD = re.compile(r"[$€£¥]?\w(?:\S*[\w%])?")


def quotation(excerpt: Excerpt) -> str:
    text = excerpt.passage.text
    table_headers = {unit.header for unit in excerpt.run}
    shown = [unit for unit in excerpt.lead_ins + excerpt.run if unit.text not in table_headers]
    written = ""
    for before, unit in zip([None, *shown], shown, strict=False):
        words = readable(unit)
        mark = _ITEM_MARK.match(words)
        start = mark.end() if mark else 0
        if before:
            written += _gap(text, before, unit, mark[0] if mark else "")
        if unit in excerpt.lead_ins:
            written += _window(words, max(start, len(without_targets(words)) - _LEAD_IN_CHARACTERS), None)
        elif unit == excerpt.best.unit:
            written += _window(words, start, excerpt.best.span)
        else:
            written += _window(words, start, None)
    return f"“{written}”"


def _gap(text: str, before: Unit, unit: Unit, item_mark: str) -> str:
    between = text[before.end : unit.start]
    if "\n" not in between:
        return " … " if between.strip() else between
    if not (item_mark or unit.header):
        return "\n"
    indent = between.rpartition("\n")[2]
    return f"\n{' ' * len(indent)}{item_mark or '- '}"


def _window(words: str, start: int, span: Span | None) -> str:
    """The words from `start` on, cut around the span if they are too many. Places count without link targets."""
    plain = without_targets(words)
    end = len(plain)
    if end - start > _SENTENCE_CHARACTERS:
        start = max(start, span.start - _BEFORE_THE_FACT if span else 0)
        end = min(end, start + _SENTENCE_CHARACTERS)
    is_cut = start > 0 and not _ITEM_MARK.fullmatch(plain[:start])
    if is_cut and (space := plain.find(" ", start, start + 30)) > 0:
        start = space + 1
    offsets = Offsets(words)
    first, last = offsets.around(start, end)
    written = as_markdown(words[first:last])
    if fact := _fact(plain, start, end, span):
        opens, closes = offsets.around(*fact)
        pieces = words[first:opens], words[opens:closes], words[closes:last]
        written = "**".join(map(_inline, pieces))
    return f"{'… ' if is_cut else ''}{written}{'…' if end < len(plain) else ''}"


def _fact(plain: str, start: int, end: int, span: Span | None) -> tuple[int, int] | None:
    """The whole words that the reader marked, if it was sure enough and they are few enough to catch the eye."""
    if not span or span.margin < _SURE_MARGIN or span.end - span.start > _STRESSED_CHARACTERS:
        return None
    marked = [word for word in _WORD.finditer(plain, start, end) if word.end() > span.start and word.start() < span.end]
    if not marked or "\n" in plain[marked[0].start() : marked[-1].end()]:
        return None
    return marked[0].start(), marked[-1].end()


def _inline(words: str) -> str:
    """For words in the middle of a line, where nothing needs the escapes of a line's start."""
    return as_markdown(f"“{words}")[1:]
