"""From a question to ranked passages."""

from rag_engine.retrieval.matching import best_match
from rag_engine.retrieval.query import asked_terms, is_elliptical
from rag_engine.retrieval.results import Hit

__all__ = ["Hit", "asked_terms", "best_match", "is_elliptical"]
