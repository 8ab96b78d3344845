"""Find the titles, column headers and tables in a sheet of cells. The CSV and XLSX readers share this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from ingestion.readers.builder import SectionBuilder

_FIGURE = re.compile(r"\W*(?:[A-Z]{3} ?)?\d[\d\W]*\w{0,4}\W*")
_NO_FIGURE = re.compile(r"\W*|n/?a|n\.a\.|tb[acd]|none|null|nan|nil|free|unknown|unlimited|pending|varies|#.*", re.I)
_MOST_TITLE_ROWS = 30
_SAMPLE = 50
_SPARSEST = 30


@dataclass(slots=True)
class Row:
    number: int
    cells: dict[int, str]
    """By column. Empty cells are left out, so that a far-off cell costs no more than a near one."""
    bold: bool = False
    grouping: bool = False
    """Whether it has a cell merged across columns, as the upper row of a two-row header does."""


def write(rows: Sequence[Row], builder: SectionBuilder) -> list[Row]:
    """Write rows that are not empty. Gives those that reach beyond their table's header."""
    overlong = []
    for part in (block for band in _tables(rows) for block in _side_by_side(band)):
        _spread_groups(part)
        start = _header_index(part)
        builder.lines(" ".join(_in_order(row)) for row in part[:start])
        if start < len(part):
            header, body = _header(part[start:])
            _table(header, body, builder)
            last = max(header)
            overlong += [row for row in body if max(row.cells) > last]
    return overlong


def _in_order(row: Row) -> list[str]:
    return [row.cells[column] for column in sorted(row.cells)]


def _figures(row: Row) -> set[int]:
    return {column for column, text in row.cells.items() if len(text) < 40 and _FIGURE.fullmatch(text)}


def _is_labels(row: Row) -> bool:
    """Whether it could be a header. Years head columns too."""
    return len(row.cells) > 1 and all(re.fullmatch(r"(19|20)\d\d", row.cells[column]) for column in _figures(row))


def _tables(rows: Sequence[Row]) -> list[list[Row]]:
    """An empty row is often only a gap, so a new table also needs a header that is unlike the rows above it."""
    tables: list[list[Row]] = []
    above: Row | None = None
    wide_rows = 0
    for index, row in enumerate(rows):
        after_gap = above and wide_rows > 1 and row.number > rows[index - 1].number + 1
        if not tables or (above and after_gap and _opens_table(rows[index : index + 5], above, tables[-1])):
            tables.append([])
            wide_rows = 0
        tables[-1].append(row)
        if len(row.cells) > 1:
            above = row
            wide_rows += 1
    return tables


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """The tables that empty columns separate. Such a column is often only a spacer, which must not part a row."""
    runs: dict[int, int] = {}
    for column in sorted({column for row in rows for column in row.cells}):
        runs[column] = runs.get(column - 1, column)
    if len(set(runs.values())) == 1:
        return [rows]
    blocks = _by_column(rows, runs)
    first, *others = sorted(blocks)
    owners = {first: first}
    left = first
    for start in others:
        left = owners[start] = start if _stands_apart(blocks[left], blocks[start], start) else left
    tables = _by_column(rows, {column: owners[start] for column, start in runs.items()})
    return [rows] if len(tables) == 1 else [table for start in sorted(tables) for table in _tables(tables[start])]


def _by_column(rows: list[Row], owners: dict[int, int]) -> dict[int, list[Row]]:
    blocks: dict[int, list[Row]] = {}
    for row in rows:
        for column, text in row.cells.items():
            block = blocks.setdefault(owners[column], [])
            if not block or block[-1].number != row.number:
                block.append(Row(row.number, {}, row.bold, row.grouping))
            block[-1].cells[column] = text
    return blocks


def _stands_apart(left: list[Row], right: list[Row], first_column: int) -> bool:
    """Whether `right` names its own rows, and is not just more about those of `left`."""
    ours, theirs = ([row for row in side[:_SAMPLE] if len(row.cells) > 1] for side in (right, left))
    if len(ours) < 2 or len(theirs) < 2 or not _is_labels(ours[0]):
        return False
    if _in_order(ours[0])[0] == _in_order(theirs[0])[0] or right[-1].number > left[-1].number:
        return True
    names = {row.cells.get(first_column) for row in ours if first_column not in _figures(row)}
    if None in names or len(names) < len(ours):
        return False
    return right[-1].number < left[-1].number or all(any(map(_figures, side[1:])) for side in (ours, theirs))


def _opens_table(rows: Sequence[Row], above: Row, table: list[Row]) -> bool:
    captions = len(list(takewhile(lambda row: len(row.cells) == 1, rows)))
    if len(rows) < captions + 2:
        return False
    header, below = rows[captions : captions + 2]
    if below.number > header.number + 1 or not _is_labels(header):
        return False
    if header.bold and not above.bold and not below.bold:
        return True
    if any(_NO_FIGURE.fullmatch(text) for text in header.cells.values()):
        return False
    known = {column for row in table[:_SAMPLE] for column in row.cells}
    labels = header.cells.keys() - _figures(header)
    figures = _figures(above) & header.cells.keys()
    if len(header.cells.keys() - known) > 0 and header.cells.keys() >= below.cells.keys():
        return bool(labels & _figures(below))
    # Words where there were figures, and not just in one odd cell of a row that is otherwise like the others.
    repeats = any(row.cells.get(column) == text for row in table[-_SAMPLE:] for column, text in header.cells.items())
    reshaped = header.cells.keys() != above.cells.keys() and header.cells.keys() == below.cells.keys()
    return bool(figures and figures <= labels and labels & _figures(below)) and (
        bool(captions) or reshaped or (len(figures) > 1 and not repeats)
    )


def _spread_groups(rows: list[Row]) -> None:
    """Saved as CSV, a header merged across columns is left in the first of them only. Put it over the others again."""
    for top, row, below in zip(rows[:_MOST_TITLE_ROWS], rows[1:], rows[2:], strict=False):
        if top.grouping or (len(top.cells) > 1 and not _is_labels(top)):
            return
        uncovered = {column for column in row.cells.keys() - top.cells.keys() if column > min(top.cells)}
        if len(top.cells) == 1 or not (uncovered and row.number == top.number + 1 and _is_labels(row)):
            continue
        # The lower row cannot be the header alone if it leaves its corner empty or uses a name twice.
        incomplete = min(top.cells) < min(row.cells) or len(set(row.cells.values())) < len(row.cells)
        if incomplete and uncovered <= _figures(below):
            group = ""
            for column in sorted({*top.cells, *uncovered}):
                group = top.cells.setdefault(column, group)
            top.grouping = True
        return


def _header_index(rows: list[Row]) -> int:
    """How many rows come before the header: a title, an export date, a note."""
    sample = rows[: _MOST_TITLE_ROWS + _SAMPLE]
    widths = sorted(len(row.cells) for row in sample if len(row.cells) > 1)
    if not widths:
        return 0 if len(rows) > 1 and all(len(row.cells[min(row.cells)]) < 60 for row in sample) else len(rows)
    usual = widths[len(widths) // 2]
    first_column = min(min(row.cells) for row in sample if len(row.cells) > 1)
    for index, (row, below) in enumerate(zip(sample, [*sample[1:], None], strict=True)):
        if len(row.cells) == 1:
            # A two-column table may leave its corner empty.
            if below and min(row.cells) > first_column and usual == 2 and not _is_labels(below):
                return index
            continue
        if row.grouping or not below or index >= _MOST_TITLE_ROWS:
            return index
        later = (each for each in sample[index + 1 : index + 9] if len(each.cells) > len(row.cells))
        fuller = next(later, None)
        if not (fuller and _is_labels(fuller) and fuller is not sample[-1]):
            return index
        set_apart = fuller.number - row.number > sample.index(fuller) - index
        is_note = not _is_labels(row) or _in_order(row)[0].endswith(":") or (fuller.bold and not row.bold)
        following = sample[sample.index(fuller) + 1]
        if not (is_note or _figures(following) or (set_apart and len(row.cells) < usual - 1)):
            return index
    return 0


def _header(rows: list[Row]) -> tuple[dict[int, str], list[Row]]:
    depth = 1
    while depth < min(3, len(rows) - 1) and rows[depth - 1].grouping and _is_labels(rows[depth]):
        above, row = rows[depth - 1 : depth + 1]
        if not (row.bold or _figures(rows[depth + 1]) or above.cells.items() & row.cells.items()):
            break
        depth += 1
    columns = {column for row in rows[:depth] for column in row.cells}
    stacks = {column: dict.fromkeys(row.cells.get(column, "") for row in rows[:depth]) for column in columns}
    return {column: " ".join(stack) for column, stack in stacks.items()}, rows[depth:]


def _table(header: dict[int, str], body: list[Row], builder: SectionBuilder) -> None:
    columns = sorted({*header, *(column for row in body for column in row.cells)})
    if len(columns) * len(body) <= _SPARSEST * sum(len(row.cells) for row in body):
        builder.table([cells.get(column, "") for column in columns] for cells in (header, *(row.cells for row in body)))
        return
    # Written in full, a wide and nearly empty table would grow with the square of its size.
    builder.paragraph("; ".join(header[column] for column in sorted(header)))
    builder.lines(
        "; ".join(f"{header[at]}: {text}" if at in header else text for at, text in sorted(row.cells.items()))
        for row in body
    )
