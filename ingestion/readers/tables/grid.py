"""Find the titles, column headers and tables in a sheet of cells. The CSV and workbook readers share this."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, takewhile

from ingestion.readers.builder import SectionBuilder, one_line
from ingestion.readers.tables.headers import kind_of

_NO_VALUE = re.compile(r"(?i)[-–—?]|n/?a|n\.a\.|tb[acd]|none|null|nan|nil|free|unknown|unlimited|pending|varies|#\S+")
_OF_A_TITLE = re.compile(r"\b(?:updated|revised|valid|effective|as of|version|confidential|internal)\b|\d\d", re.I)
_MOST_TITLE_ROWS = 30
_SAMPLE = 50
_SPARSEST = 30
_WIDEST_COLUMN = 30


@dataclass(slots=True)
class Row:
    number: int
    cells: dict[int, str]
    """By column. Empty cells are left out, so that a far-off cell costs no more than a near one."""
    bold: bool = False
    grouping: bool = False
    """Whether it has a cell merged across columns, as the upper row of a two-row header does."""

    @property
    def texts(self) -> list[str]:
        return [self.cells[column] for column in sorted(self.cells)]

    @property
    def values(self) -> set[int]:
        """The columns in which it has a figure, a date or an address."""
        return {column for column, text in self.cells.items() if kind_of(text)}

    @property
    def could_be_header(self) -> bool:
        return len(self.cells) > 1 and not self.values and not any(map(_NO_VALUE.fullmatch, self.cells.values()))


def write(rows: Sequence[Row], builder: SectionBuilder) -> list[Row]:
    """Write rows that are not empty. Gives those that reach beyond their table's header."""
    overlong = []
    for table in chain.from_iterable(map(_sides, _tables(rows))):
        start, is_sure = _header_index(table)
        builder.lines(" ".join(dict.fromkeys(row.texts)) for row in table[:start])
        if start < len(table):
            header, *body = _with_one_header(table[start:])
            _table(header, body, builder, is_sure)
            last = max(header.cells)
            overlong += [row for row in body if max(row.cells) > last and len(header.cells) > 1]
    return overlong


def _tables(rows: Sequence[Row]) -> list[list[Row]]:
    """An empty row is often only a gap, so a new table also needs a header that is unlike the rows above it."""
    tables: list[list[Row]] = []
    wide: list[Row] = []
    for index, row in enumerate(rows):
        after_gap = len(wide) > 1 and row.number > rows[index - 1].number + 1
        if not tables or (after_gap and _opens_table(rows[index : index + 5], wide[-_SAMPLE:])):
            tables.append([])
            wide = []
        tables[-1].append(row)
        if len(row.cells) > 1:
            wide.append(row)
    return tables


def _opens_table(rows: Sequence[Row], above: list[Row]) -> bool:
    captions = len(list(takewhile(lambda row: len(row.cells) == 1, rows)))
    if any(len(title.cells) == 2 < len(row.cells) and row.could_be_header for title, row in pairwise(rows[:2])):
        captions = 1
    if len(rows) < captions + 2:
        return False
    header, below, last = rows[captions], rows[captions + 1], above[-1]
    if below.number > header.number + 1 or not header.could_be_header:
        return False
    if header.bold and not last.bold and not below.bold:
        return True
    if header.cells.keys() - {column for row in above for column in row.cells}:
        return header.cells.keys() >= below.cells.keys() and bool(captions or below.values)
    repeats = any(row.cells.items() & header.cells.items() for row in above[1:])
    # Under a title, a plain header shows by a name that the last one had, or by the same list starting again.
    starts_again = header.cells.items() & above[0].cells.items() or below.texts[0] == above[1].texts[0]
    if captions and starts_again and not repeats and header.bold >= above[0].bold:
        return True
    # Words where there were values, and not just in one odd cell of a row that is otherwise like the others.
    replaced = last.values & header.cells.keys()
    reshaped = last.cells.keys() != header.cells.keys() == below.cells.keys()
    return bool(replaced and below.values) and (reshaped or (not repeats and bool(captions or len(replaced) > 1)))


def _sides(rows: list[Row]) -> list[list[Row]]:
    """Part tables that stand side by side, if each has a title, a length of its own, and no row name twice."""
    top = next((index for index, row in enumerate(rows[:-1]) if len(row.cells) > 3), 0)
    if not (top and (spans := _titled_spans(*rows[top - 1 : top + 2]))):
        return [rows]
    sides = []
    for span in spans:
        cut = ((row, {at: text for at, text in row.cells.items() if at in span}) for row in rows[top - 1 :])
        sides.append([replace(row, cells=cells) for row, cells in cut if cells])
        names = [row.texts[0] for row in sides[-1][2:]]
        if len(set(names)) < len(names):
            return [rows]
    if len(set(map(len, sides))) == 1:  # They may be one table with a spacer column.
        return [rows]
    return [rows[: top - 1] + sides[0], *sides[1:]]


def _titled_spans(titles: Row, header: Row, first: Row) -> list[range]:
    """The columns under each title, if empty ones part them. Figures alone need the names to their left."""
    used = {*header.cells, *first.cells}
    starts = sorted(column for column in used if column - 1 not in used)
    if starts != sorted(titles.cells) or not all(start + 1 in header.cells for start in starts):
        return []
    spans = [range(*ends) for ends in pairwise([0, *starts[1:], sys.maxsize])]
    are_alike = len({bool(_OF_A_TITLE.search(title)) for title in titles.texts}) == 1
    have_words = all(any(at in span for at in first.cells.keys() - first.values) for span in spans)
    return spans if titles.could_be_header and header.could_be_header and are_alike and have_words else []


def _header_index(rows: list[Row]) -> tuple[int, bool]:
    """How many rows come before the header (a title, an export date, a note), and whether that is sure."""
    sample = rows[: _MOST_TITLE_ROWS + _SAMPLE]
    wide = [(index, row) for index, row in enumerate(sample) if len(row.cells) > 1]
    if not wide:
        return 0 if len(rows) > 1 and all(len(row.texts[0]) < 60 for row in sample) else len(rows), True
    for (index, row), (_, below) in pairwise(wide[:_MOST_TITLE_ROWS]):
        later = [each for _, each in wide if each.number > row.number]
        header = next((each for each in later[:8] if len(each.cells) > len(row.cells)), below)
        body = [each for each in later if each.number > header.number]
        is_note = bool(row.values) or row.texts[0].endswith(":") or any(map(_OF_A_TITLE.search, row.texts))
        if not body or _heads_groups(row, below, body[0]):
            break
        if _titled_spans(row, below, body[0]):
            return index, False
        if not (header.could_be_header or (is_note and _is_dated_header(header, body))):
            break
        set_apart = header.number - row.number > sample.index(header) - index
        if (header.bold and not row.bold and not body[0].bold) or (is_note and set_apart and body[0].values):
            continue
        # A header may leave its corner empty, and a column of occasional notes unnamed.
        unnamed = {column for column in header.cells.keys() - row.cells.keys() if column > min(header.cells)}
        unnamed = {column for column in unnamed if sum(column in each.cells for each in body) * 2 > len(body)}
        if not unnamed:
            break
        if not (is_note or body[0].values or set_apart or len(unnamed) > 1):
            return index, row.bold
    else:
        index, row = wide[:_MOST_TITLE_ROWS][-1]
    if index and not row.could_be_header and _belongs_to_table(sample[index - 1], row, sample[index:]):
        index -= 1
    return index, True


def _is_dated_header(row: Row, body: list[Row]) -> bool:
    """Whether it has dates over columns that hold none, as a rota does."""
    dated = {column for column, text in row.cells.items() if kind_of(text) == "date"}
    return len(dated) > 1 and not any(kind_of(each.cells.get(at, "")) == "date" for each in body[:5] for at in dated)


def _belongs_to_table(lone: Row, first: Row, rest: list[Row]) -> bool:
    """Whether a cell above rows of data is their header, beside an empty corner, or the label of their first group."""
    if len(lone.cells) > 1 or lone.number < first.number - 1:
        return False
    if min(lone.cells) > min(first.cells):
        return len(first.cells) == 2
    return any(len(row.cells) == 1 for row in rest[:-1])


def _heads_groups(top: Row, row: Row, below: Row) -> bool:
    """Whether `top` is the upper row of a two-row header."""
    if row.number > top.number + 1 or not row.could_be_header:
        return False
    if top.grouping:
        return bool(row.bold or below.values or top.cells.items() & row.cells.items())
    # Saved as CSV, a merged cell is left in its first column only. The lower row cannot be the header alone if it
    # leaves its corner empty or uses a name twice.
    uncovered = {column for column in row.cells.keys() - top.cells.keys() if column > min(top.cells)}
    incomplete = min(top.cells) < min(row.cells) or len(set(row.texts)) < len(row.cells)
    return len(top.cells) > 1 and incomplete and bool(uncovered) and uncovered <= below.values


def _with_one_header(rows: list[Row]) -> list[Row]:
    for _ in range(2):
        if len(rows) < 3 or not _heads_groups(*rows[:3]):
            break
        top, row = rows[:2]
        joined, group = {}, ""
        for column in sorted({*top.cells, *row.cells}):
            group = top.cells.get(column, "" if top.grouping else group)
            joined[column] = " ".join(dict.fromkeys((group, row.cells.get(column, ""))))
        rows = [Row(row.number, joined, bold=True, grouping=row.grouping), *rows[2:]]
    return rows


def _side_by_side(header: Row, body: list[Row], columns: list[int]) -> bool:
    """Whether what is beyond an empty column names its own rows. If not, that column is only a spacer."""
    starts = {right for left, right in pairwise(columns[1:-1]) if right > left + 1}
    if header.texts[0] in {header.cells.get(column) for column in starts}:
        return True
    for start in starts:  # Figures, the gap, then a new name on every row with figures of its own.
        names = {row.cells.get(start, "") for row in body if {start - 2, start + 1} <= row.values}
        if len(names) == len(body) > 1 and not any(map(kind_of, names)):
            return True
    return any(min(row.cells) in starts and len(row.cells) > 1 and not kind_of(row.texts[0]) for row in (header, *body))


def _table(header: Row, body: list[Row], builder: SectionBuilder, is_sure: bool) -> None:
    columns = sorted({column for row in (header, *body) for column in row.cells})
    if len(columns) * len(body) > _SPARSEST * sum(len(row.cells) for row in body):
        # Written in full, a wide and nearly empty table would grow with the square of its size.
        names = {column: f"{name}: " for column, name in header.cells.items()}
        builder.paragraph("; ".join(header.texts))
        builder.lines("; ".join(names.get(at, "") + row.cells[at] for at in sorted(row.cells)) for row in body)
        return
    rows = [[row.cells.get(column, "") for column in columns] for row in (header, *body)]
    if is_sure and not _side_by_side(header, body, columns):
        is_marked = header.bold and len(header.cells) > 1 and not any(row.bold for row in body[:1])
        builder.table(rows, has_header=True if is_marked else None)
    else:
        widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
        builder.unclear_table("  ".join(map(str.ljust, map(one_line, row), widths)) for row in rows)
