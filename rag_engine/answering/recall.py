"""Finds the answer that a reviewer has verified for the same question."""

from datetime import date

from rag_engine.answer import Draft, Verification
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.search import find_same_question
from rag_engine.knowledge.verified import reusable
from rag_engine.language.date_questions import moment_in
from rag_engine.language.dates import day_of, today


async def find_verified(inquiry: Inquiry, meaning: Interpretation) -> tuple[Draft, Verification] | None:
    query, scope = meaning.query, meaning.scope
    # A follow-up that still leans on its history is not the question that anyone verified.
    if not inquiry.reuse or scope.as_of or query.context:
        return None
    known = await reusable(inquiry.db, scope.viewer, scope.tags, inquiry.settings.answers.verified_days)
    # "Last June" is another month each year, and neither is today.
    day = _day_in(query.text, today())
    known = [verified for verified in known if _day_in(verified.question, day_of(verified.verified_at)) == day]
    position = await find_same_question(inquiry, query, [verified.question for verified in known])
    if position is None:
        return None
    found = known[position]
    inquiry.trace.note("recall", f"verified as “{found.question}”")
    draft = Draft(
        text=found.text, markdown=found.markdown, citations=found.citations, evidence=frozenset(found.documents)
    )
    return draft, Verification(id=found.id, by=found.verified_by, at=found.verified_at)


def _day_in(question: str, asked_on: date) -> date | None:
    moment = moment_in(question, asked_on)
    return moment.day if moment else None
