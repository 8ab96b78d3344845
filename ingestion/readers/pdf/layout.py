"""Put a page's text into reading order."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby, islice, pairwise, takewhile
from statistics import median

from ingestion.readers.pdf import aligned, grids, tables
from ingestion.readers.pdf.geometry import Line, Page, Span, Table, laid_out, lines_of, merged
from ingestion.readers.wrapping import columns
from rag_engine.language.inline_links import without_targets


@dataclass
class Listing:
    lines: list[str]


Block = Table | Listing | list[Span]
"""The last is consecutive lines of one column."""

_MAX_DEPTH = 12


def blocks(page: Page, before: Table | None) -> list[Block]:
    """`before` is the table that ends the page before, if one does."""
    ruled, spans = grids.find(page)
    # An empty span stands in for each ruled table, so that it takes its turn among the text.
    stand_ins = [
        Span("", table.columns[0][0], table.columns[-1][1], table.lines[0][0].y, 0.01, order=-1 - index)
        for index, table in enumerate(ruled)
    ]
    found: list[Block] = []
    for region in _regions(spans + stand_ins, _MAX_DEPTH):
        in_order = sorted(region, key=lambda span: span.y)
        for is_text, group in groupby(in_order, key=lambda span: bool(span.text)):
            run = list(group)
            if is_text:
                found += _blocks(lines_of(run), page, None if found else before)
            else:
                found += [ruled[-1 - span.order] for span in run]
    if before and found and isinstance(found[0], Table):
        tables.carry_on(before, found[0])
    return found


def _blocks(lines: list[Line], page: Page, before: Table | None) -> list[Block]:
    found: list[Block] = []
    index = 0
    while index < len(lines):
        code = list(takewhile(lambda line: all(span.fixed for span in line), islice(lines, index, None)))
        if len(code) > 1:
            found.append(Listing(laid_out(code)))
            index += len(code)
            continue
        table = aligned.find(lines, index, page.horizontals)
        if table and (_has_two_rows(table) or (before and not index and _is_last_row(before, table))):
            found.append(table)
            index += len(table.lines)
            continue
        if found and isinstance(found[-1], list):
            found[-1].append(merged(lines[index]))
        else:
            found.append([merged(lines[index])])
        index += 1
    return found


def _has_two_rows(table: Table) -> bool:
    return sum(sum(map(bool, row)) > 1 for row in table.rows) > 1


def _is_last_row(before: Table, table: Table) -> bool:
    looks = [(round(span.size), span.bold) for span in (before.lines[-1][0], table.lines[0][0])]
    return looks[0] == looks[1] and tables.carry_on(before, table)


def _regions(spans: list[Span], depth: int) -> list[list[Span]]:
    """Cut at the tallest gutter between columns of prose, then cut each of the parts."""
    lines = lines_of(spans)
    best: tuple[list[Span], list[Span]] = ([], [])
    for edge, _ in Counter(round(span.left) for span in spans).most_common(12) if depth else ():
        gutter = edge - 3
        for crossed, run in groupby(lines, key=lambda line: any(span.left < gutter < span.right for span in line)):
            band = [] if crossed else [span for line in run for span in line]
            left, right = [span for span in band if span.left < gutter], [span for span in band if span.left >= gutter]
            if len(band) > len(best[0]) + len(best[1]) and _are_columns(left, right):
                best = (left, right)
    if not best[0]:
        return [spans]
    taken = {id(span) for side in best for span in side}
    top = min(span.y for side in best for span in side)
    rest = [span for span in spans if id(span) not in taken]
    parts = [span for span in rest if span.y < top], *best, [span for span in rest if span.y >= top]
    return [region for part in parts if part for region in _regions(part, depth - 1)]


def _are_columns(left: list[Span], right: list[Span]) -> bool:
    """Whether the sides are read one after the other, rather than across as a table is."""
    sides = [[line[-1] for line in lines_of(left)], [line[0] for line in lines_of(right)]]
    if any(len(side) < 2 or median(columns(without_targets(span.text)) for span in side) < 18 for side in sides):
        return False
    if all(span.fixed for span in left + right):
        return False
    drawn = sorted((span.order, index) for index, side in enumerate(sides) for span in side if span.text)
    if sum(before[1] != after[1] for before, after in pairwise(drawn)) <= 2 and min(map(len, sides)) > 2:
        return True
    # A table's rows start level with each other, with a capital on both sides; in prose that is chance.
    starts = [{round(span.y) for span in side if span.text[:1].isupper() or span.text[:1].isdigit()} for side in sides]
    if len(starts[0] & starts[1]) > max(1, 0.7 * len(starts[0])):
        return False
    return all(len(started) < 0.7 * len(side) for started, side in zip(starts, sides, strict=True))
