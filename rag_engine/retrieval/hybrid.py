"""Hybrid search: BM25 and vectors, fused, then reranked."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.language.terms import coverage
from rag_engine.models.encoders import Reranker
from rag_engine.retrieval.candidates import Candidate, find_candidates
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.results import Hit, Probe
from rag_engine.store.database import Database

_POOL = 50
_DENSE_WEIGHT = 0.75
_UNREAD_DENSE_WEIGHT = 0.1  # An embedder that has not learnt the question's script only breaks ties.
_RERANK_WEIGHT = 0.45
_FEWEST_RERANKED, _CLEAR_LEAD = 6, 0.3
_FOCUS_WEIGHT = 0.5
_LOGIT_SPAN = 12  # A passage this far below the cross-encoder's favourite gets nothing from it.


async def first_stage(
    db: Database, query: Query, scope: Scope, index: VectorIndex, top_k: int
) -> tuple[list[Hit], Probe]:
    embedding = asyncio.create_task(index.embedder.embed_question(query.text))
    try:
        candidates = await find_candidates(db, index, scope, query.boosts, embedding, max(_POOL, top_k))
        vector = await embedding
    finally:
        embedding.cancel()
    dense_weight = _DENSE_WEIGHT if index.embedder.reads(query.text) else _UNREAD_DENSE_WEIGHT
    hits = _fuse(candidates.found, dense_weight)
    if focus := query.focus(candidates.weights):
        hits = _favouring(hits, focus)
    return hits, Probe(scope, index.id, vector, candidates.weights)


async def rerank(reranker: Reranker, query: Query, hits: list[Hit], limit: int) -> list[Hit]:
    """The cross-encoder judges at most `limit` of the best hits."""
    if not limit or not reranker.reads(query.text):
        return hits
    count = min(limit, _contenders(hits))
    logits = await reranker.score(query.text, [hit.passage.labelled_text for hit in hits[:count]])
    judged = []
    for hit, logit in zip(hits[:count], logits, strict=True):
        share = max(0, 1 - (max(logits) - logit) / _LOGIT_SPAN)
        judged.append(replace(hit, logit=logit, score=(1 - _RERANK_WEIGHT) * hit.score + _RERANK_WEIGHT * share))
    unjudged = [replace(hit, score=(1 - _RERANK_WEIGHT) * hit.score) for hit in hits[count:]]
    return _best_first(judged) + unjudged


def _contenders(hits: list[Hit]) -> int:
    """How many are close enough to the first for the cross-encoder to matter."""
    if len(hits) < _POOL:  # Scores are relative, so among few passages every gap looks wide.
        return len(hits)
    return max(_FEWEST_RERANKED, sum(hit.score >= hits[0].score - _CLEAR_LEAD for hit in hits))


def _fuse(found: list[Candidate], dense_weight: float) -> list[Hit]:
    best = max((candidate.bm25 for candidate in found), default=0) or 1
    return _best_first(
        [
            Hit(c.passage, dense_weight * dense + (1 - dense_weight) * c.bm25 / best, c.bm25, c.similarity)
            for c, dense in zip(found, _scaled([c.similarity for c in found]), strict=True)
        ]
    )


def _favouring(hits: list[Hit], focus: dict[str, float]) -> list[Hit]:
    """Without this, the passage that answered the earlier question would win its follow-up too."""
    shares = [coverage(focus, hit.passage.labelled_text) for hit in hits]
    return _best_first(
        [
            replace(hit, score=(1 - _FOCUS_WEIGHT) * hit.score + _FOCUS_WEIGHT * share)
            for hit, share in zip(hits, shares, strict=True)
        ]
    )


def _scaled(values: Sequence[float]) -> list[float]:
    if not values or (spread := float(np.ptp(values))) == 0:
        return [1.0] * len(values)
    lowest = min(values)
    return [(value - lowest) / spread for value in values]


def _best_first(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)
