"""Moves a question to the date that it names, unless today's documents show that the date was only the subject."""

import re
from dataclasses import replace
from datetime import date

from rag_engine.answering.confidence import USABLE
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.search import Evidence, find_evidence, once_read
from rag_engine.audience import Viewer
from rag_engine.knowledge.versions import versions_of
from rag_engine.language.date_questions import hints_at_another_day, moment_in, periods_in, without_periods
from rag_engine.language.dates import day_of, end_of, today
from rag_engine.language.phrases import phrase
from rag_engine.language.terms import terms
from rag_engine.retrieval.query import Query
from rag_engine.store.database import Database

_CLEARLY_BETTER = 0.15


async def at_its_date(
    inquiry: Inquiry, meaning: Interpretation, present: Evidence, planned: date | None = None
) -> tuple[Interpretation, Evidence]:
    """The meaning and the evidence to answer from. `present` is what the question found as it was asked."""
    query, scope = meaning.query, meaning.scope
    day = planned
    if not day and (moment := moment_in(query.text, today())):
        day = moment.day
    if not day:
        if not scope.as_of and hints_at_another_day(query.question, today()):
            meaning = await _naming_the_version(inquiry, meaning, present)
        return meaning, present
    if day == today() or (scope.as_of and day_of(scope.as_of) != day):
        return meaning, present

    dated = replace(
        meaning,
        query=_undated(query),
        scope=replace(scope, as_of=scope.as_of or end_of(day)),
        preamble=phrase("as_of", inquiry.question).format(day=day),
        dated_question=query.text,
    )
    then = await find_evidence(inquiry, dated, tags=present.tags)
    if present.sentences and present.sentences[0].judges == "read":  # Only like can be compared with like.
        then = await once_read(inquiry, then)
    if scope.as_of or await _holds_the_answer(inquiry.db, scope.viewer, then, present, day):
        inquiry.trace.note("date", f"versions in force on {day}")
        return dated, then
    inquiry.trace.note("date", f"today's versions, and not those of {day}")
    if (
        day < today()
        and present.sentences
        and not _names_the_date(present.sentences[0].hit.passage.labelled_text, query)
    ):
        meaning = replace(meaning, preamble=phrase("only_today", inquiry.question).format(day=day))
    return meaning, present


async def _naming_the_version(inquiry: Inquiry, meaning: Interpretation, present: Evidence) -> Interpretation:
    """The asker may have meant another version, and must not take today's figure for that one's."""
    if not present.sentences:
        return meaning
    best = present.sentences[0]
    passage = best.hit.passage
    histories = await versions_of(inquiry.db, meaning.scope.viewer, [passage.document_id])
    versions = histories.get(passage.document_id, [])
    quoted = next((version for version in versions if version.id == passage.version_id), None)
    if not quoted or len(versions) == 1 or _names_the_date(best.text, meaning.query):
        return meaning
    return replace(meaning, preamble=phrase("other_versions", inquiry.question).format(day=quoted.day))


def _undated(query: Query) -> Query:
    question = without_periods(query.question, periods_in(query.question, today()))
    context = without_periods(query.context, periods_in(query.context, today()))
    if context and not terms(question):  # "And last June?" has nothing left of its own.
        return Query(context)
    return Query(question, context)


async def _holds_the_answer(db: Database, viewer: Viewer, then: Evidence, present: Evidence, day: date) -> bool:
    if then.communities or present.communities:
        return bool(then.communities) and day < today()
    if not then.sentences or not present.sentences:
        return bool(then.sentences)
    old, new = then.sentences[0].hit.passage, present.sentences[0].hit.passage
    if day > today():  # Unless a coming version has the answer, it is today's, and is corrected like any other.
        histories = await versions_of(db, viewer, [old.document_id])
        coming = [version.id for version in histories.get(old.document_id, []) if not version.in_force]
        return old.version_id in coming
    same_document = old.document_id == new.document_id
    todays_text = present.sentences[0].text
    if not same_document:
        todays_text = f"{new.label} {todays_text}"
    # The report on 2024 was written in 2025.
    if (
        old.version_id != new.version_id
        and present.confidence >= USABLE
        and _names_the_date(todays_text, present.query)
    ):
        return False
    seen_then = any(passage.id == new.id for passage in then.passages)
    if seen_then or (same_document and then.confidence >= USABLE):
        return True
    return present.confidence < then.confidence + _CLEARLY_BETTER


def _names_the_date(text: str, query: Query) -> bool:
    """Whether the text has the date's year, and its month if one is named. "Last June" is named by "June"."""
    periods = periods_in(query.text, today())
    if not periods:
        return any(year in text for year in re.findall(r"\d{4}", query.text))
    period = periods[-1]
    date_terms = set(terms(query.text[period.start : period.end])) - set(terms("last next back during"))
    text_terms = set(terms(text))
    return date_terms <= text_terms or ("year" in date_terms and str(period.last.year) in text_terms)
