"""Make a table of lines whose columns are known, and carry its header over to the next page."""

import re
from bisect import bisect
from collections.abc import Callable
from itertools import accumulate, groupby, pairwise

from ingestion.readers.pdf import labels, marks, ticks
from ingestion.readers.pdf.geometry import Extent, Line, Rule, Span, Table
from ingestion.readers.pdf.rows import Cells, Rows, is_figure
from ingestion.readers.tables.headers import is_header, kind_of, stacked
from ingestion.readers.wrapping import join_lines

_NUMBER = re.compile(r"[-−$€£]?\d[\d.,]*(?: ?(?:[%€]|[A-Z]{3}))?")


def of(lines: list[Line], columns: list[Extent], column_of: Callable[[Span], int], rules: list[Rule]) -> Table:
    """`rules` are the horizontal lines that part its rows, or groups of them."""
    heights = sorted(rule.at for rule in rules)
    bands = [list(band) for _, band in groupby(lines, lambda line: bisect(heights, line[0].middle))]
    finder = Rows(bands, columns, column_of)
    cells: list[Cells] = []
    for index, band in enumerate(bands):
        # With a rule under the header alone, or over the total too, the rest are not one row.
        ruled = len(bands) > 3 or (len(bands) > 1 and (index == 0 or len(band) * 2 < len(lines)))
        group = [finder.cells(row) for row in finder.of(band, ruled)]
        names = [row[0] for row in group if 0 in row]
        if len(bands) > 2 and len(names) == 1 and all(len(row) > 1 for row in group):
            group = [row | {0: names[0]} for row in group]
        cells += group
    _repeat_merged(cells, columns, rules)
    adrift = labels.are_adrift(cells[1:])
    if labelled := adrift and labels.spread(cells[1:]):
        cells[1:] = labelled
    rows = [[_text(row.get(column, [])) for column in range(len(columns))] for row in cells]
    bold = [all(span.bold for spans in row.values() for span in spans) for row in cells]
    if len(rows) > 2 and _has_two_headers(cells):
        groups = accumulate(rows[0][1:], lambda left, cell: cell or left, initial=rows[0][0])
        rows[:2] = [stacked([list(groups), rows[1]])]
    unclear = (adrift and not labelled) or any(_is_crowded(spans) for row in cells[1:] for spans in row.values())
    has_header = False if any(map(ticks.is_box, rows[0])) else (bold[0] and not all(bold)) or None
    if has_header is None and ticks.count(" ".join(rows[0])) > 1:  # A question with its options.
        has_header = False
    return Table(rows, columns, lines, unclear, has_header, bool(labelled))


def _text(spans: list[Span]) -> str:
    return join_lines(marks.rejoined(span.text for span in spans))


def _has_two_headers(cells: list[Cells]) -> bool:
    """Whether the first cell covers two rows, and the second row divides the columns of the first."""
    upper, lower = cells[:2]
    shared = [column for column in upper if upper[column] is lower.get(column)]
    return bool(shared) and bool(lower.keys() - upper.keys()) and not any(is_figure(each[0]) for each in lower.values())


def _is_crowded(cell: list[Span]) -> bool:
    """A cell that is nothing but several numbers is really several cells."""
    return len(cell) > 1 and all(_NUMBER.fullmatch(span.text) for span in cell)


def _repeat_merged(rows: list[Cells], columns: list[Extent], rules: list[Rule]) -> None:
    """Where the rule between two rows leaves out a column, one cell covers both."""
    heights = sorted({rule.at for rule in rules})
    bands = [bisect(heights, min(span.middle for spans in row.values() for span in spans)) for row in rows]
    for column, (left, right) in enumerate(columns):
        crossing = {rule.at for rule in rules if rule.start < (left + right) / 2 < rule.end}
        groups = [[rows[0]]]
        for row, (above, below) in zip(rows[1:], pairwise(bands), strict=True):
            if above < below and crossing.isdisjoint(heights[above:below]):
                groups[-1].append(row)
            else:
                groups.append([row])
        for group in groups:
            spans = [span for row in group for span in row.get(column, [])]
            one_block = all(b.y - a.y < b.size * 1.5 and not is_figure(b) for a, b in pairwise(spans))
            if spans and one_block and (len(group) == 2 or not all(column in row for row in group)):
                for row in group:
                    row[column] = spans


def carry_on(before: Table, table: Table) -> bool:
    """Give a table at the top of a page the header of the one that it continues. Gives whether it continues it."""
    header = before.rows[0]
    # Labels at the top of their groups can look centred where a page break cuts a group.
    table.unclear |= table.has_centred_labels and not all(row[0] for row in before.rows[1:])
    places = list(range(len(header)))
    if len(table.columns) != len(header):  # A column may be blank on this page.
        starts = [left - 3 for left, _ in before.columns]
        places = [bisect(starts, (left + right) / 2) - 1 for left, right in table.columns]
    if len(set(places)) < len(table.columns) or min(places) < 0 or table.has_header:
        return False
    rows = [[dict(zip(places, row, strict=True)).get(at, "") for at in range(len(header))] for row in table.rows]
    if rows[0] == header or _names_figures(rows):
        return False
    has_header = before.has_header or (before.has_header is None and is_header(header, before.rows[1:]))
    table.rows, table.columns, table.has_header = [header] * has_header + rows, before.columns, has_header
    return True


def _names_figures(rows: list[list[str]]) -> bool:
    """Whether the first row has words over every column of figures."""
    over = [top for top, *rest in zip(*rows, strict=True) if len(rest) > 1 and all(map(kind_of, rest))]
    return bool(over) and all(len(top) > 3 and not re.search(r"\d", top) for top in over)
