"""Keep a table's rows with their group, where the layout names it only once."""

import re
from collections.abc import Iterator

from ingestion.readers.tables.headers import kind_of
from rag_engine.language.row_groups import label_of

Rows = list[list[str]]

_TOTAL = re.compile(r"(?:grand |sub-?)?total\b|sum(?:me)?\b|gesamt|overall|average", re.I)


def parts(header: list[str], body: Rows) -> Iterator[tuple[str, Rows]]:
    """Where a label and the header come again, another table starts. Gives the title and the rows of each."""
    title, start = "", 0
    for index, row in enumerate(body):
        if row == header and not label_of(row) and index > start + 1 and (label := label_of(body[index - 1])):
            yield title, body[start : index - 1]
            title, start = label, index + 1
    yield title, body[start:]


def with_groups_filled(body: Rows) -> Rows:
    """If the first column names each group on its first row only, name it on the others too."""
    names = [row[0] for row in body if row[0]]
    members = {index for index, row in enumerate(body) if not row[0] and _names_a_member(row)}
    if not (members and body[0][0] and 1 < len(names) == len(set(names))):
        return body
    # A few blanks are only missing values, unless the groups list the same things.
    under_each = {row[1] for row in body if row[0] and row[1:]} & {body[index][1] for index in members}
    groups = sum(bool(body[index - 1][0]) for index in members)
    are_usual = groups > 1 and groups * 2 >= len(names) and (len(members) >= len(names) or under_each)
    if not (are_usual or (groups == 1 and _lists_what_others_have(body, members))):
        return body
    filled, name = [], ""
    for index, row in enumerate(body):
        name = row[0] or name
        filled.append([name, *row[1:]] if index in members else row)
    return filled


def _lists_what_others_have(body: Rows, members: set[int]) -> bool:
    """Whether the only long group has three or more different things, of which other groups have at least two."""
    group = {min(members) - 1, *members}
    things = {cell for index in group for cell in body[index][1:2] if cell and not kind_of(cell)}
    others = {cell for index, row in enumerate(body) if index not in group for cell in row[1:2]}
    return len(things) == len(group) > 2 and len(things & others) > 1


def _names_a_member(row: list[str]) -> bool:
    """A sum under the groups is not part of the last one."""
    is_sum = _TOTAL.match(row[1]) or ((kind_of(row[1]) or "").startswith("figure") and len(row) == 2)
    return bool(row[1]) and not is_sum
