"""Cuts text into the units that are packed into passages, quoted and cited: sentences, list items and table rows."""

import re
from dataclasses import dataclass

_CELL_EDGE = re.compile(r"(?<!\\)\|")
_END = re.compile(r"""[.!?…।؟]["'”’)\]]*(?=\s+[^\sa-z])|[。！？]+[」』”’）]*""")
_NOT_AN_END = re.compile(
    r"(?:\b(?:(?<!\w['’])[A-Za-z]|Mrs?|Ms|Dr|Prof|St|Jr|Sr|No|Nr|Art|Sec|Fig|vs|al|Inc|Ltd|Co|approx"
    r"|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)|^\s*[\d.]+)\.$"
)


@dataclass(frozen=True)
class Unit:
    start: int
    end: int
    text: str
    header: str | None = None
    """For a table row, the table's first row."""


def units(text: str) -> list[Unit]:
    found: list[Unit] = []
    header = None
    offset = 0
    for line in text.split("\n"):
        is_row = line.startswith("| ") and line.endswith("|")
        ends = [len(line)]
        if not is_row:
            header = None
            ends = [*_ends(line), len(line)]
        start = 0
        for end in ends:
            piece = line[start:end]
            if stripped := piece.strip():
                first = offset + start + len(piece) - len(piece.lstrip())
                found.append(Unit(first, first + len(stripped), stripped, header))
            start = end
        if is_row and not header:
            header = line
        offset += len(line) + 1
    return found


def _ends(line: str) -> list[int]:
    return [m.end() for m in _END.finditer(line) if not _NOT_AN_END.search(line, max(0, m.end() - 12), m.end())]


def readable(unit: Unit) -> str:
    """The unit's text, with each cell of a table row after its column's header."""
    if not unit.header:
        return unit.text
    names, cells = _cells(unit.header), _cells(unit.text)
    if len(names) != len(cells):
        return f"{unit.header}\n{unit.text}"
    labelled = []
    for name, cell in zip(names, cells, strict=True):
        if name and cell:
            labelled.append(f"{name}: {cell}")
        elif cell:
            labelled.append(cell)
    return "; ".join(labelled)


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _CELL_EDGE.split(row)[1:-1]]
