"""Keeps back a draft that was already rejected as the answer to the same question."""

from rag_engine.answer import Answer
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.search import find_same_question
from rag_engine.language.text import normalise

_REJECTED_BY_A_REVIEWER = """
SELECT standalone FROM reviews r JOIN readable_answers(%s::text[]) a ON a.id = r.answer_id
WHERE state = 'rejected' AND by_reviewer AND text = %s
"""


async def was_rejected(inquiry: Inquiry, meaning: Interpretation, answer: Answer) -> bool:
    """A reviewer's rejection holds everywhere, and an asker's in their own conversation."""
    if not inquiry.reuse or not answer.citations:
        return False
    rows = await inquiry.db.all(_REJECTED_BY_A_REVIEWER, [meaning.scope.viewer.sql, answer.text])
    questions = [turn.standalone for turn in inquiry.history if normalise(turn.rejected) == normalise(answer.text)]
    questions += [row["standalone"] for row in rows]
    if await find_same_question(inquiry, meaning.query, questions) is None:
        return False
    inquiry.trace.note("recall", "this draft was rejected before")
    return True
