"""Hybrid search: BM25 and vectors, fused, then reranked."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.language.terms import coverage
from rag_engine.models.encoders import Embedder, Reranker
from rag_engine.models.runtime import Vector
from rag_engine.retrieval.candidates import Candidate, find_candidates
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.results import Hit, Probe
from rag_engine.store.database import Database

_POOL = 50
_ON_THE_SPOT = 3  # How many a search embeds, of the passages that lack a vector. Each costs more than a reranking.
_DENSE_WEIGHT = 0.75
_UNREAD_DENSE_WEIGHT = 0.1  # An embedder that has not learnt the question's script only breaks ties.
_RERANK_WEIGHT = 0.45
_FEWEST_RERANKED = 6
_CLEAR_MARGIN = 0.3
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
    found = await _with_similarities(index.embedder, vector, candidates.found, bulk=False)
    hits = _fuse(found, dense_weight)
    if focus := query.focus(candidates.weights):
        hits = _favour_follow_up(hits, focus)
    return hits, Probe(scope, index.id, vector, candidates.weights)


async def in_the_background(
    db: Database, text: str, scope: Scope, index: VectorIndex
) -> tuple[list[Hit], dict[str, float]]:
    """The first stage, with the weights of the terms, for work that must not hold up a question."""
    [vector] = await index.embedder.embed_passages([text])
    candidates = await find_candidates(db, index, scope, Query(text).boosts, vector, _POOL)
    dense_weight = _DENSE_WEIGHT if index.embedder.reads(text) else _UNREAD_DENSE_WEIGHT
    found = await _with_similarities(index.embedder, vector, candidates.found, bulk=True)
    return _fuse(found, dense_weight), candidates.weights


async def rerank(reranker: Reranker, query: Query, hits: list[Hit], limit: int) -> list[Hit]:
    """The cross-encoder judges at most `limit` of the best hits."""
    if not limit or not reranker.reads(query.text):
        return hits
    count = min(limit, _contenders(hits))
    wordings = [[hit.passage.labelled_text, *(f"{r.label}\n{r.words}" for r in hit.replaces)] for hit in hits[:count]]
    scores = iter(await reranker.score(query.text, [text for texts in wordings for text in texts]))
    logits = [max(next(scores) for _ in texts) for texts in wordings]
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
    close = [hit for hit in hits if hit.score >= hits[0].score - _CLEAR_MARGIN]
    return max(_FEWEST_RERANKED, len(close))


async def _with_similarities(
    embedder: Embedder, question: Vector, found: list[Candidate], *, bulk: bool
) -> list[Candidate]:
    """Embeds the best keyword matches that still wait for their vectors, so that they compete on equal terms."""
    waiting = sorted((one for one in found if one.similarity is None), key=lambda one: -one.bm25)
    chosen = [one.passage for one in waiting[:_ON_THE_SPOT]]
    if not chosen:
        return found
    vectors = await embedder.embed_passages([passage.labelled_text for passage in chosen], bulk=bulk)
    known = {passage.id: float(vector @ question) for passage, vector in zip(chosen, vectors, strict=True)}
    return [replace(one, similarity=known.get(one.passage.id, one.similarity)) for one in found]


def _fuse(found: list[Candidate], dense_weight: float) -> list[Hit]:
    best_bm25 = max((candidate.bm25 for candidate in found), default=0) or 1
    # One without a vector counts as the least similar. A zero would squeeze all the others to the top of the scale.
    lowest = min((one.similarity for one in found if one.similarity is not None), default=0.0)
    similarities = [lowest if one.similarity is None else one.similarity for one in found]
    hits = []
    for candidate, similarity, scaled in zip(found, similarities, _scaled(similarities), strict=True):
        score = dense_weight * scaled + (1 - dense_weight) * candidate.bm25 / best_bm25
        hits.append(Hit(candidate.passage, score, candidate.bm25, similarity, replaces=candidate.replaces))
    return _best_first(hits)


def _favour_follow_up(hits: list[Hit], focus: dict[str, float]) -> list[Hit]:
    """Without this, the passage that answered the earlier question would win its follow-up too."""
    rescored = []
    for hit in hits:
        share = coverage(focus, hit.passage.labelled_text)
        rescored.append(replace(hit, score=(1 - _FOCUS_WEIGHT) * hit.score + _FOCUS_WEIGHT * share))
    return _best_first(rescored)


def _scaled(values: Sequence[float]) -> list[float]:
    """From 0 for the lowest to 1 for the highest."""
    lowest = min(values, default=0)
    spread = max(values, default=0) - lowest
    if spread == 0:
        return [1.0] * len(values)
    return [(value - lowest) / spread for value in values]


def _best_first(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)
