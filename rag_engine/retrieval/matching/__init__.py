"""Tells the same question in other words from a near miss."""

from rag_engine.retrieval.matching.choice import best_match

__all__ = ["best_match"]
