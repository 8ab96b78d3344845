"""The sentences, list items and table rows in which two versions differ. Formatting and order make no difference."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rag_engine.knowledge.evidence import bare_words
from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import Unit, units
from rag_engine.language.terms import jaccard

_ALIKE = 0.4
_SAME_HEADING_BONUS = 0.2
_MAX_PAIRED = 300  # Pairing is quadratic, and a document with more changes than this was rewritten.


@dataclass(frozen=True)
class Line:
    unit: Unit
    headings: tuple[str, ...]
    page: int | None
    words: str

    @property
    def heading(self) -> str:
        return bare_words("".join(self.headings[-1:]))


@dataclass(frozen=True)
class Difference:
    """An addition has no `old`, and a removal no `new`."""

    old: Line | None
    new: Line | None


def lines_of(sections: Sequence[Mapping[str, Any]]) -> list[Line]:
    return [
        Line(unit, tuple(section["headings"]), section["page"], words)
        for section in sections
        for unit in units(without_targets(section["text"]))
        if (words := bare_words(unit.text))
    ]


def differences(old: list[Line], new: list[Line]) -> list[Difference]:
    """Edits first, then additions, then removals."""
    removed = list(_missing(old, new))
    added = list(_missing(new, old))
    replaces = _pair_up(removed[:_MAX_PAIRED], added[:_MAX_PAIRED])
    return [
        *(Difference(removed[i], added[j]) for j, i in sorted(replaces.items())),
        *(Difference(None, line) for j, line in enumerate(added) if j not in replaces),
        *(Difference(line, None) for i, line in enumerate(removed) if i not in replaces.values()),
    ]


def _pair_up(removed: list[Line], added: list[Line]) -> dict[int, int]:
    """For each added line that is an edit of a removed one, the position of that one. The closest pair up first."""
    removed_words = [set(line.words.split()) for line in removed]
    added_words = [set(line.words.split()) for line in added]
    candidates = []
    for i, before in enumerate(removed_words):
        for j, after in enumerate(added_words):
            likeness = jaccard(before, after)
            if removed[i].headings == added[j].headings:
                likeness += _SAME_HEADING_BONUS
            if likeness >= _ALIKE:
                candidates.append((likeness, i, j))
    replaces: dict[int, int] = {}
    for _, i, j in sorted(candidates, key=lambda candidate: -candidate[0]):
        if j not in replaces and i not in replaces.values():
            replaces[j] = i
    return replaces


def _missing(lines: list[Line], others: list[Line]) -> Iterator[Line]:
    """Under another heading a sentence may be about someone else, unless that heading is new or renamed."""
    shared = {line.heading for line in lines} & {line.heading for line in others}
    placed = {(line.heading, line.words) for line in others}
    under_other_headings = {line.words for line in others if line.heading not in shared}
    anywhere = {line.words for line in others}
    for line in lines:
        if line.heading in shared:
            kept = (line.heading, line.words) in placed or line.words in under_other_headings
        else:
            kept = line.words in anywhere
        if not kept:
            yield line
