"""Tell whether a table's first row names its columns, or is already data."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from rag_engine.language.inline_links import without_targets

_SAMPLE = 50
_LONGEST_VALUE = 50
_CALENDAR_WORD = re.compile(
    r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs|fri|sat|sun)"
    r"(?:uary|ruary|ch|il|e|y|ust|t?ember|ober|day|nesday|urday)?\b\.?|(?<=\d)(?:st|nd|rd|th|er)\b(?: of)?",
    re.I,
)
_FIGURE = re.compile(r"(?!\d+(?:st|nd|rd|th|\(\w\)) )\W*(?:[A-Z]{3} ?)?\d[\d\W]*(?:[^\W\d]++\W*){0,3}")
_DATE = re.compile(r"\d{1,4}([-./])\d\d?\1\d{1,4}|\d\d?\.\d\d?\.|\d\d?(?:\.| de) [^\W\d]+(?: de)?(?: \d{4})?")
_ADDRESS = re.compile(r"[^\s@]+@\S+|https?://\S+")
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-–/]\d\d(?:\d\d)?)?(?: \D+)?\*?")
_FIELD = re.compile(
    r"(?:document |policy |effective |review |last |next )?(?:name|title|owner|author|version|status|date|review(?:ed)?"
    r"|updated|approver|approved by|applies to|department|contact|e-?mail|phone|address|location|reports to)|.+:",
    re.I,
)
_BOX = re.compile(r"[☐☑☒]|\[[x ]\]")
_EXPLAINS = re.compile(r"value|description|details?|meaning|type|.+:", re.I)


def kind_of(cell: str) -> str | None:
    """What sort of value it is: a date, an address, or a figure in some unit. None for words, and for a year."""
    text = without_targets(cell)
    if len(text) > _LONGEST_VALUE or _YEAR.fullmatch(text):
        return None
    if _ADDRESS.fullmatch(text):
        return "address"
    rest, calendar_words = _CALENDAR_WORD.subn("", text)
    if _DATE.fullmatch(text) or (calendar_words and re.fullmatch(r"\W*\d\d?\b[\d\W]*", rest)):
        return "date"
    if _FIGURE.fullmatch(text):
        return "figure " + re.sub(r"^-|[\d\s.,]|s\b", "", text.lower())
    return None


def is_header(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """It is, unless the cells show otherwise."""
    body = [each for each in body[:_SAMPLE] if sum(map(bool, each)) > 1]
    if not body or not row[0]:
        return True
    kinds = [kind_of(cell) for cell in row]
    below = [{kind_of(cell) for cell in column if cell} for column in zip_longest(*body, fillvalue="")]
    if len(row) == 2 and _is_label_and_value(row, body):
        return False
    if not any(kinds) or ("date" not in kinds and _is_scale(row[1:])):
        return True
    # One word over a column of values is enough, and so is a value unlike all those under it.
    return any(cell and under and kind not in under for cell, kind, under in zip(row, kinds, below, strict=False))


def is_form(rows: Sequence[Sequence[str]]) -> bool:
    """Whether rows that all look alike are labels and values, in one pair of columns or two."""
    first, *body = rows
    if len(first) == 2:
        values = [kind_of(value) for _, value in body if value]
        return not _EXPLAINS.fullmatch(first[1]) and sum(map(bool, values)) * 2 <= len(values)
    kinds = [[kind_of(cell) for cell in column] for column in zip(*rows, strict=True)]
    return not any(kinds[0] + kinds[2]) and any(top not in (None, "date") and not any(rest) for top, *rest in kinds)


def stacked(rows: Sequence[Sequence[str]]) -> list[str]:
    """Several rows of headers as one, as in `2024 Hotel`. A cell that covers several of them is said once."""
    return [" ".join(dict.fromkeys(stack)) for stack in zip_longest(*rows, fillvalue="")]


def _is_label_and_value(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    label, value = row
    if kind_of(value) or _BOX.search(value) or (label.endswith("?") and body[0][0].endswith("?")):
        return True
    fields = sum(bool(_FIELD.fullmatch(each[0])) for each in body)
    return bool(_FIELD.fullmatch(label)) and not _EXPLAINS.fullmatch(value) and fields * 2 >= len(body)


def _is_scale(cells: Sequence[str]) -> bool:
    """Rising numbers head the columns of a matrix, as years of service do in a table of pay."""
    numbers = [int(found[1]) for cell in cells if (found := re.fullmatch(r"(\d{1,4})(?: ?[^\W\d]+|[%+])?", cell))]
    return len(numbers) == len(cells) > 1 and numbers == sorted(set(numbers))
