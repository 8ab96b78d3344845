from rag_engine.evaluation.dataset import Question
from rag_engine.evaluation.report import summarise_outcomes
from rag_engine.evaluation.trial import Outcome


def test_a_question_counts_only_with_all_its_documents_among_the_first_five_passages():
    rankings = ["xaxxb", "aaaaab", "axxxx", "ba"]
    outcomes = [Outcome(Question("?", {"a": 1, "b": 1}), list(ranking), None) for ranking in rankings]
    assert summarise_outcomes(outcomes)["all_in_top_5"] == 0.5
