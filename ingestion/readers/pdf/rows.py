"""Group a table's lines into rows. A line may start a row, or carry on the cells of the line above."""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate, pairwise

from ingestion.readers.pdf.geometry import Extent, Line, Span
from ingestion.readers.tables.headers import kind_of

Cells = dict[int, list[Span]]
"""The spans of some lines, by column."""

_TIGHT = 1.5  # In ems. The lines of one cell are no further apart.
_BLANK_LINE = 2.1


def is_figure(span: Span) -> bool:
    return _is_figure(span.text)


@lru_cache(4096)
def _is_figure(text: str) -> bool:
    return text[0] != "(" and any(map(str.isdigit, text)) and kind_of(text) not in (None, "address")


class Rows:
    def __init__(self, bands: list[list[Line]], columns: list[Extent], column_of: Callable[[Span], int]) -> None:
        """A band is the lines between two rules."""
        lines = [line for band in bands for line in band]
        self._column_of = column_of
        self._figures = {id(span) for line in lines for span in line if is_figure(span)}
        self._ends = [*(left for left, _ in columns[1:]), columns[-1][1]]
        self._widest_step = max((below[0].y - above[0].y for above, below in pairwise(lines)), default=0)
        self._across_rule = min((below[0][0].y - above[-1][0].y for above, below in pairwise(bands)), default=0)
        cuts = _drawn_apart(lines)
        self._drawn_by_column = len(lines) > 2 and not any(cuts[1:]) and (len(lines) > 6 or not cuts[0])

    def cells(self, lines: list[Line]) -> Cells:
        cells: Cells = {}
        for line in lines:
            for span in line:
                cells.setdefault(self._column_of(span), []).append(span)
        return cells

    def of(self, band: list[Line], ruled: bool) -> list[list[Line]]:
        """The rows among lines that no rule parts. `ruled` says that a rule may end every row of the table."""
        rows: list[list[Line]] = []
        for piece in self._pieces(band):
            if rows and self._continues(rows[-1], piece):
                rows[-1] += piece
            else:
                rows.append(piece)
        if not ruled:
            return rows
        records = [row for row in rows if len(self.cells(row)) > 1]
        apart = [self._are_apart(*pair) for pair in pairwise(records)]
        return rows if sum(apart) * 2 > len(apart) else [band]

    def _are_apart(self, above: list[Line], below: list[Line]) -> bool:
        """Whether they are rows of their own, though they lie between the same two rules."""
        closer = below[0][0].y - above[-1][0].y < self._across_rule * 0.85
        runs_on = any(_runs_on(self.cells(above), self.cells(below)))
        if self._clash(above, below):
            return not (closer and runs_on)
        if not self._drawn_by_column and not all(_drawn_apart(above) + _drawn_apart(below)):
            return True
        return not closer and not runs_on and (_pitch(above, below) > _TIGHT or not self._wraps(above, below))

    def _pieces(self, band: list[Line]) -> list[list[Line]]:
        """Programs draw a table cell by cell, so lines that are drawn in among each other belong to one row."""
        pieces = [[band[0]]]
        for line, cut in zip(band[1:], _drawn_apart(band), strict=True):
            runs_on = any(span.text[0].islower() for span in line)
            is_new = self._clash(pieces[-1][-2:], [line]) or _pitch(pieces[-1], [line]) > _BLANK_LINE
            if cut or (is_new and len(line) > 1 and not runs_on) or self._drawn_by_column:
                pieces.append([line])
            else:
                pieces[-1].append(line)
        return [part for piece in pieces for part in ([[line] for line in piece] if _is_stack(piece) else [piece])]

    def _clash(self, row: list[Line], piece: list[Line]) -> bool:
        """Whether a figure stands under a cell that is a figure."""
        above = self.cells(row)
        return any(
            id(spans[0]) in self._figures
            and column in above
            and (id(above[column][0]) in self._figures or above[column][0].text.isdigit())
            for column, spans in self.cells(piece).items()
        )

    def _wraps(self, row: list[Line], piece: list[Line]) -> bool:
        """Whether each cell's first word would not have fitted on the line above."""
        above = self.cells(row)
        return all(
            column not in above
            or above[column][-1].right + spans[0].first_word_width + spans[0].size * 2 > self._ends[column]
            for column, spans in self.cells(piece).items()
        )

    def _continues(self, row: list[Line], piece: list[Line]) -> bool:
        pitch = _pitch(row, piece)
        above, below = self.cells(row[:1] + row[1:][-8:]), self.cells(piece)
        if self._clash(row[-8:], piece):
            return False
        if pitch < 0.9:  # Cells of different heights, centred on each other.
            return True
        closer = pitch * piece[0][0].size < self._widest_step * 0.85
        runs_on = _runs_on(above, below)
        if runs_on and all(runs_on) and (pitch < _TIGHT or closer or len(below) == 1):
            return True
        if len(below) > 1 and any(id(spans[0]) in self._figures for spans in below.values()):
            return False
        partial = len(piece) == 1 and len(below) < len(above)
        if partial and any(runs_on) and (pitch < _TIGHT or runs_on[0]):
            return True
        if pitch > _TIGHT:
            return False
        if 0 not in below:
            return len(below) == 1 or any(runs_on) or self._wraps(row[-8:], piece)
        same_weight = 0 in above and above[0][-1].bold == below[0][0].bold
        return partial and same_weight and closer and self._wraps(row[-8:], piece)


def _is_stack(lines: list[Line]) -> bool:
    """Whether they are rows typed into one row's cells, a line each."""
    starts = sum(len(line) > 1 and not any(span.text[0].islower() for span in line) for line in lines)
    return starts > 4 and starts * 2 >= len(lines)


def _drawn_apart(lines: list[Line]) -> list[bool]:
    """For each gap between lines, whether all that is above it is drawn before all that is below."""
    latest = accumulate((max(span.order for span in line) for line in lines), max)
    earliest = list(accumulate((min(span.order for span in line) for line in reversed(lines)), min))[::-1]
    return [above < below for above, below in zip(latest, earliest[1:], strict=False)]


def _runs_on(above: Cells, below: Cells) -> list[bool]:
    """For each cell, whether it reads as the rest of a sentence in the cell above."""
    firsts = [(above[column][0].text[0], spans[0].text[0]) for column, spans in below.items() if column in above]
    return [rest.islower() and not start.islower() for start, rest in firsts]


def _pitch(row: list[Line], piece: list[Line]) -> float:
    return (piece[0][0].y - row[-1][0].y) / piece[0][0].size
