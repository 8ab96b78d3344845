"""Find tables: by their ruled lines, or else by text that lines up in columns."""

import re
from bisect import bisect
from collections import defaultdict

from ingestion.readers.pdf.geometry import Line, Page, Rule, Span, Table, lines_of
from ingestion.readers.wrapping import join_lines

_TOUCH = 3
_MAX_RULES = 300  # More vertical lines than this make a chart or a map.
_MAX_CELL = 1500  # A box with more text than this is part of the page's design.
_MARKER = re.compile(r"[^\w\s]|o|\(?\w{1,2}[.)]|\d+(?:\.\d+)+\.?")


def ruled(page: Page) -> tuple[list[Table], list[Span]]:
    """The page's ruled tables, and the text outside them."""
    tables, spans = [], page.spans
    for verticals, horizontals in _grids(page):
        top, bottom = min(rule.start for rule in verticals), max(rule.end for rule in verticals)
        left, right = min(rule.start for rule in horizontals), max(rule.end for rule in horizontals)
        inside = [span for span in spans if top < span.y - span.size / 3 < bottom and left - _TOUCH < span.left < right]
        rows = _cells(inside, verticals, horizontals)
        if any(sum(map(bool, row)) > 1 for row in rows) and max(len(cell) for row in rows for cell in row) < _MAX_CELL:
            tables.append(Table(rows, top, left, right, all(span.bold for span in lines_of(inside)[0])))
            taken = set(map(id, inside))
            spans = [span for span in spans if id(span) not in taken]
    return tables, spans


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
    return [(verticals, list(crossing)) for verticals, crossing in groups if len(crossing) > 2]


def _cells(spans: list[Span], verticals: list[Rule], horizontals: list[Rule]) -> list[list[str]]:
    xs, ys = sorted({rule.at for rule in verticals}), sorted({rule.at for rule in horizontals})
    bands: dict[int, list[Span]] = defaultdict(list)
    column_of = {}
    for span in spans:
        bands[bisect(ys, span.y - span.size / 3)].append(span)
        # In a merged cell the text belongs to the first column that the cell covers.
        walls = [
            rule.at for rule in verticals if rule.start < span.y - span.size / 3 < rule.end and rule.at < span.left + 2
        ]
        column_of[id(span)] = bisect(xs, max(walls)) if walls else 0
    columns = sorted(set(column_of.values()))
    rows = []
    for _, band in sorted(bands.items()):
        lines = lines_of(band)
        # Some tables rule off only their header, and leave one record to a line below it.
        unruled = (
            len(bands) <= 3
            and len(lines) > 2
            and all(len({column_of[id(span)] for span in line}) > 1 and not line[0].text[0].islower() for line in lines)
        )
        for row in lines if unruled else [[span for line in lines for span in line]]:
            rows.append([join_lines(span.text for span in row if column_of[id(span)] == column) for column in columns])
    return rows


def aligned(lines: list[Line], start: int) -> tuple[Table, int] | None:
    """The unruled table that begins at this line, if one does, and the index of the line after it."""
    first = lines[start]
    if len(first) < 2 or (len(first) == 2 and _MARKER.fullmatch(first[0].text)):
        return None
    columns = _columns([(span.left, span.right) for span in first])
    rows = [list(first)]
    end = start + 1
    while end < len(lines):
        line = lines[end]
        gap = (line[0].y - lines[end - 1][0].y) / line[0].size
        widened = _columns(columns + [(span.left, span.right) for span in line])
        if gap > 3.5 or len(widened) < max(len(columns), len(line) - 1):
            break
        indented = line[0].left > columns[0][1]
        wrapped = gap < 1.5 and (indented or (len(line) < len(columns) and line[0].text[0].islower()))
        if len(line) == 1 and not wrapped:
            break
        if wrapped and (len(line) == 1 or not any(span.text[0].isdigit() for span in line)):
            rows[-1] += line
        else:
            rows.append(list(line))
        columns = widened
        end += 1
    if len(rows) < 2 or len(columns) < 2:
        return None
    cells = [
        [join_lines(span.text for span in row if left <= span.left <= right) for left, right in columns] for row in rows
    ]
    return Table(cells, first[0].y, columns[0][0], columns[-1][1], all(span.bold for span in first)), end


def _columns(extents: list[tuple[float, float]]) -> list[tuple[float, float]]:
    columns: list[tuple[float, float]] = []
    for left, right in sorted(extents):
        if columns and left <= columns[-1][1]:
            columns[-1] = (columns[-1][0], max(columns[-1][1], right))
        else:
            columns.append((left, max(left, right)))
    return columns
