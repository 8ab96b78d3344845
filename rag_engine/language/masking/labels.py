"""Finds the values that a column header, the cell to the left or the line above says what they are."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from rag_engine.language.masking import secrets
from rag_engine.language.masking.rules import CARD_WORDS, ID_WORDS, PASSWORD_WORDS, REFERENCE_WORDS, TOKEN_WORDS

Meaning = Literal["token", "national_id", "card", "reference"]


@dataclass(frozen=True)
class Value:
    start: int
    end: int
    meaning: Meaning


@dataclass(frozen=True)
class _Label:
    meaning: Meaning
    words: str
    fits: Callable[[str], object]


_NUMBER = r"(?: ?(?:numbers?|no|nr|num|id|#))"
_LABELS = (
    _Label("token", PASSWORD_WORDS, lambda text: " " not in text and (secrets.is_password(text) or _is_pin(text))),
    _Label("token", TOKEN_WORDS, lambda text: " " not in text and secrets.is_token(text)),
    # A spreadsheet drops the zeros that a number starts with.
    _Label("national_id", ID_WORDS, re.compile(r"(?!\d{4}-\d\d-\d\d$)[A-Z]{0,2}\d(?:[ -]?\d){6,17} ?[A-Z]?").fullmatch),
    # No Luhn check: Excel keeps 15 digits of a number, and turns the check digit into a zero.
    _Label("card", CARD_WORDS, re.compile(r"[2-6](?:[ -]?\d){12,18}|[2-6]\.\d{9,}E\+1[2-8]").fullmatch),
    _Label("reference", REFERENCE_WORDS, re.compile(r"[\dA-Z][\dA-Z .-]{7,40}").fullmatch),
)
_NAMES = [(re.compile(rf"(?i)\b(?:{label.words})s?{_NUMBER}?[ .:*]*(?:\(.*\))?$"), label) for label in _LABELS]
_WORDS_ONLY = re.compile(r"(?:[^\W\d]|[ .:*#/()'’-]|(?<!\d)\d(?!\d)){2,50}")
_SENSITIVE = re.compile(rf"(?i)\b(?:{CARD_WORDS}|{ID_WORDS})\b")
_LINE = re.compile(r"(?m)^.+")


def labelled_values(text: str) -> Iterator[Value]:
    """In the order of the text, which is laid out as a section's is: a table row is `| cell | cell |`."""
    headers: dict[int, _Label] | None = None
    above: _Label | None = None
    end = 0
    for found in _LINE.finditer(text):
        line, start = found[0], found.start()
        if line.startswith("| ") and line.endswith(" |"):
            cells = line[2:-2].split(" | ")
            if headers is None or start > end + 1:
                yield from _row(cells, start + 2, {})
                headers = _headers(cells)
            else:
                yield from _row(cells, start + 2, headers)
            above = None
        else:
            if above and above.fits(line):
                yield Value(start, found.end(), above.meaning)
            headers = None
            above = _side_label(line)
        end = found.end()


def _row(cells: list[str], start: int, headers: dict[int, _Label]) -> Iterator[Value]:
    beside: _Label | None = None
    for column, cell in enumerate(cells):
        if beside and cell and not beside.fits(cell):
            beside = None
        fitting = [label for label in (headers.get(column), beside) if label and label.fits(cell)]
        if fitting:
            # Where the two disagree, masking is the safer mistake.
            yield Value(start, start + len(cell), min(fitting, key=_LABELS.index).meaning)
        else:
            beside = _side_label(cell) or beside
        start += len(cell) + len(" | ")


def _headers(cells: list[str]) -> dict[int, _Label]:
    """In a table of names and values, the first row is one such pair, and heads nothing."""
    headers = {}
    for column, (cell, right) in enumerate(pairwise([*cells, ""])):
        label = _label(cell)
        if not label:
            continue
        has_value_beside = label.fits(right) or right.startswith("[masked")
        if label.meaning == "reference" or not has_value_beside:
            headers[column] = label
    return headers


def _side_label(text: str) -> _Label | None:
    """Outside a header, a bare "Invoice" may be a kind of payment, with the card that paid it beside it."""
    label = _label(text)
    if label and label.meaning == "reference" and not re.search(rf"(?i){_NUMBER}\W*$", text):
        return None
    return label


def _label(text: str) -> _Label | None:
    if not _WORDS_ONLY.fullmatch(text):
        return None
    words = re.sub("_|(?<=[a-z])(?=[A-Z][a-z])", " ", text)
    label = next((label for name, label in _NAMES if name.search(words)), None)
    if label and label.meaning == "reference" and _SENSITIVE.search(words):
        return None
    return label


def _is_pin(text: str) -> bool:
    return len(text) >= 6 and text.isdecimal()
