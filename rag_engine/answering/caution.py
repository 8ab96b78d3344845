"""Lowers an answer to a caution: a reviewer has overruled its quote, or it was scored without the reranker."""

from rag_engine.answer import Answer
from rag_engine.answering.confidence import UNCHECKED, status_of
from rag_engine.settings import AnswerSettings


def with_caution(answer: Answer, settings: AnswerSettings) -> Answer:
    if answer.confidence <= UNCHECKED:
        return answer
    status = status_of(UNCHECKED, settings)
    *earlier, decision = answer.trace
    trace = [*earlier, decision.model_copy(update={"detail": status})]
    return answer.model_copy(update={"confidence": UNCHECKED, "status": status, "trace": trace})
