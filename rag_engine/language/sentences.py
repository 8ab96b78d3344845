"""Cuts text into the units that are packed into passages, quoted and cited: sentences, list items and table rows."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from rag_engine.language.inline_links import Offsets, without_targets
from rag_engine.language.row_groups import labels_above

_CAPTION_CHARACTERS = 240
_CAPTION_LINES = 4
_FULL_STOPS = (".", "。", "!")
_ITEM = re.compile(r"(?:-|\d{1,9}[.)])(?: |$)")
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
    """For a table row, the table's first row. Its cells are empty if the table has no headers."""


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
    """Where its sentences end, which is never inside a link."""
    indent = len(line) - len(line.lstrip(" "))
    plain = without_targets(line[indent:])
    ends = [m.end() for m in _END.finditer(plain) if not _NOT_AN_END.search(plain, max(0, m.end() - 12), m.end())]
    if not ends:
        return []
    offsets = Offsets(line[indent:])
    return [indent + cut for cut in map(offsets.cut_at, ends) if cut is not None]


@dataclass(frozen=True)
class Line:
    """A paragraph, list item or table row, with its place in a list or table."""

    units: list[Unit]
    indent: int
    is_item: bool
    lead_ins: list["Line"]
    """Outermost first, and each cut down to the sentences that lead in."""


def outline(text: str) -> Iterator[Line]:
    introduction: list[Line] = []
    parents: list[Line] = []
    before: list[Line] = []
    was_row = False
    for start, sentences in _lines(text):
        first, last = sentences[0], sentences[-1]
        indent = first.start - start
        is_item = bool(_ITEM.match(first.text))
        is_row = not indent and first.text.startswith("| ") and last.text.endswith("|")
        parents = [parent for parent in parents if parent.indent < indent]
        if was_row and not first.header:
            introduction, before = [], []  # They were that table's.
        if is_row and not first.header and before:
            introduction = introduction * before[-1].is_item + _caption(before)
        elif not (is_row or parents):
            before = [*before[1 - _CAPTION_LINES :], Line(sentences, 0, is_item, [])]
        was_row = is_row
        if not (is_item or is_row or parents):
            yield Line(sentences, indent, False, [])
            introduction = [Line([last], 0, False, [])]
            continue
        yield Line(sentences, indent, is_item, introduction + parents)
        if is_item:
            announces = last is not first and without_targets(last.text).endswith((":", "："))
            parents.append(Line([first, last] if announces else [first], indent, True, []))


def _caption(before: list[Line]) -> list[Line]:
    """The end of the paragraph above a table, and the lines of a title above that. Any may say whom it covers."""
    caption: list[Line] = []
    room = _CAPTION_CHARACTERS
    for line in reversed(before):
        if caption and (line.is_item or caption[0].is_item or line.units[-1].text.endswith(_FULL_STOPS)):
            break
        kept: list[Unit] = []
        for unit in reversed(line.units):
            room -= len(without_targets(unit.text))
            if room < 0 and (kept or caption):
                break
            kept.insert(0, unit)
        if kept:
            caption.insert(0, replace(line, units=kept))
    return caption


def _lines(text: str) -> Iterator[tuple[int, list[Unit]]]:
    """The start and the units of each line that has any."""
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    for number, sentences in groupby(units(text), key=lambda unit: bisect_right(starts, unit.start) - 1):
        yield starts[number], list(sentences)


def lead_ins(text: str, unit: Unit) -> list[Unit]:
    """What says whom or what a list item or table row covers, outermost first.

    That is the last sentence before the list, then of each parent item its first sentence, and its last if that ends
    in a colon. For a row it is the table's caption, without the header. A sentence of a paragraph has none.
    """
    for line in outline(text):
        if unit.start < line.units[-1].end:
            return [sentence for above in line.lead_ins for sentence in above.units]
    return []


def scope_of(text: str, unit: Unit) -> list[Unit]:
    """The lead-ins and the table's group that a quote needs. A sentence with a full stop leads into no list."""
    found = lead_ins(text, unit)
    if found and not unit.header and not _ITEM.match(found[0].text) and found[0].text.endswith(_FULL_STOPS):
        del found[0]
    return found + _group_labels(text, unit)


def _group_labels(text: str, unit: Unit) -> list[Unit]:
    if not unit.header or len(cells_of(unit.header)) < 2:
        return []
    body = next(rows for rows in table_bodies(text) if rows[-1].end > unit.start)
    cells = [cells_of(row.text) for row in body]
    above = next(labels for row, labels in zip(body, labels_above(cells), strict=True) if row.end > unit.start)
    return [Unit(body[index].start, body[index].end, max(cells[index])) for index in above]


def table_bodies(text: str) -> list[list[Unit]]:
    """The rows under each table's header."""
    return [list(rows) for header, rows in groupby(units(text), key=lambda unit: unit.header) if header]


def readable(unit: Unit) -> str:
    """The unit's text, with each cell of a table row after its column's header."""
    if not unit.header:
        return unit.text
    names, cells = cells_of(unit.header), cells_of(unit.text)
    if not any(names):  # Two cells are a label and its value.
        return (": " if len(cells) == 2 else "; ").join(cell.removesuffix(":") for cell in cells if cell)
    if len(names) != len(cells):
        return f"{unit.header}\n{unit.text}"
    # In a row that is at least half filled, a blank is an answer. Left out, it would let a neighbour pass for it.
    shows_blanks = sum(map(bool, cells)) >= max(2, cells.count(""))
    labelled = []
    for name, cell in zip(names, cells, strict=True):
        if name and (cell or shows_blanks):
            labelled.append(f"{name}: {cell or '(blank)'}")
        elif cell:
            labelled.append(cell)
    return "; ".join(labelled)


def cells_of(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _CELL_EDGE.split(row)[1:-1]]
