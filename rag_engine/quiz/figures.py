"""Reads the figures of a short text, so that two ways of writing the same one compare equal."""

import re
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass

from rag_engine.language.figures import dates_in, hour_of_day, numbers_in, spelled_numbers_in
from rag_engine.language.number_words import SCALES

Figure = frozenset[Hashable]
"""Every way to read one number, date or time of day."""
CLOCK = re.compile(
    r"(?i)(?<![\d:.,])(\d{1,2})(?::(\d\d)(?![\d:])|(?=(?:\.\d\d)? ?[ap]\.?m\b)(?:\.(\d\d))?)(?: ?([ap])\.?m\b)?"
)
_NO_QUANTITIES = ("a", "second")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")


def figures_of(text: str) -> list[Figure]:
    # Months are known by their capital.
    text = re.sub(r"\b(?!of\b|the\b)[a-z]", lambda letter: letter[0].upper(), in_digits(text))
    found: list[Figure] = []
    for written, days in dates_in(text).items():
        found.append(frozenset(days))
        text = text.replace(written, " ; ")
    found += [_time(match) for match in CLOCK.finditer(text)]
    # Otherwise "1.5" would be right for "1,500".
    text = _GROUPED.sub(lambda match: match[0].replace(",", ""), CLOCK.sub(" ; ", text))
    han = {written: values for written, values in spelled_numbers_in(text, small=True).items() if not written.isascii()}
    return found + [frozenset(values) for values in (numbers_in(text) | han).values()]


def in_digits(text: str) -> str:
    """In lower case, with "one hundred and forty" as 140. "Twenty thirty" stays two numbers."""
    pieces: list[str] = []
    number: _Number | None = None
    for piece in re.findall(r"[a-z]+|[^a-z]+", unicodedata.normalize("NFKC", text).casefold()):
        value = _value(piece)
        follows_digit = bool(pieces) and pieces[-1].strip()[-1:].isdigit()
        if piece in SCALES and (number or not follows_digit):
            number = number or _Number(start=len(pieces), group=1)
            number.multiply(SCALES[piece])
        elif value is not None:
            if not number or value >= number.room:
                number = _Number(start=len(pieces))
            number.add(value)
        else:
            if number and not number.goes_on_after(piece):
                number = None
            pieces.append(piece)
            continue
        pieces[number.start :] = [str(number.total + number.group)]
    return "".join(pieces)


@dataclass
class _Number:
    """A number that is being read word by word."""

    start: int
    """The position of its first word among the text's pieces."""
    total: int = 0
    """Its thousands, millions and billions."""
    group: int = 0
    """What has been read since the last of those."""
    room: int = 0
    """A further word belongs to it only if its value is below this."""

    def add(self, value: int) -> None:
        self.group += value
        self.room = 10 if value >= 20 and value % 10 == 0 else 0

    def multiply(self, scale: int) -> None:
        self.group *= scale
        self.room = scale
        if scale > 100:
            self.total += self.group
            self.group = 0

    def goes_on_after(self, piece: str) -> bool:
        return piece in (" ", "-") or (piece == "and" and self.room >= 100)


def _value(word: str) -> int | None:
    if not word.isascii() or word in _NO_QUANTITIES:
        return None
    values = spelled_numbers_in(word, small=True).get(word)
    if not values:
        return None
    return int(min(values))


def _time(match: re.Match[str]) -> Figure:
    hour = hour_of_day(int(match[1]), match[4] or "")
    minute = int(match[2] or match[3] or 0)
    if minute:
        return frozenset({f"{hour}:{minute:02}"})
    return frozenset({f"{hour}:00", str(hour)})  # A full hour is also just its number: "10" answers "10:00".
