"""Recognises an English question about what changed, with its subject and its period."""

import re
from dataclasses import dataclass
from datetime import date

from rag_engine.language.date_questions import periods_in, without_periods

_OF = r"(?: (?:in|to|about|with|of|for|between)\b(?P<subject>.*))?"
_FORMS = [
    re.compile(rf"(?i)(?:(?:and|so|please|(?:can|could) you|tell me|show me)\W+)*{form}")
    for form in (
        rf"what(?:['’]s| has| have| was| were| got)?(?: been)? (?:changed|updated|revised|amended){_OF}",
        rf"what(?:['’]s| is) (?:new|different|changing|going to change){_OF}",
        rf"what will (?:change|be different){_OF}",
        rf"(?:what|which) (?:changes|updates) (?:were|have been|did we) ma[dk]e{_OF}",
        rf"(?:what (?:are|were) |(?:are|were) there |list |summari[sz]e )?"
        rf"(?:the |any )?(?:latest |recent )?changes{_OF}",
        rf"(?:has|did) anything changed?{_OF}",
        r"(?:how |when )?(?:has|have|did|will) (?P<subject>.+) (?:changed?|been (?:changed|updated|revised))",
        r"what(?:['’]s| is| are) the differences? between the (?:old|previous) and (?:the )?(?:new|current) "
        r"(?P<subject>.+)",
    )
]
_AHEAD = re.compile(r"(?i)\b(?:will|changing|going to change)\b")
_VAGUE = re.compile(r"(?i) (?:recently|lately|ever|over time|since (?:the )?(?:last|previous) version)\b")
_LONGEST = 300


@dataclass(frozen=True)
class ChangeQuestion:
    subject: str
    since: date | None = None
    until: date | None = None
    ahead: bool = False


def asks_for_changes(question: str, today: date) -> ChangeQuestion | None:
    if len(question) > _LONGEST:
        return None
    ahead = bool(_AHEAD.search(question))
    question = " ".join(question.split())
    # In "the 2025 budget" or "changes to 2025 rates", the year is part of a name.
    periods = [
        period
        for period in periods_in(question, today, ahead=ahead)
        if re.match(r"(?i)\W*(?:$|(?:what|how|in|to|and)\b)", question[period.end :])
    ]
    words = _VAGUE.sub("", without_periods(question, periods)).strip(" ?.!")
    subject = _subject_of(words)
    if subject is None:
        return None
    if not periods:
        return ChangeQuestion(subject, ahead=ahead)
    if len(periods) == 1 and periods[0].preposition in ("since", "from"):
        return ChangeQuestion(subject, since=periods[0].first, ahead=ahead)
    return ChangeQuestion(subject, since=periods[0].first, until=periods[-1].last, ahead=ahead)


def _subject_of(words: str) -> str | None:
    """None if the words do not ask what changed, and empty if they ask that of everything."""
    for form in _FORMS:
        if match := form.fullmatch(words):
            return (match["subject"] or "").strip()
    return None
