"""Moves an inquiry to the date in its question, unless today's documents show that the date was only the subject."""

import re
from dataclasses import replace
from datetime import date

from rag_engine.answering.confidence import USABLE
from rag_engine.answering.inquiry import Evidence, Inquiry
from rag_engine.knowledge.versions import versions_of
from rag_engine.language.date_questions import hints_at_another_day, moment_in, periods_in, without_periods
from rag_engine.language.dates import day_of, end_of, today
from rag_engine.language.phrases import phrase
from rag_engine.language.terms import terms
from rag_engine.retrieval.query import Query

_CLEARLY_BETTER = 0.15


async def at_its_date(inquiry: Inquiry, present: Evidence, planned: date | None = None) -> Evidence:
    """The evidence to answer from. `present` is what the question found as it was asked."""
    asked, scope = inquiry.query, inquiry.scope
    moment = moment_in(asked.text, today())
    day = planned or (moment and moment.day)
    if not day and not scope.as_of and hints_at_another_day(asked.question, today()):
        await _name_the_version(inquiry, present)
    if not day or day == today() or (scope.as_of and day_of(scope.as_of) != day):
        return present
    inquiry.scope = replace(scope, as_of=scope.as_of or end_of(day))
    then = await inquiry.gather(_undated(asked), present.tags)
    if scope.as_of or await _holds_the_answer(inquiry, then, present, day):
        inquiry.note("date", f"versions in force on {day}")
        inquiry.query, inquiry.standalone = then.query, asked.text
        inquiry.lead = phrase("as_of", inquiry.question).format(day=day)
        return then
    inquiry.scope = scope
    inquiry.note("date", f"today's versions, and not those of {day}")
    if day < today() and present.excerpts and not _names_the_date(present.excerpts[0].hit.passage.labelled_text, asked):
        inquiry.lead = phrase("only_today", inquiry.question).format(day=day)
    return present


async def _name_the_version(inquiry: Inquiry, present: Evidence) -> None:
    """The asker may have meant another version, and must not take today's figure for that one's."""
    if not present.excerpts:
        return
    passage = present.excerpts[0].hit.passage
    versions = (await versions_of(inquiry.db, inquiry.scope.viewer, [passage.document_id])).get(passage.document_id, [])
    quoted = next((version for version in versions if version.id == passage.version_id), None)
    if quoted and len(versions) > 1 and not _names_the_date(present.excerpts[0].best.text, inquiry.query):
        inquiry.lead = phrase("other_versions", inquiry.question).format(day=quoted.day)


def _undated(query: Query) -> Query:
    question, context = (without_periods(text, periods_in(text, today())) for text in (query.question, query.context))
    return Query(question, context) if terms(question) or not context else Query(context)


async def _holds_the_answer(inquiry: Inquiry, then: Evidence, present: Evidence, day: date) -> bool:
    if then.communities or present.communities:
        return bool(then.communities) and day < today()
    if not then.excerpts or not present.excerpts:
        return bool(then.excerpts)
    old, new = then.excerpts[0].hit.passage, present.excerpts[0].hit.passage
    if day > today():  # Unless a coming version has the answer, it is today's, and is corrected like any other.
        versions = await versions_of(inquiry.db, inquiry.scope.viewer, [old.document_id])
        return any(v.id == old.version_id and not v.in_force for v in versions.get(old.document_id, []))
    # The report on 2024 was written in 2025.
    elsewhere = old.document_id != new.document_id
    telling = f"{new.label if elsewhere else ''} {present.excerpts[0].best.text}"
    if old.version_id != new.version_id and present.confidence >= USABLE and _names_the_date(telling, present.query):
        return False
    seen_then = any(passage.id == new.id for passage in then.passages)
    if seen_then or (then.confidence >= USABLE and not elsewhere):
        return True
    return present.confidence < then.confidence + _CLEARLY_BETTER


def _names_the_date(text: str, query: Query) -> bool:
    """Whether the text has the date's year, and its month if one is named. "Last June" is named by "June"."""
    if not (periods := periods_in(query.text, today())):
        return any(year in text for year in re.findall(r"\d{4}", query.text))
    period = periods[-1]
    written, have = query.text[period.start : period.end], set(terms(text))
    wanted = set(terms(written)) - set(terms("last next back during"))
    return wanted <= have or ("year" in wanted and str(period.last.year) in have)
