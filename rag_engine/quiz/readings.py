"""Reads the figures of a short text, so that two ways of writing the same one compare equal."""

import re
import unicodedata
from collections.abc import Hashable

from rag_engine.language.figures import dates_in, numbers_in, spelled_numbers_in

Figure = frozenset[Hashable]
"""Every way to read one number, date or time of day."""
CLOCK = re.compile(
    r"(?i)(?<![\d:.,])(\d{1,2})(?::(\d\d)(?![\d:])|(?=(?:\.\d\d)? ?[ap]\.?m\b)(?:\.(\d\d))?)(?: ?([ap])\.?m\b)?"
)
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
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
    total = group = room = 0  # `room` is the size below which a further word belongs to the same number.
    start = None
    for piece in re.findall(r"[a-z]+|[^a-z]+", unicodedata.normalize("NFKC", text).casefold()):
        value = _value(piece)
        if (scale := _SCALES.get(piece)) and (start is not None or not "".join(pieces[-1:]).strip()[-1:].isdigit()):
            if start is None:
                start, total, group = len(pieces), 0, 1
            total, group, room = (total, group * 100, 100) if scale == 100 else (total + group * scale, 0, scale)
        elif value is not None:
            if start is None or value >= room:
                start, total, group = len(pieces), 0, 0
            group, room = group + value, 10 if value >= 20 and value % 10 == 0 else 0
        else:
            start = start if piece in (" ", "-") or (piece == "and" and room >= 100) else None
            pieces.append(piece)
            continue
        pieces[start:] = [str(total + group)]
    return "".join(pieces)


def _value(word: str) -> int | None:
    values = word.isascii() and word not in _NO_QUANTITIES and spelled_numbers_in(word, small=True).get(word)
    return int(min(values)) if values else None


def _time(match: re.Match[str]) -> Figure:
    hour, minute, half = int(match[1]), int(match[2] or match[3] or 0), (match[4] or "").lower()
    exact = hour % 12 + 12 * (half == "p") if half else hour
    # A full hour is also just its number: "10" answers "10:00".
    return frozenset({f"{exact}:{minute:02}"} | (set() if minute else {str(exact)}))
