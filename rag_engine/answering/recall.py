"""What reviewers have already said about a question: a verified answer, or a rejected draft."""

from collections.abc import Sequence
from datetime import date

from rag_engine.answer import Answer, Draft, Verification
from rag_engine.answering.inquiry import Inquiry
from rag_engine.knowledge.verified import reusable
from rag_engine.language.date_questions import moment_in
from rag_engine.language.dates import day_of, today
from rag_engine.language.phrases import phrase
from rag_engine.language.text import normalise
from rag_engine.retrieval.matching import best_match


async def verified_answer(inquiry: Inquiry) -> Answer | None:
    # A follow-up that still leans on its history is not the question that anyone verified.
    if not inquiry.reuse or inquiry.scope.as_of or inquiry.query.context:
        return None
    known = await reusable(inquiry.db, inquiry.scope.viewer, inquiry.scope.tags, inquiry.settings.answers.verified_days)
    # "Last June" is another month each year, and neither is today.
    asked = _day_in(inquiry.query.text, today())
    known = [verified for verified in known if _day_in(verified.question, day_of(verified.verified_at)) == asked]
    if (index := await _same(inquiry, [verified.question for verified in known])) is None:
        return None
    found = known[index]
    inquiry.lead = ""
    inquiry.note("recall", f"verified as “{found.question}”")
    draft = Draft(
        text=found.text, markdown=found.markdown, citations=found.citations, evidence=frozenset(found.documents)
    )
    verification = Verification(id=found.id, by=found.verified_by, at=found.verified_at)
    return inquiry.conclude(draft, "verified", 1).model_copy(update={"verification": verification})


async def unless_rejected(inquiry: Inquiry, answer: Answer) -> Answer:
    """A reviewer's rejection holds everywhere, and an asker's in their own conversation."""
    if not inquiry.reuse or not answer.citations or answer.verification:
        return answer
    rows = await inquiry.db.all(
        "SELECT standalone FROM reviews r JOIN readable_answers(%s::text[]) a ON a.id = r.answer_id "
        "WHERE state = 'rejected' AND by_reviewer AND text = %s",
        [inquiry.scope.viewer.sql, answer.text],
    )
    here = [turn.standalone for turn in inquiry.history if normalise(turn.rejected) == normalise(answer.text)]
    if await _same(inquiry, [*here, *(row["standalone"] for row in rows)]) is None:
        return answer
    inquiry.note("recall", "this draft was rejected before")
    return inquiry.conclude(Draft(text=phrase("not_found", inquiry.question)), "not_found", 0)


def _day_in(question: str, asked_on: date) -> date | None:
    return moment.day if (moment := moment_in(question, asked_on)) else None


async def _same(inquiry: Inquiry, questions: Sequence[str]) -> int | None:
    context = inquiry.search_context
    return await best_match(context.index.embedder, context.reranker, inquiry.query.text, questions)
