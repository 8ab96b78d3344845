"""Finds the answer that a reviewer has verified for the same question, or for a close one."""

from dataclasses import replace
from datetime import date

from rag_engine.answer import Draft, Verification
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.matcher import Match, choose_match
from rag_engine.knowledge.evidence import quotes_superseded
from rag_engine.knowledge.verified import Verified
from rag_engine.knowledge.verified_index import nearest_verified
from rag_engine.language.date_questions import moment_in
from rag_engine.language.dates import day_of, today
from rag_engine.models.claude import Claude
from rag_engine.models.claude_failures import ModelError
from rag_engine.retrieval.matching import best_match, close_questions, conflict, has_lost_words, same_wording
from rag_engine.retrieval.query import Query


async def recall(inquiry: Inquiry, claude: Claude | None, meaning: Interpretation) -> Interpretation:
    """The meaning, with its match if it has one."""
    if not inquiry.reuse or meaning.scope.as_of:
        return replace(meaning, match=None)
    if meaning.plan and meaning.plan.standalone == inquiry.question:  # It was looked up before it was planned.
        return meaning
    match = await _find(inquiry, claude, meaning)
    if match and await quotes_superseded(inquiry.db, meaning.scope.viewer.without_hidden(), match.verified.citations):
        match = None
    if match and match.same:
        inquiry.trace.note("recall", f"verified as “{match.verified.question}”")
    return replace(meaning, match=match)


def verified_reply(meaning: Interpretation) -> tuple[Draft, Verification] | None:
    if not (meaning.match and meaning.match.same):
        return None
    verified = meaning.match.verified
    return verified.draft, Verification(id=verified.id, by=verified.verified_by, at=verified.verified_at)


async def _find(inquiry: Inquiry, claude: Claude | None, meaning: Interpretation) -> Match | None:
    query, context = meaning.query, inquiry.search_context
    nearest = await _nearest(inquiry, meaning)
    if same := await _same(inquiry, query, [verified for verified, _ in nearest]):
        return Match(same, same=True)
    questions = [(verified.question, cosine) for verified, cosine in nearest]
    positions = await close_questions(context.index.embedder, context.reranker, query.text, questions)
    close = [nearest[position][0] for position in positions]
    if not close:
        return None
    if claude and not query.context:  # A follow-up comes back here once the planner has made it a whole question.
        try:
            return await choose_match(claude, inquiry.trace.usage, inquiry.question, query.text, close)
        except ModelError as error:
            inquiry.trace.note_failure("recall", error)
    compatible = [verified for verified in close if not conflict(query.text, verified.question)]
    return Match((compatible or close)[0], same=False)


async def _nearest(inquiry: Inquiry, meaning: Interpretation) -> list[tuple[Verified, float]]:
    question = meaning.query.text
    days = inquiry.settings.answers.verified_days
    nearest = await nearest_verified(inquiry.db, inquiry.search_context.index, meaning.scope, question, days)
    # "Last June" is another month each year, and neither is today.
    day = _day_in(question, today())
    return [(one, cosine) for one, cosine in nearest if _day_in(one.question, day_of(one.verified_at)) == day]


async def _same(inquiry: Inquiry, query: Query, candidates: list[Verified]) -> Verified | None:
    """The one that is so plainly the same question that Claude need not be asked."""
    if query.context:  # A follow-up that still leans on its history is not the question that anyone verified.
        return None
    for verified in candidates:
        if same_wording(inquiry.question, verified.question):
            return verified
    if has_lost_words(inquiry.question, query.text):
        return None
    context = inquiry.search_context
    questions = [verified.question for verified in candidates]
    position = await best_match(context.index.embedder, context.reranker, query.text, questions)
    return None if position is None else candidates[position]


def _day_in(question: str, asked_on: date) -> date | None:
    moment = moment_in(question, asked_on)
    return moment.day if moment else None
