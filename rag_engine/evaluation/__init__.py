"""Scores the engine on a labelled set of questions."""

from rag_engine.evaluation.dataset import Dataset, Document, load_dataset
from rag_engine.evaluation.replay import Replayed, replay_report, replay_review, reviewed_records
from rag_engine.evaluation.report import summarise_outcomes
from rag_engine.evaluation.trial import try_question

__all__ = [
    "Dataset",
    "Document",
    "Replayed",
    "load_dataset",
    "replay_report",
    "replay_review",
    "reviewed_records",
    "summarise_outcomes",
    "try_question",
]
