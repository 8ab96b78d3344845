"""The sentences, list items and table rows in which two versions differ. Formatting and order make no difference."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rag_engine.knowledge.evidence import bare_words
from rag_engine.language.sentences import Unit, units

_ALIKE = 0.4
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
        for unit in units(section["text"])
        if (words := bare_words(unit.text))
    ]


def differences(old: list[Line], new: list[Line]) -> list[Difference]:
    """Edits first, then additions, then removals."""
    gone, come = list(_missing(old, new)), list(_missing(new, old))
    before, after = ([set(line.words.split()) for line in lines[:_MAX_PAIRED]] for lines in (gone, come))
    likeness = [
        (len(a & b) / len(a | b) + 0.2 * (gone[i].headings == come[j].headings), i, j)
        for i, a in enumerate(before)
        for j, b in enumerate(after)
    ]
    partner: dict[int, int] = {}
    for score, i, j in sorted(likeness, key=lambda pair: -pair[0]):
        if score >= _ALIKE and j not in partner and i not in partner.values():
            partner[j] = i
    return [
        *(Difference(gone[i], come[j]) for j, i in sorted(partner.items())),
        *(Difference(None, line) for j, line in enumerate(come) if j not in partner),
        *(Difference(line, None) for i, line in enumerate(gone) if i not in partner.values()),
    ]


def _missing(lines: list[Line], others: list[Line]) -> Iterator[Line]:
    """Under another heading a sentence may be about someone else, unless that heading is new or renamed."""
    shared = {line.heading for line in lines} & {line.heading for line in others}
    placed = {(line.heading if line.heading in shared else None, line.words) for line in others}
    anywhere = {line.words for line in others}
    for line in lines:
        if line.heading in shared:
            kept = (line.heading, line.words) in placed or (None, line.words) in placed
        else:
            kept = line.words in anywhere
        if not kept:
            yield line
