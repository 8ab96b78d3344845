"""How often a source is synced, as people write it."""

import re
from datetime import timedelta

from rag_engine.errors import VouchError

_UNITS = {"d": timedelta(days=1), "h": timedelta(hours=1), "m": timedelta(minutes=1)}


def parse_interval(text: str) -> timedelta:
    match = re.fullmatch(r"([1-9][0-9]{0,4}) ?([dhm])", text.strip().lower())
    if not match:
        raise VouchError(f"{text!r} is not an interval. Write minutes, hours or days, such as 15m, 6h or 1d.")
    return int(match[1]) * _UNITS[match[2]]


def format_interval(every: timedelta) -> str:
    unit = next((unit for unit, length in _UNITS.items() if not every % length), "m")
    return f"{every // _UNITS[unit]}{unit}"


def interval_in_words(every: timedelta) -> str:
    """What follows "every"."""
    written = format_interval(every)
    number, unit = written[:-1], {"d": "day", "h": "hour", "m": "minute"}[written[-1]]
    return unit if number == "1" else f"{number} {unit}s"
