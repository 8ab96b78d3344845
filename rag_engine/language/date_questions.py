"""Finds the date that an English question asks about, and tells it from a date that is only the subject."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from rag_engine.language.dates import FIRST_YEAR, LAST_YEAR, MONTH, month_number
from rag_engine.language.number_words import ONES, number_words

_COUNTS = {"a": 1} | {word: ONES[word] for word in number_words(1, 12)}
_LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
_STEPS = {"last": -1, "this": 0, "next": 1}
_MONTH = MONTH.lower()
_DAY, _YEAR, _UNIT = r"[0-9]{1,2}(?:st|nd|rd|th)?", r"(?:19|20)[0-9]{2}", r"(?:day|week|month|year)"
_OF_YEAR = rf"(?:,? (?:of )?(?:{_YEAR}|(?:last|this|next) year))?"
_PHRASE = re.compile(
    r"(?i)(?<![\w$€£/.-])"
    r"(?:(?P<preposition>as of|as at|back in|back on|in|on|during|since|between|from|and|to|about) )?"
    rf"(?P<date>{_YEAR}-[0-9]{{2}}-[0-9]{{2}}|(?:the )?{_DAY} (?:of )?{_MONTH}{_OF_YEAR}|{_MONTH} {_DAY}\b{_OF_YEAR}"
    rf"|(?:last |next )?{_MONTH}{_OF_YEAR}|{_YEAR}|yesterday|tomorrow|(?:last|this|next) (?:week|month|year)"
    rf"|(?:[0-9]{{1,3}}|{'|'.join(_COUNTS)}) {_UNIT}s? ago)(?![\w%'’/-]|[.,][0-9])"
)
_NEEDS_NO_PREPOSITION = re.compile(r"(?i)^(?:last|next|this|yesterday|tomorrow)| ago$")
_ALWAYS_A_MOMENT = ("as of", "as at")
_PERHAPS_A_MOMENT = ("", "in", "on", "during", "back in", "back on")
_POLITE = re.compile(r"(?i)\b(?:(?:do|can|could|will) you|does any(?:one|body)|can (?:some|any)(?:one|body))\b")
_PRESENT = re.compile(
    r"(?i)\b(?:is|are|am|do|does|can|should|must|may (?:i|we)|(?:what|who|how|where)['’]s|now|today|currently)\b"
)
_PAST = re.compile(r"(?i)\b(?:was|were|did|had|could|used to|applied)\b")
_FUTURE = re.compile(r"(?i)\bwill\b")
_WHAT_IS = re.compile(r"(?i)\W*what(?:['’]s| is| are)\b")
_EARLIER = re.compile(rf"(?i)\b(?:previous(?:ly)?|former(?:ly)?|the old|used to|Q[1-4]|{_MONTH} {_YEAR})\b")
_NOW = re.compile(r"(?i)\b(?:now|today|currently)\W*$")
# What stands before a date that belongs to an event or a noun, or that bounds a period.
_SUBJECT = re.compile(
    r"(?i)\b(?:(?!allowed|permitted|required|covered|entitled|applied|reimbursed|charged|needed|offered)[a-z]{3,}ed"
    r"|happen|born|built|held|made|won|written|sold|sent|place"
    r"|the|my|our|your|their|his|her|of|before|after|until|by|than)\s+$"
)
_ASKS_OF_EVENT = re.compile(r"(?i)\b(?:when|happen(?:ed)?)\b")
# What may follow a date. A noun may not: "in 2025 budget planning".
_CLOSES = re.compile(
    r"(?i)\s*(?:$|[^\w\s]|(?:what|which|who|how|where|was|were|did|could|will|for|in|on|at|per|if|under|to|and)\b)"
)
_ONLY_ASKS_AGAIN = re.compile(r"(?i)(?:^|[?.!] )\W*(?:(?:and|or|but|what|how|about)\W+)*$")


@dataclass(frozen=True)
class Period:
    """A day, week, month or year that a text names."""

    first: date
    last: date
    preposition: str
    """The one before it, in lower case."""
    start: int
    end: int


@dataclass(frozen=True)
class Moment:
    day: date
    """The last day of the period that is asked about."""
    question: str
    """The question without the date."""


def moment_in(question: str, today: date) -> Moment | None:
    """None for a question about today, and for one whose date is its subject ("What happened in 1969?")."""
    ahead = bool(_FUTURE.search(_POLITE.sub("", question)))
    periods = periods_in(question, today, ahead=ahead)
    if not periods or _NOW.search(question):
        return None
    period = periods[-1]
    if not _is_follow_up(question, period) and (len(periods) > 1 or not _is_asked_about(question, period, today)):
        return None
    rest = without_periods(question, periods)
    if period.first <= today <= period.last or period.preposition == "since" or not any(map(str.isalnum, rest)):
        return None
    return Moment(period.last, rest)


def _is_follow_up(question: str, period: Period) -> bool:
    """Such as "And in 2023?"."""
    before, after = question[: period.start], question[period.end :]
    return bool(_ONLY_ASKS_AGAIN.search(before) and re.match(r"\s*(?:$|\?)", after))


def _is_asked_about(question: str, period: Period, today: date) -> bool:
    """Whether the question asks how things stand in that period, by its preposition and its tense."""
    if period.preposition in _ALWAYS_A_MOMENT:
        return True
    if period.preposition not in _PERHAPS_A_MOMENT:
        return False
    before, after = question[: period.start], question[period.end :]
    plain = _POLITE.sub("", question)
    if _SUBJECT.search(before[-40:]) or _ASKS_OF_EVENT.search(plain) or not _CLOSES.match(after):
        return False
    if period.first <= today:
        return bool(_PAST.search(plain)) and not _PRESENT.search(plain)
    if _WHAT_IS.match(plain):  # "What is the rate next year?"
        return True
    return bool(_FUTURE.search(plain)) and not _PRESENT.search(plain)


def hints_at_another_day(question: str, today: date) -> bool:
    """Looser than `moment_in`: true for "the 2024 rate" and "the previous rate", which name no one day."""
    other_year = any(int(year) != today.year for year in re.findall(rf"\b{_YEAR}\b", question))
    other_period = any(not period.first <= today <= period.last for period in periods_in(question, today))
    return other_year or other_period or bool(_EARLIER.search(question))


def periods_in(text: str, today: date, *, ahead: bool = False) -> list[Period]:
    """`ahead` reads a month with no year as the next one, and not as the last."""
    found = []
    for match in _PHRASE.finditer(text):
        preposition = (match["preposition"] or "").lower()
        words = match["date"].lower()
        if preposition or _NEEDS_NO_PREPOSITION.search(words):
            try:
                first, last = _bounds(words, today, ahead)
            except (ValueError, OverflowError):  # 31 February.
                continue
            if FIRST_YEAR <= first.year <= LAST_YEAR:
                found.append(Period(first, last, preposition, *match.span()))
    return found


def without_periods(text: str, periods: list[Period]) -> str:
    for period in reversed(periods):
        before, after = text[: period.start].rstrip(" ,"), text[period.end :].lstrip(" ,")
        if before and after[:1].isalnum():
            before += " "
        text = before + after
    return text


def _bounds(words: str, today: date, ahead: bool) -> tuple[date, date]:
    """The first and the last day of the period that the words name."""
    if re.fullmatch(r"[0-9-]{10}", words):
        return _around(date.fromisoformat(words), "day")
    if words == "yesterday":
        return _around(today - timedelta(days=1), "day")
    if words == "tomorrow":
        return _around(today + timedelta(days=1), "day")
    if ago := re.fullmatch(rf"(\w+) ({_UNIT})s? ago", words):
        count = _COUNTS.get(ago[1]) or int(ago[1])
        return _around(today - _LENGTHS[ago[2]] * count, "day")
    if named := re.search(rf"\b{_MONTH}\b", words):
        month = month_number(named[0])
        if digits := re.search(r"(?<![0-9])[0-9]{1,2}(?![0-9])", words):
            day = int(digits[0])
            return _around(date(_year_of(words, month, day, today, ahead), month, day), "day")
        return _around(date(_year_of(words, month, today.day, today, ahead), month, 1), "month")
    if near := re.search(rf"(last|this|next) ({_UNIT})", words):
        step, unit = near.groups()
        return _around(today + _LENGTHS[unit] * _STEPS[step], unit)
    return _around(date(int(words), 1, 1), "year")


def _year_of(words: str, month: int, day: int, today: date, ahead: bool) -> int:
    """The year that the words give, or else that of the month and day's latest or next occurrence."""
    if written := re.search(_YEAR, words):
        return int(written[0])
    if near := re.search(r"(last|this|next) year", words):
        return today.year + _STEPS[near[1]]
    asked, now = (month, day), (today.month, today.day)
    if words.startswith("next"):
        if asked <= now:
            return today.year + 1
    elif words.startswith("last"):
        if asked >= now:
            return today.year - 1
    elif ahead and asked < now:
        return today.year + 1
    elif not ahead and asked > now:
        return today.year - 1
    return today.year


def _around(day: date, unit: str) -> tuple[date, date]:
    """The first and the last day of the day, week, month or year that holds `day`."""
    first = day
    if unit == "week":
        first = day - timedelta(days=day.weekday())
    elif unit == "month":
        first = day.replace(day=1)
    elif unit == "year":
        first = day.replace(month=1, day=1)
    return first, first + _LENGTHS[unit] - timedelta(days=1)
