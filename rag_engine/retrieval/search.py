"""Hybrid search: BM25 and vectors, fused, then reranked."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.vector_index import VectorIndex, vector_literal
from rag_engine.language.terms import coverage
from rag_engine.models.encoders import Reranker
from rag_engine.models.runtime import Vector
from rag_engine.passage import Passage
from rag_engine.retrieval.candidates import Candidate, find_candidates
from rag_engine.retrieval.query import Query
from rag_engine.store.database import Database

_POOL = 50
_DENSE_WEIGHT = 0.75
_UNREAD_DENSE_WEIGHT = 0.1  # An embedder that has not learnt the question's script only breaks ties.
_RERANK_WEIGHT = 0.45
_FEWEST_RERANKED, _CLEAR_LEAD = 6, 0.3
_FOCUS_WEIGHT = 0.5
_LOGIT_SPAN = 12  # A passage this far below the cross-encoder's favourite gets nothing from it.


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float
    """From 0 to 1, relative to the other passages of this search."""
    bm25: float
    similarity: float
    logit: float | None = None
    """The cross-encoder's verdict, if it was asked."""
    via: Passage | None = None
    """The passage from which the graph led here."""


@dataclass(frozen=True)
class Community:
    label: str
    documents: int
    passages: list[Passage]
    """One from each of its most typical documents, the most typical first."""


@dataclass(frozen=True)
class Probe:
    """The question, as the first stage has prepared it."""

    scope: Scope
    index: int
    vector: Vector | None
    weights: dict[str, float]

    @property
    def parameters(self) -> dict[str, Any]:
        vector = None if self.vector is None else vector_literal(self.vector)
        return self.scope.parameters | {"index": self.index, "vector": vector}


@dataclass(frozen=True)
class Results:
    query: Query
    hits: list[Hit]
    """Every candidate, best first."""
    weights: dict[str, float]
    """How much each of the query's terms counts."""
    direct: list[Hit] = field(default_factory=list)
    """As passage search alone ranks them, which is what confidence was fitted on."""
    linked: list[Hit] = field(default_factory=list)
    communities: list[Community] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    """The layers that the search had to do without."""


@dataclass(frozen=True)
class Searcher:
    db: Database
    index: VectorIndex
    reranker: Reranker
    rerank_candidates: int

    async def first_stage(self, query: Query, scope: Scope, top_k: int) -> tuple[list[Hit], Probe]:
        embedder = self.index.embedder
        embedding = asyncio.create_task(embedder.embed_question(query.text))
        try:
            candidates = await find_candidates(self.db, self.index, scope, query.boosts, embedding, max(_POOL, top_k))
            vector = await embedding
        finally:
            embedding.cancel()
        hits = _fuse(candidates.found, _DENSE_WEIGHT if embedder.reads(query.text) else _UNREAD_DENSE_WEIGHT)
        if focus := query.focus(candidates.weights):
            hits = _favouring(hits, focus)
        return hits, Probe(scope, self.index.id, vector, candidates.weights)

    async def rerank(self, query: Query, hits: list[Hit]) -> list[Hit]:
        if not (self.rerank_candidates and self.reranker.reads(query.text)):
            return hits
        count = min(self.rerank_candidates, _contenders(hits))
        head, tail = hits[:count], hits[count:]
        logits = await self.reranker.score(query.text, [hit.passage.labelled_text for hit in head])
        shares = [max(0, 1 - (max(logits) - logit) / _LOGIT_SPAN) for logit in logits]
        judged = [
            replace(hit, logit=logit, score=(1 - _RERANK_WEIGHT) * hit.score + _RERANK_WEIGHT * share)
            for hit, logit, share in zip(head, logits, shares, strict=True)
        ]
        return _best_first(judged) + [replace(hit, score=(1 - _RERANK_WEIGHT) * hit.score) for hit in tail]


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
