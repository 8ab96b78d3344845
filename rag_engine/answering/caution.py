"""Without the reranker, confidence rests on shared words, which a passage on another subject can have too."""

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
