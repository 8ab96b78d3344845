"""Finds numbers and dates. Each comes with all of its readings, since "1.500" and "03/04" depend on the writer."""

import re
from decimal import Decimal

from rag_engine.language.dates import MONTH, month_number
from rag_engine.language.number_words import ONES, SCALES, TENS

_OTHERS = {"a": 1, "first": 1, "once": 1, "second": 2, "twice": 2, "third": 3, "fourth": 4, "fifth": 5, "dozen": 12}
_LAST_WORDS = ONES | _OTHERS
_SCALES = SCALES | {"k": 10**3, "万": 10**4, "만": 10**4}
_SCALE = rf"(?: ?({'|'.join(_SCALES)})(?![a-z]))?"
_NUMBER = re.compile(rf"(?i)(\d+(?:[.,]\d+| \d{{3}}(?!\d))*){_SCALE}")
_SPELLED = re.compile(rf"(?i)\b(?:({'|'.join(TENS)})[- ]?)?({'|'.join(_LAST_WORDS)})?\b{_SCALE}")
_MEASURE = re.compile(r"(?i)[- ](?:\w+ )?(?:minute|hour|day|week|month|year|percent)")
_HAN_DIGITS = {char: n for n, char in enumerate("零一二三四五六七八九")} | {"两": 2}
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000}
_HAN_MEASURES = "元|天|年|周|个月|小时|分钟|円"
_HAN = re.compile(rf"(?<!\d)([一二两三四五六七八九十][零一二两三四五六七八九十百千万]*)({_HAN_MEASURES})?")
_CURRENCIES = {
    "dollars": r"(?i)\$|\b(?:USD|CAD|AUD|dollars?)\b|美元|달러",
    "euros": r"(?i)€|\b(?:EUR|euros?)\b|欧元|유로",
    "pounds": r"(?i)£|\b(?:GBP|pounds?)\b|英镑",
}

_MONTH = rf"(?P<name>{MONTH})\b\.?"
_DAY = r"(?<!\d)(?P<day>\d{1,2})(?!\d)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"{_DAY}(?: of|\.)? {_MONTH}",
        rf"\b{_MONTH} (?:the )?{_DAY}",
        r"\b\d{4}-(?P<month>\d\d)-(?P<day>\d\d)\b",
        r"\b(?P<either>\d{1,2})[/.](?P<day>\d{1,2})[/.]\d\d(?:\d\d)?\b",
        r"(?P<month>\d{1,2}) ?[月월] ?(?P<day>\d{1,2}) ?[日일号]",
    )
]


def numbers_in(text: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for match in _NUMBER.finditer(text):
        digits, scale_word = match.groups("")
        scale = _SCALES.get(scale_word.lower(), 1)
        values = _values(digits)
        if values:
            found[match[0]] = {_canonical(value * scale) for value in values}
        if not values or " " in digits:  # A date, a version, or numbers that only stand side by side.
            whole = found.pop(match[0], set())
            separator = " " if values else r"\D"
            for part in re.split(separator, digits):
                found.setdefault(part, set()).update(whole, map(_canonical, _values(part)))
    # "14:00" is "2 pm", and "10:00" has no zero to account for.
    for hour in re.findall(r"(?i)\b(\d{1,2})(?::\d\d)? ?p\.?m\b", text):
        found.setdefault(hour, set()).add(str(int(hour) + 12))
    found.pop("00", None)
    return found


def spelled_numbers_in(text: str, *, small: bool) -> dict[str, set[str]]:
    """`small` adds the words that are mostly not quantities ("one of", "two ways", "first"), for reading evidence."""
    found = {}
    for match in _SPELLED.finditer(text):
        tens, ones, scale = (group.lower() for group in match.groups(""))
        if not (tens or ones):
            continue
        value = (TENS.get(tens, 0) + _LAST_WORDS.get(ones, 0)) * _SCALES.get(scale, 1)
        has_measure = _MEASURE.match(text, match.end(), match.end() + 30)
        is_quantity = ones not in _OTHERS and (value > 10 or has_measure)
        if small or is_quantity:
            found[match[0].strip()] = {str(value)}
    for match in _HAN.finditer(text):
        if small or (match[2] and match[1] != "一"):
            found[match[1]] = {str(_han_value(match[1]))}
    return found


def _han_value(numeral: str) -> int:
    total = digit = 0
    for char in numeral:
        if char == "万":
            total = ((total + digit) or 1) * 10**4
            digit = 0
        elif char in _HAN_SCALES:
            total += (digit or 1) * _HAN_SCALES[char]
            digit = 0
        else:
            digit = _HAN_DIGITS[char]
    return total + digit


def hour_of_day(hour: int, half: str) -> int:
    """The hour on a 24-hour clock. `half` is the first letter of "am" or "pm", or is empty."""
    if half.lower() == "a":
        return hour % 12
    if half.lower() == "p":
        return hour % 12 + 12
    return hour


def currencies_in(text: str) -> set[str]:
    return {name for name, pattern in _CURRENCIES.items() if re.search(pattern, text)}


def dates_in(text: str) -> dict[str, set[tuple[int, int]]]:
    """Each date as (month, day). Its year is checked as a number."""
    found = {}
    for pattern in _DATES:
        for match in pattern.finditer(text):
            parts = match.groupdict()
            day = int(parts["day"])
            if "either" in parts:
                either = int(parts["either"])
                found[match[0]] = {(either, day), (day, either)}
            elif "month" in parts:
                found[match[0]] = {(int(parts["month"]), day)}
            else:
                found[match[0]] = {(month_number(parts["name"]), day)}
    return found


def _values(digits: str) -> set[Decimal]:
    values = set()
    for group, point in ((", ", "."), (". ", ",")):
        if re.fullmatch(rf"(?:\d{{1,3}}(?:[{group}]\d{{3}})+|\d+)(?:[{point}]\d+)?", digits):
            values.add(Decimal(re.sub(f"[{group}]", "", digits).replace(point, ".")))
    return values


def _canonical(value: Decimal) -> str:
    return f"{value.normalize():f}"
