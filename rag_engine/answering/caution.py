"""Lowers an answer to a caution: its quote is overruled or from doubtful text, or the reranker has failed."""

from rag_engine.answer import Answer
from rag_engine.answering.confidence import UNCHECKED, status_of
from rag_engine.passage import EARLIER_MESSAGE, UNCLEAR_LAYOUT
from rag_engine.settings import AnswerSettings


def cites_doubtful_text(answer: Answer) -> bool:
    return any({UNCLEAR_LAYOUT, EARLIER_MESSAGE}.intersection(cited.headings) for cited in answer.citations)


def with_caution(answer: Answer, settings: AnswerSettings) -> Answer:
    if answer.confidence <= UNCHECKED:
        return answer
    status = status_of(UNCHECKED, settings)
    *earlier, decision = answer.trace
    trace = [*earlier, decision.model_copy(update={"detail": status})]
    return answer.model_copy(update={"confidence": UNCHECKED, "status": status, "trace": trace})
