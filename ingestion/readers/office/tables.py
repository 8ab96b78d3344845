"""Write the converter library's tables: a merged cell in each place that it covers, and stacked headers as one."""

from collections.abc import Callable
from itertools import pairwise

from anydoc import Block, Cell, Table

from ingestion.readers.builder import SectionBuilder
from ingestion.readers.tables.headers import stacked

FORM = "vouch-form"
"""A bookmark by which a reader says that a table holds labels and their values."""

_MOST_HEADER_ROWS = 3


def cells(table: Table) -> list[Cell]:
    return [slot.cell for row in table.grid for slot in row if slot.cell]


def is_frame(table: Table) -> bool:
    """Whether it only lays out the page, around text or around other tables."""
    grid = table.grid
    if len(grid) == 1 and any(block.table for cell in cells(table) for block in cell.blocks):
        return True
    return all(sum(slot.kind == "origin" or slot.origin_row != top for slot in row) < 2 for top, row in enumerate(grid))


def write(table: Table, text_of: Callable[[list[Block]], str], builder: SectionBuilder) -> None:
    texts: dict[tuple[int | None, int | None], str] = {}
    rows = []
    for top, slots in enumerate(table.grid):
        places = [(top, left) if slot.cell else (slot.origin_row, slot.origin_col) for left, slot in enumerate(slots)]
        texts |= {place: text_of(slot.cell.blocks) for place, slot in zip(places, slots, strict=True) if slot.cell}
        row = [texts.get(place, "") for place in places]
        rows.append(row[:1] if len(set(places)) == 1 else row)
    # One header row may be only the library's guess.
    marked = sum(map(any, rows[: table.header_rows])) if table.header_rows > 1 else 0
    rows = [row for row in rows if any(row)]
    while len(rows) > 1 and len(rows[0]) == 1:  # A banner across the top is a caption.
        builder.paragraph(rows.pop(0)[0])
        marked -= 1
    depth = marked if marked <= _MOST_HEADER_ROWS else 0
    if depth < 2 and len(rows) > 2 and _has_subheaders(*rows[:2]):
        depth = 2
    if 1 < depth < len(rows):
        rows[:depth] = [stacked(rows[:depth])]
    is_form = any(each.anchor == FORM for cell in cells(table) for block in cell.blocks for each in block.content or ())
    builder.table(rows, has_header=depth > 0 or (False if is_form else None))


def _has_subheaders(top: list[str], second: list[str]) -> bool:
    """Whether a header spans columns, beside a corner cell that is two rows deep."""
    return second[0] in ("", top[0]) and any(left == right != "" for left, right in pairwise(top))
