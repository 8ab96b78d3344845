"""Finds the date that an English question asks about, and tells it from a date that is only the subject."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta

from rag_engine.language.dates import FIRST_YEAR, LAST_YEAR, MONTH, month_number

_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_MONTH = MONTH.lower()
_DAY, _YEAR, _UNIT = r"[0-9]{1,2}(?:st|nd|rd|th)?", r"(?:19|20)[0-9]{2}", r"(?:day|week|month|year)"
_OF_YEAR = rf"(?:,? (?:of )?(?:{_YEAR}|(?:last|this|next) year))?"
_PHRASE = re.compile(
    r"(?i)(?<![\w$€£/.-])(?:(?P<lead>as of|as at|back in|back on|in|on|during|since|between|from|and|to|about) )?"
    rf"(?P<date>{_YEAR}-[0-9]{{2}}-[0-9]{{2}}|(?:the )?{_DAY} (?:of )?{_MONTH}{_OF_YEAR}|{_MONTH} {_DAY}\b{_OF_YEAR}"
    rf"|(?:last |next )?{_MONTH}{_OF_YEAR}|{_YEAR}|yesterday|tomorrow|(?:last|this|next) (?:week|month|year)"
    rf"|(?:[0-9]{{1,3}}|a|{'|'.join(_COUNTS)}) {_UNIT}s? ago)(?![\w%'’/-]|[.,][0-9])"
)
_NEEDS_NO_LEAD = re.compile(r"(?i)^(?:last|next|this|yesterday|tomorrow)| ago$")
_POINTS = ("as of", "as at", "back in", "back on")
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
    lead: str
    """The preposition before it, in lower case."""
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
    plain = _POLITE.sub("", question)
    ahead = bool(_FUTURE.search(plain))
    if not (periods := periods_in(question, today, ahead=ahead)) or _NOW.search(question):
        return None
    period = periods[-1]
    before, after = question[: period.start], question[period.end :]
    follows_up = bool(_ONLY_ASKS_AGAIN.search(before)) and bool(re.match(r"\s*(?:$|\?)", after))
    if not follows_up:
        if len(periods) > 1 or period.lead not in ("", "in", "on", "during", *_POINTS):
            return None
        if period.lead not in _POINTS[:2]:
            in_tense = (ahead if period.first > today else _PAST.search(plain)) and not _PRESENT.search(plain)
            coming = period.first > today and _WHAT_IS.match(plain)  # "What is the rate next year?"
            subject = _SUBJECT.search(before[-40:]) or _ASKS_OF_EVENT.search(plain) or not _CLOSES.match(after)
            if subject or not (in_tense or coming):
                return None
    rest = without_periods(question, periods)
    if period.first <= today <= period.last or period.lead == "since" or not any(map(str.isalnum, rest)):
        return None
    return Moment(period.last, rest)


def hints_at_another_day(question: str, today: date) -> bool:
    """Looser than `moment_in`: true for "the 2024 rate" and "the previous rate", which name no one day."""
    other_year = any(int(year) != today.year for year in re.findall(rf"\b{_YEAR}\b", question))
    other_period = any(not period.first <= today <= period.last for period in periods_in(question, today))
    return other_year or other_period or bool(_EARLIER.search(question))


def periods_in(text: str, today: date, *, ahead: bool = False) -> list[Period]:
    """`ahead` reads a month with no year as the next one, and not as the last."""
    found = []
    for match in _PHRASE.finditer(text):
        lead, words = (match["lead"] or "").lower(), match["date"].lower()
        if lead or _NEEDS_NO_LEAD.search(words):
            try:
                first, last = _bounds(words, today, ahead)
            except (ValueError, OverflowError):  # 31 February.
                continue
            if FIRST_YEAR <= first.year <= LAST_YEAR:
                found.append(Period(first, last, lead, *match.span()))
    return found


def without_periods(text: str, periods: list[Period]) -> str:
    for period in reversed(periods):
        before, after = text[: period.start].rstrip(" ,"), text[period.end :].lstrip(" ,")
        text = before + (" " if before and after[:1].isalnum() else "") + after
    return text


def _bounds(words: str, today: date, ahead: bool) -> tuple[date, date]:
    if re.fullmatch(r"[0-9-]{10}", words):
        return (date.fromisoformat(words),) * 2
    if words in ("yesterday", "tomorrow"):
        return (today + timedelta(1 if words == "tomorrow" else -1),) * 2
    if ago := re.fullmatch(rf"(\w+) ({_UNIT})s? ago", words):
        count = int(ago[1]) if ago[1].isdigit() else 1 if ago[1] == "a" else _COUNTS.index(ago[1]) + 1
        return (_moved(today, ago[2], -count),) * 2
    near = re.search(rf"(last|this|next) ({_UNIT})", words)
    anchor = near and _moved(today, near[2], ("last", "this", "next").index(near[1]) - 1)
    written = re.search(_YEAR, words)
    year = int(written[0]) if written else anchor.year if anchor else None
    if named := re.search(rf"\b{_MONTH}\b", words):
        month, day = month_number(named[0]), re.search(r"(?<![0-9])[0-9]{1,2}(?![0-9])", words)
        asked, now = (month, int(day[0]) if day else today.day), (today.month, today.day)
        if words.startswith("next") or (ahead and not words.startswith("last")):
            year = year or today.year + (asked < now or (asked == now and words.startswith("next")))
        year = year or today.year - (asked > now or (asked == now and words.startswith("last")))
        return (date(year, month, int(day[0])),) * 2 if day else _around(date(year, month, 1), "month")
    return _around(anchor, near[2]) if near and anchor else _around(date(int(words), 1, 1), "year")


def _moved(day: date, unit: str, count: int) -> date:
    if unit in ("day", "week"):
        return day + timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 + count * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _around(day: date, unit: str) -> tuple[date, date]:
    first = {
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[unit]
    return first, _moved(first, unit, 1) - timedelta(1)
