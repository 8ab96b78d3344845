"""Entities, their mentions and facts over time, and the communities that they form."""

from rag_engine.knowledge.graph.extraction import SAMPLE_EXTRACTION, Batch, Estimate, estimate, extract, next_batch
from rag_engine.knowledge.graph.mentions import add_missing
from rag_engine.knowledge.graph.profiles import Profile, profile_of
from rag_engine.knowledge.graph.validity import Fact

__all__ = [
    "SAMPLE_EXTRACTION",
    "Batch",
    "Estimate",
    "Fact",
    "Profile",
    "add_missing",
    "estimate",
    "extract",
    "next_batch",
    "profile_of",
]
