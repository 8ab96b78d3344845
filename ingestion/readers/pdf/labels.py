"""Give a table's rows the label of their group, where it is centred beside them and no rule parts the groups."""

from itertools import pairwise

from ingestion.readers.pdf.geometry import Span
from ingestion.readers.pdf.rows import Cells

_LEVEL = 0.3  # In ems.


def are_adrift(body: list[Cells]) -> bool:
    """Whether the first column names groups of rows, and not on the first row of each."""
    rows = [row for row in body if _values(row)]
    blanks = sum(0 not in row and len(row) > 1 for row in rows)
    if blanks < 2 or blanks * 3 < len(rows) or not any(0 in row for row in body):
        return False
    between = any(
        not _is_level(row[0][:1], _values(row)[:1]) and not _is_level(row[0], _values(row)) for row in rows if 0 in row
    )
    # A merged cell is drawn with the first row that it covers.
    early = any(
        0 in row and 0 not in above and _values(rows[0])[0].order < row[0][0].order < _values(above)[0].order
        for above, row in pairwise(rows)
    )
    return 0 not in body[0] or between or early


def spread(body: list[Cells]) -> list[Cells] | None:
    """The rows with their labels, if each label is at the middle of a run of rows and no row is left over."""
    labels = [row[0] for row in body if 0 in row]
    rows = [row for row in body if _values(row)]
    run_together = any(all(len(row[column]) > 1 for column in row if column) for row in rows)
    if run_together or len({label[0].text for label in labels}) < 2:
        return None
    labelled: list[Cells] = []
    for label in labels:
        rest = rows[len(labelled) :]
        size = next((n for n, last in enumerate(rest, 1) if _is_level(label, _values(rest[0]) + _values(last))), 0)
        if not size:
            return None
        labelled += [row | {0: label} for row in rest[:size]]
    # If the last row has a label of its own, each label may as well be at the foot of its group.
    return labelled if len(labelled) == len(rows) and size > 1 else None


def _values(row: Cells) -> list[Span]:
    return [span for column, spans in row.items() if column for span in spans]


def _is_level(label: list[Span], others: list[Span]) -> bool:
    heights = [span.y for span in others]
    return abs(label[0].y + label[-1].y - min(heights) - max(heights)) / 2 < label[0].size * _LEVEL
