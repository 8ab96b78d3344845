"""Find tables whose columns are ruled."""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise

from ingestion.readers.pdf import aligned, tables
from ingestion.readers.pdf.geometry import Line, Page, Rule, Span, Table, lines_of
from ingestion.readers.pdf.rows import is_figure

_TOUCH = 3
_MAX_RULES = 300  # More vertical lines than this make a chart or a map.
_MAX_CELL = 1500  # A box with more text than this is part of the page's design.


def find(page: Page) -> tuple[list[Table], list[Span]]:
    """The page's ruled tables, and the text outside them."""
    found, spans = [], page.spans
    for verticals, horizontals in _grids(page):
        top, bottom = min(rule.start for rule in verticals), max(rule.end for rule in verticals)
        left, right = min(rule.start for rule in horizontals), max(rule.end for rule in horizontals)
        inside = [span for span in spans if top < span.middle < bottom and left - _TOUCH < span.left < right]
        if not inside or not any(left + _TOUCH < rule.at < right - _TOUCH for rule in verticals):
            continue
        table = _table(inside, [*verticals, Rule(left - _TOUCH, top, bottom)], horizontals, right)
        cells = [cell for row in table.rows for cell in row]
        is_box = len(horizontals) == 2 and len(table.rows) == 1 and len(table.lines) > 1
        if any(sum(map(bool, row)) > 1 for row in table.rows) and max(map(len, cells)) < _MAX_CELL and not is_box:
            found.append(table)
            taken = set(map(id, inside))
            spans = [span for span in spans if id(span) not in taken]
    return found, spans


def _grids(page: Page) -> list[tuple[list[Rule], list[Rule]]]:
    """Sets of vertical and horizontal lines that touch each other."""
    groups: list[tuple[list[Rule], set[Rule]]] = []
    for vertical in page.verticals if len(page.verticals) <= _MAX_RULES else ():
        verticals = [vertical]
        crossing = {
            rule
            for rule in page.horizontals
            if rule.start - _TOUCH < vertical.at < rule.end + _TOUCH
            and vertical.start - _TOUCH < rule.at < vertical.end + _TOUCH
        }
        for group in [group for group in groups if group[1] & crossing]:
            groups.remove(group)
            verticals += group[0]
            crossing |= group[1]
        groups.append((verticals, crossing))
    return [(verticals, list(crossing)) for verticals, crossing in groups if len(crossing) > 1]


def _table(spans: list[Span], verticals: list[Rule], horizontals: list[Rule], right: float) -> Table:
    heights = sorted(rule.at for rule in horizontals)
    bands = groupby(sorted(spans, key=lambda span: span.middle), lambda span: bisect(heights, span.middle))
    lines = [line for _, band in bands for line in lines_of(band)]
    xs = sorted({rule.at for rule in verticals})
    walls = {id(span): wall for line in lines for span, wall in _walls(line, verticals, xs, line is lines[0])}
    for wall in sorted(set(walls.values()), reverse=True):
        within = [part for line in lines if (part := [span for span in line if walls[id(span)] == wall])]
        for start in _unruled_starts(within):
            walls |= {id(span): start for line in within for span in line if span.left + span.right > start * 2}
    starts = sorted(set(walls.values()))
    columns = list(pairwise([*starts, right]))
    return tables.of(lines, columns, lambda span: bisect(starts, walls[id(span)]) - 1, horizontals)


def _walls(line: Line, verticals: list[Rule], xs: list[float], is_first: bool) -> Iterator[tuple[Span, float]]:
    """Each span, with where its column starts. In a merged cell that is the first column that the cell covers."""
    drawn = sorted(rule.at for rule in verticals if rule.start < line[0].middle < rule.end) or xs[:1]
    for wall, group in groupby(line, lambda span: drawn[max(bisect(drawn, span.left + 2) - 1, 0)]):
        for index, span in enumerate(group):
            # Some tables rule the columns in their header alone.
            own = index > 0 or (is_figure(span) and not is_first and len(line) > 1)
            yield span, max(wall, xs[bisect(xs, (span.left + span.right) / 2) - 1]) if own else wall


def _unruled_starts(lines: list[Line]) -> list[float]:
    """Where further columns start, if rules part only groups of columns."""
    split = [line for line in lines if aligned.is_row(line)]
    if len(split) < 2 or len(split) * 2 < len(lines):
        return []
    return [(end + start) / 2 for (_, end), (start, _) in pairwise(aligned.columns_of(split))]
