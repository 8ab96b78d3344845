"""Put a page's text into reading order."""

from collections import Counter
from itertools import groupby, pairwise
from statistics import median

from ingestion.readers.pdf import tables
from ingestion.readers.pdf.geometry import Line, Page, Span, Table, lines_of, merged
from ingestion.readers.wrapping import columns

Block = Table | list[Span]
"""A table, or consecutive lines of one column."""

_MAX_DEPTH = 12


def blocks(page: Page) -> list[Block]:
    ruled, spans = tables.ruled(page)
    # An empty span stands in for each ruled table, so that it takes its turn among the text.
    stand_ins = [
        Span("", table.left, table.right, table.top, 0.01, order=-1 - index) for index, table in enumerate(ruled)
    ]
    found: list[Block] = []
    for region in _regions(spans + stand_ins, _MAX_DEPTH):
        in_order = sorted(region, key=lambda span: span.y)
        for is_text, group in groupby(in_order, key=lambda span: bool(span.text)):
            run = list(group)
            found += _blocks(lines_of(run)) if is_text else [ruled[-1 - span.order] for span in run]
    return found


def _blocks(lines: list[Line]) -> list[Block]:
    found: list[Block] = []
    index = 0
    while index < len(lines):
        if aligned := tables.aligned(lines, index):
            table, index = aligned
            found.append(table)
            continue
        if found and isinstance(found[-1], list):
            found[-1].append(merged(lines[index]))
        else:
            found.append([merged(lines[index])])
        index += 1
    return found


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
    if any(len(side) < 2 or median(columns(span.text) for span in side) < 18 for side in sides):
        return False
    drawn = sorted((span.order, index) for index, side in enumerate(sides) for span in side if span.text)
    if sum(before[1] != after[1] for before, after in pairwise(drawn)) <= 2 and min(map(len, sides)) > 2:
        return True
    # A table's rows start level with each other, with a capital on both sides; in prose that is chance.
    starts = [{round(span.y) for span in side if span.text[:1].isupper() or span.text[:1].isdigit()} for side in sides]
    if len(starts[0] & starts[1]) > max(1, 0.7 * len(starts[0])):
        return False
    return all(len(started) < 0.7 * len(side) for started, side in zip(starts, sides, strict=True))
