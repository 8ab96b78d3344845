"""The first stage of search, in SQL: BM25 and nearest vectors over the passages that a viewer may read."""

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any

from pgvector import HalfVector
from psycopg import sql

from rag_engine.knowledge.scope import NOT_SUPERSEDED, SIMILARITY, VISIBLE, Scope
from rag_engine.knowledge.superseded import STANDING_COLUMNS, standing_passage
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.models.runtime import Vector
from rag_engine.passage import Passage
from rag_engine.retrieval import bm25
from rag_engine.retrieval.replacements import Replaced, Replacement, find_replacements
from rag_engine.store.database import Connection, Database, fetch_planned, fetch_tailored

_EXACT_BELOW = 3000  # Up to here a scan is about as fast as the index, and it misses nothing.
# The index misses more, the less of it may be read.
_NARROW_SHARE = 0.25
_NARROW_BELOW = 15_000
_MAX_REPLACED = 3  # Each costs two more runs of the cross-encoder.

# A larger index must be searched more widely to miss as little. It also gives the number of vectors.
_WIDEN = """
SELECT reltuples, set_config('hnsw.ef_search', least(greatest(abs(reltuples) ^ 0.7 / 15, 150), 1000)::int::text, true)
FROM pg_class WHERE oid = 'vectors'::regclass
"""

_NEAREST_EXACT = f"""
WITH {VISIBLE}
SELECT p.id FROM visible v JOIN passages p ON p.version_id = v.id
ORDER BY {SIMILARITY} DESC NULLS LAST, p.id LIMIT %(limit)s
"""

# A lateral join with OFFSET 0 keeps the index scan on the outside, so it runs until enough readable rows are found.
_NEAREST_INDEXED = """
SELECT p.id FROM vectors e, LATERAL (
    SELECT p.id FROM readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v
    JOIN documents d ON d.id = v.document_id AND d.tags @> %(tags)s
    JOIN passages p ON p.version_id = v.id AND p.hash = e.hash
    WHERE v.document_id = e.document_id OFFSET 0
) p
WHERE e.embedder_id = {index} ORDER BY e.embedding::{type} <#> %(vector)s::{type} LIMIT {limit}
"""

_PASSAGES = f"""
SELECT {STANDING_COLUMNS}, {SIMILARITY} AS similarity
FROM passages p
JOIN versions v ON v.id = p.version_id
JOIN documents d ON d.id = v.document_id
WHERE p.id = ANY (%(ids)s::bigint[]) AND {NOT_SUPERSEDED} ORDER BY p.id
"""


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    bm25: float
    similarity: float | None
    """None while the passage waits for its vector."""
    replaces: tuple[Replaced, ...] = ()


@dataclass(frozen=True)
class Candidates:
    found: list[Candidate]
    weights: dict[str, float]
    """How rare each of the question's terms is (its inverse document frequency), times its boost."""


async def find_candidates(
    db: Database,
    index: VectorIndex,
    scope: Scope,
    boosts: dict[str, float],
    vector: Vector | Awaitable[Vector],
    limit: int,
) -> Candidates:
    """The best `limit` passages of each retriever, each with both scores. BM25 does not wait for the vector."""
    async with db.searching() as connection:
        matches = await bm25.match(connection, scope.parameters, boosts, limit)
        if not matches.passages:
            return Candidates([], {})
        if isinstance(vector, Awaitable):
            vector = await vector
        parameters = {**scope.parameters, "vector": HalfVector(vector), "index": index.id, "limit": limit}
        nearest = await _nearest(connection, index, parameters, matches.passages)
        scores = await bm25.score(connection, matches, nearest)
        rows = await fetch_planned(connection, _PASSAGES, {**parameters, "ids": [*nearest, *list(scores)[:limit]]})
        replacements = await find_replacements(connection, parameters, rows)
    weights = {term: boost * matches.rarity(term) for term, boost in boosts.items()}
    found = []
    for key, row in {row["id"]: row for row in (*rows, *(one.winner for one in replacements))}.items():
        if passage := standing_passage(row):
            own = Candidate(passage, scores.get(key, 0.0), row["similarity"])
            found.append(_lifted(own, [one for one in replacements if one.winner["id"] == key], scores, weights))
    return Candidates(found, weights)


def _lifted(own: Candidate, won: list[Replacement], scores: dict[int, float], weights: dict[str, float]) -> Candidate:
    """The index still has the superseded words, and what their passages score by them goes to the winner."""
    if not won:
        return own
    lifts = []
    known = own.similarity or 0.0
    for one in won:
        share = one.share(weights)
        similarity = known + share * max(0, (one.loser["similarity"] or 0.0) - known)
        lifts.append((similarity, max(own.bm25, share * scores.get(one.loser["id"], 0.0)), one.replaced))
    lifts.sort(key=lambda lift: lift[:2], reverse=True)
    similarities, by_words, replaced = zip(*lifts, strict=True)
    best = None if own.similarity is None else similarities[0]
    return Candidate(own.passage, max(by_words), best, tuple(dict.fromkeys(replaced))[:_MAX_REPLACED])


async def _nearest(connection: Connection, index: VectorIndex, parameters: dict[str, Any], passages: int) -> list[int]:
    rows = []
    if passages > _EXACT_BELOW:
        [stored] = await fetch_planned(connection, _WIDEN, None)
        if passages > _NARROW_BELOW or passages >= _NARROW_SHARE * stored["reltuples"]:
            query = sql.SQL(_NEAREST_INDEXED).format(index=index.id, type=index.type, limit=parameters["limit"])
            rows = await fetch_planned(connection, query, parameters)
        if passages > max(_NARROW_BELOW, stored["reltuples"]):  # Many still lack their vectors, so a scan is in vain.
            return [row["id"] for row in rows]
    if len(rows) < parameters["limit"]:  # The index gives up when few of the nearby passages are readable.
        rows = await fetch_tailored(connection, _NEAREST_EXACT, parameters)
    return [row["id"] for row in rows]
