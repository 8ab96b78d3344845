"""The figures, against sums that can be done on paper."""

import pytest

from rag_engine.answer import Answer, Citation
from rag_engine.evaluation.dataset import Question
from rag_engine.evaluation.metrics import calibration_error, gives_answer, ndcg, recall
from rag_engine.evaluation.report import summarise_outcomes
from rag_engine.evaluation.trial import Outcome


def test_a_document_counts_once_however_many_of_its_passages_are_found():
    ranking = ["x"] * 12 + ["a", "a", "b"]
    assert ndcg(ranking, {"a": 1, "b": 2}) == pytest.approx((0.6309 + 2 * 0.5) / (2 + 0.6309), abs=1e-4)
    assert recall(ranking, {"a": 1, "c": 1}) == 0.5


def test_the_eleventh_document_earns_nothing():
    assert ndcg(list("0123456789a"), {"a": 1}) == recall(list("0123456789a"), {"a": 1}) == 0


def test_too_much_and_too_little_confidence_do_not_cancel_out():
    assert calibration_error([(1.0, True), (0.9, False), (0.1, True), (0.1, False)]) == 0.425  # (0.9 + 0.8) / 4


@pytest.mark.parametrize(
    ("reply", "reference", "right"),
    [
        ("You get **25** Days. [1]", "25 days", True),
        ("You get 125 days.", "25 days", False),
        ("See the policy. [1]", "1", False),
        ("每年享有15天年假", "15天", True),
        ("There is no doubt that it is.", "no", False),
        ("No, it is not.", "no", True),
    ],
)
def test_a_reply_must_have_the_reference_answer(reply, reference, right):
    assert gives_answer(reply, reference) is right


def outcome(question, status, confidence, cited):
    citations = [Citation(source=source, title="", quote="") for source in cited]
    answer = Answer(text="", question="", standalone="", status=status, confidence=confidence, citations=citations)
    return Outcome(question, list(cited), answer)


def test_a_confident_reply_to_an_unanswerable_question_is_an_error_and_not_found_earns_no_calibration():
    figures = summarise_outcomes(
        [
            outcome(Question("?", {"a": 1}), "answered", 0.9, "a"),
            outcome(Question("?", {"a": 1}), "caution", 0.6, "ba"),
            outcome(Question("?", unanswerable=True), "answered", 0.9, "a"),
            outcome(Question("?"), "not_found", 0, ""),
        ]
    )
    assert figures["answered_precision"] == figures["answered_coverage"] == figures["citation_accuracy"] == 0.5
    assert figures["calibration_error"] == pytest.approx((0.8 + 0.6) / 3, abs=1e-4)
    assert figures["error_by_coverage"][-1] == {"confidence": 0, "coverage": 1, "error": 0.6667}
    assert (figures["unanswerable"], figures["evidence_removed"]) == ({"answered": 1}, {"not_found": 1})
    assert figures["answer_accuracy"] is None
