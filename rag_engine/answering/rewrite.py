"""Searches again, with the query that the grader wrote for what it found missing."""

from dataclasses import replace

from rag_engine.answering.grade import Graded
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.search import Evidence, find_evidence
from rag_engine.retrieval.query import Query


async def search_again(inquiry: Inquiry, meaning: Interpretation, earlier: Evidence, graded: Graded) -> Evidence:
    """What the new search finds, after the passages that already settle a part of the question."""
    inquiry.trace.note("rewrite", graded.next_search)
    found = await find_evidence(inquiry, meaning, Query(graded.next_search), earlier.tags)
    passages = list(dict.fromkeys([*graded.passages, *found.passages]))
    return replace(earlier if graded.passages else found, passages=passages)
