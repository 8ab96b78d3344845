"""Sums up the outcomes of a trial. docs/reference/evaluation.md defines each figure."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from rag_engine.answer import Answer
from rag_engine.evaluation.dataset import Question
from rag_engine.evaluation.metrics import all_in_top_5, calibration_error, gives_answer, mean, ndcg, recall
from rag_engine.evaluation.trial import Outcome

Reply = tuple[Question, Answer]
_THRESHOLDS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.3, 0.0)


def summarise_outcomes(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    ranked = [(outcome.ranking, outcome.question.relevant) for outcome in outcomes if outcome.question.relevant]
    figures: dict[str, Any] = {
        "questions": len(outcomes),
        "answerable": len(ranked),
        "ndcg_at_10": mean(ndcg(*pair) for pair in ranked),
        "recall_at_10": mean(recall(*pair) for pair in ranked),
        "all_in_top_5": mean(all_in_top_5(*pair) for pair in ranked),
    }
    replies = [(outcome.question, outcome.answer) for outcome in outcomes if outcome.answer]
    if replies:
        figures |= _answers(replies) | _confidence(replies) | _without_an_answer(replies)
    return figures


def _cites_right(question: Question, answer: Answer) -> bool:
    return bool(answer.citations) and answer.citations[0].source in question.relevant


def _answers(replies: list[Reply]) -> dict[str, Any]:
    answerable = [(question, answer) for question, answer in replies if question.relevant]
    return {
        "answer_accuracy": mean(
            bool(answer.citations) and any(gives_answer(answer.text, reference) for reference in question.answers)
            for question, answer in answerable
            if question.answers
        ),
        "citation_accuracy": mean(_cites_right(*reply) for reply in answerable),
        "model_calls": sum(answer.usage.model_calls for _, answer in replies),
        "model_failures": sum(step.detail.startswith("failed") for _, answer in replies for step in answer.trace),
    }


def _confidence(replies: list[Reply]) -> dict[str, Any]:
    # A "not found" has confidence 0 and is never right, so counting it would flatter the calibration.
    cited = [(answer.confidence, _cites_right(question, answer)) for question, answer in replies if answer.citations]
    answerable = [answer for question, answer in replies if question.relevant]
    return {
        "answered_precision": mean(_cites_right(*reply) for reply in replies if reply[1].status == "answered"),
        "answered_coverage": mean(answer.status == "answered" for answer in answerable),
        "calibration_error": calibration_error(cited),
        "error_by_coverage": [
            {
                "confidence": least,
                "coverage": mean(bool(answer.citations) and answer.confidence >= least for answer in answerable),
                "error": mean(not right for confidence, right in cited if confidence >= least),
            }
            for least in _THRESHOLDS
        ],
    }


def _without_an_answer(replies: list[Reply]) -> dict[str, Any]:
    return {
        "unanswerable": Counter(answer.status for question, answer in replies if question.unanswerable),
        "evidence_removed": Counter(
            answer.status for question, answer in replies if not question.relevant and not question.unanswerable
        ),
    }
