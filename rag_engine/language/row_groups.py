"""The labels within a table, such as "Contractors": rows that hold only a name, for the rows under them."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

Cells = Sequence[str]

_DEEPEST = 3


def label_of(row: Cells, column: int = 0) -> str:
    """The row's one text, if that is in the column. A merged cell repeats it in the others."""
    texts = set(row) - {""}
    is_label = len(texts) == 1 and row[column : column + 1] == [*texts]
    return row[column] if is_label else ""


def labels_above(body: Sequence[Cells]) -> Iterator[list[int]]:
    """For each row under the header, which rows label it, outermost first.

    Labels nest only as deep as they do at the top of the table. A lone label then replaces the innermost one.
    """
    opening = list(takewhile(lambda row: len(set(row) - {""}) == 1, body))
    depth = min(len(opening), _DEEPEST) or 1
    columns = {0, *(next(column for column, cell in enumerate(row) if cell) for row in opening[:depth])}
    above: list[int] = []
    for are_labels, run in groupby(range(len(body)), lambda at: any(label_of(body[at], each) for each in columns)):
        rows = list(run)
        if are_labels:
            above = above[: max(0, depth - len(rows))]
        for place, index in enumerate(rows):
            yield above
            if are_labels and len(rows) - place <= depth:
                above = [*above, index]


def is_grouped(body: Sequence[Cells]) -> bool:
    """Whether its labels are sure to be such. In a list of phone numbers, a name alone only lacks its number."""
    groups: dict[tuple[int, ...], set[str]] = {}
    for row, above in zip(body, labels_above(body), strict=True):
        if len(set(row) - {""}) > 1:
            groups.setdefault(tuple(above), set()).add(row[0])
    labels = {row[0] for row in body if label_of(row)}
    named = set().union(*groups.values())
    repeats_names = sum(map(len, groups.values())) * 3 >= len(named) * 4
    return () not in groups or (labels.isdisjoint(named) and repeats_names) or any(x.endswith(":") for x in labels)
