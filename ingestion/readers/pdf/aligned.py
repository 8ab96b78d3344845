"""Find tables whose columns are not ruled, by text that lines up."""

from bisect import bisect, bisect_left

from ingestion.readers.pdf import tables, ticks
from ingestion.readers.pdf.geometry import Extent, Line, Rule, Span, Table
from ingestion.readers.pdf.rows import is_figure
from ingestion.readers.pdf.spans import MARKER

_MAX_LONE_LINES = 12
_MAX_HEADER_LINES = 6
_LONGEST_HEADER = 60


def find(lines: list[Line], start: int, horizontals: list[Rule]) -> Table | None:
    """The table that begins at this line, if one does. It may have a single row."""
    if not is_row(lines[start]):
        return None
    taken = _extent(lines, start)
    upper = _upper_headers(taken)
    columns = columns_of(rest := taken[len(upper) :])
    if len(columns) < 2:
        return None
    left, right = columns[0][0], columns[-1][1]
    rules = [rule for rule in horizontals if min(rule.end, right) - max(rule.start, left) > (right - left) * 0.9]
    table = tables.of(rest, columns, lambda span: _column_of(span, columns), rules)
    table.lines = taken
    header, *body = table.rows
    for line in reversed(upper):
        groups = [_under(span, line, columns, horizontals) for span in line]
        for span, group in zip(line, _repeating(header, groups) or groups, strict=True):
            for at in group:
                header[at] = f"{span.text} {header[at]}".strip()
    # Each of these is a sign that a cell is not under its header.
    misfits = [line for line in rest if len({_column_of(span, columns) for span in line}) < len(line)]
    wide = [(line, span) for line in rest if len(line) > 1 for span in line if _bridges(span, columns)]
    slid = any(line is rest[0] or span.text[-1].isdigit() for line, span in wide)
    repeated = bool(upper) and len(set(header)) < len(header)
    stray = not all(header[1:]) and not all(any(row[at] for row in body) for at in range(len(header)))
    table.unclear |= len(body) > 1 and (slid or sum(map(_has_figures, misfits)) > len(rest) / 5 or repeated or stray)
    table.unclear &= not _is_contents(rest)
    return table


def _is_contents(lines: list[Line]) -> bool:
    """A table of contents is ragged, but each line is read across."""
    if len(lines[0]) > 2 and lines[0][-1].text.isalpha() and lines[0][-1].text.lower() != "page":
        return False
    pages = [int(text) for line in lines if len(text := line[-1].text) < 5 and text.isdecimal()]
    figures = sum(_has_figures(line[:-1]) for line in lines)
    return len(pages) > len(lines) * 0.7 and pages == sorted(pages) and figures < len(lines) / 5


def is_row(line: Line) -> bool:
    if all(ticks.STATE.match(span.text) for span in line):  # Options side by side.
        return False
    return len(line) > 2 or (len(line) == 2 and (_is_amount(line[1]) or not MARKER.fullmatch(line[0].text)))


def _is_amount(span: Span) -> bool:
    return not any(map(str.isalpha, span.text))


def _has_figures(line: Line) -> bool:
    return any(map(is_figure, line[1:]))


def _extent(lines: list[Line], start: int) -> list[Line]:
    """The lines from `start` that keep to the same columns, or are plainly rows though they do not."""
    columns = _projected([], lines[start])
    end, in_header, last_gap = start + 1, not _has_figures(lines[start]), 2.0
    for index in range(start + 1, len(lines)):
        line, above = lines[index], lines[index - 1]
        gap = (line[0].y - above[0].y) / line[0].size
        if gap > 3.5 or index - end > _MAX_LONE_LINES:
            break
        is_prose = len(line[0].text) > _LONGEST_HEADER and not (gap < 1.6 and _hangs(line[0], above, columns))
        if len(line) == 1 and (is_prose or line[0].size > lines[start][0].size * 1.1):
            break
        if len(line) > 1 and index > end and not in_header and _starts_anew(line, lines[start]):
            break
        widened = _projected(columns, line)
        if len(widened) < max(len(columns), len(line) - 1):
            if len(line) < 3 or gap > last_gap * 1.5 or not (_has_figures(line) or len(line) > len(columns)):
                break
            if max(len(span.text) for span in lines[start]) > _LONGEST_HEADER:  # It is a caption.
                break
            widened = _projected([], line) if len(line) >= len(columns) else columns
        columns, last_gap = widened, max(gap, 1.3)
        in_header = in_header and not _has_figures(line) and index - start < 2
        if len(line) > 1 or (index == end and gap < 1.6 and _hangs(line[0], above, columns)):
            end = index + 1
    return lines[start:end]


def _header_length(lines: list[Line]) -> int:
    """How many lines come before the figures, if few do."""
    first = next((index for index, line in enumerate(lines[: _MAX_HEADER_LINES + 1]) if _has_figures(line)), 1)
    return max((index + 1 for index in range(first) if len(lines[index]) > 1), default=1)


def _upper_headers(lines: list[Line]) -> list[Line]:
    """The lines above a header that name groups of its columns."""
    *upper, lowest = lines[: _header_length(lines)]
    return upper if upper and len(upper[0]) < len(lowest) - 1 else []


def _under(span: Span, line: Line, columns: list[Extent], horizontals: list[Rule]) -> list[int]:
    """The columns under a span or under its own short rule. If it stands over a gap, those on either side."""
    left, right = span.left, span.right
    middle = (left + right) / 2
    if not any(start <= middle <= end or abs(start - left) < 1 or abs(end - right) < 1 for start, end in columns):
        beside = bisect(columns, (middle, middle))
        if 1 < beside < len(columns):
            left, right = min(left, columns[beside - 1][1] - 1), max(right, columns[beside][0] + 1)
    for rule in horizontals:
        is_short = rule.end - rule.start < (columns[-1][1] - columns[0][0]) * 0.9
        over = [each for each in line if rule.start <= each.left and each.right <= rule.end]
        if is_short and 0 < rule.at - span.y < span.size and over == [span]:
            left, right = rule.start, rule.end
    after = bisect(columns, (left, right))
    covered = [at for at, (start, end) in enumerate(columns) if start < right and left < end]
    return covered or [at for at in (after - 1, after) if 0 <= at < len(columns)]


def _repeating(header: list[str], groups: list[list[int]]) -> list[list[int]]:
    """The groups in full, if the header ends in the same run of names once for each of them."""
    for width in range(len(header) // len(groups), 1, -1):
        first = len(header) - width * len(groups)
        runs = [list(range(at, at + width)) for at in range(first, len(header), width)]
        repeats = len(groups) > 1 and header[first:] == header[-width:] * len(groups)
        if repeats and all(set(group) <= set(run) for group, run in zip(groups, runs, strict=True)):
            return runs
    return []


def _starts_anew(line: Line, header: Line) -> bool:
    """Whether a line that follows a caption is the header of another table, or no row at all."""
    repeated = [span.text for span in line[1:]] == [span.text for span in header[1:]]
    return repeated or all(span.bold for span in line) or not is_row(line)


def _hangs(span: Span, above: Line, columns: list[Extent]) -> bool:
    """Whether a lone span is the end of a cell, and not the text after the table."""
    return span.left > columns[0][1] or span.text[0].islower() or span.order < above[-1].order


def columns_of(lines: list[Line]) -> list[Extent]:
    """The fullest lines decide. A long label may reach over the blank cells beside it."""
    columns: list[Extent] = []
    for line in sorted(lines, key=len, reverse=True):
        columns = _projected(columns, [span for span in line if not _bridges(span, columns)])
    users: list[set[int]] = [set() for _ in columns]
    for index, line in enumerate(lines):
        for span in line:
            users[_column_of(span, columns)].add(index)
    has_names = not any(map(is_figure, lines[0]))
    head = set(range(_header_length(lines)))
    # Figures set to the right need not reach under a header set to the left. The two never share a line.
    for at in reversed(range(len(columns) - 1)):
        left, right = users[at], users[at + 1]
        only_names = (left <= head and not right & head) or (right <= head and not left & head)
        if only_names or (has_names and 0 in left and left.isdisjoint(right) and not right & head):
            columns[at : at + 2] = [(columns[at][0], columns[at + 1][1])]
            users[at : at + 2] = [left | right]
    return columns


def _column_of(span: Span, columns: list[Extent]) -> int:
    return min(bisect_left(columns, span.left, key=lambda column: column[1]), len(columns) - 1)


def _bridges(span: Span, columns: list[Extent]) -> bool:
    following = _column_of(span, columns) + 1
    return 0 < following < len(columns) and span.right >= columns[following][0]


def _projected(known: list[Extent], spans: list[Span]) -> list[Extent]:
    columns: list[Extent] = []
    for left, right in sorted([*known, *((span.left, span.right) for span in spans)]):
        if columns and left <= columns[-1][1]:
            columns[-1] = (columns[-1][0], max(columns[-1][1], right))
        else:
            columns.append((left, max(left, right)))
    return columns
