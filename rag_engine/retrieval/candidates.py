"""The first stage of search, in SQL: BM25 and nearest vectors over the passages that a viewer may read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from psycopg import sql
from psycopg.types.json import Jsonb

from rag_engine.audience import Viewer
from rag_engine.models.runtime import Vector
from rag_engine.retrieval.index import VectorIndex, vector_literal
from rag_engine.retrieval.passage import Passage
from rag_engine.store.database import Connection, Database, fetch_all

_K1, _B = 1.2, 0.75
_PRIOR_PASSAGES = 20  # In a library of three passages, a word that is in two of them is still not a common word.
_EXACT_BELOW = 3000  # Up to here a scan is about as fast as the index, and it misses nothing.

VISIBLE = """visible AS MATERIALIZED (
    SELECT v.id, v.document_id, v.passage_count, v.term_count
    FROM readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v
    WHERE %(tags)s = '{}'::jsonb OR v.document_id IN (SELECT id FROM documents WHERE tags @> %(tags)s)
)"""

# Rarity is counted among readable passages only, so a hidden document moves nobody's scores.
_BM25 = f"""
WITH {VISIBLE},
matches AS MATERIALIZED (
    SELECT term, passage_id, frequency, length FROM postings
    WHERE term = ANY (%(terms)s) AND version_id IN (SELECT id FROM visible)
),
weights AS MATERIALIZED (
    SELECT term, count(*), ln(1 + (%(passages)s - count(*) + 0.5::float8) / (count(*) + 0.5::float8))
        * (%(boosts)s ->> term)::float8 AS weight
    FROM matches GROUP BY term
),
scores AS MATERIALIZED (
    SELECT passage_id, sum(
        weight * frequency * (%(k1)s + 1) / (frequency + %(k1)s * (1 - %(b)s + %(b)s * length / %(mean_length)s))
    ) AS score
    FROM matches JOIN weights USING (term) GROUP BY passage_id
)
SELECT (SELECT jsonb_object_agg(term, count) FROM weights) AS counts, (
    SELECT jsonb_object_agg(passage_id, score) FROM (
        (SELECT * FROM scores ORDER BY score DESC, passage_id LIMIT %(limit)s)
        UNION SELECT * FROM scores WHERE passage_id = ANY (%(nearest)s::bigint[])
    ) best
) AS scores
"""

_NEAREST_EXACT = f"""
WITH {VISIBLE}
SELECT p.id FROM visible v
JOIN passages p ON p.version_id = v.id
JOIN vectors e ON (e.document_id, e.hash, e.embedder_id) = (v.document_id, p.hash, %(index)s)
ORDER BY e.embedding <#> %(vector)s::halfvec, p.id LIMIT %(limit)s
"""

# A lateral join with OFFSET 0 keeps the index scan on the outside, so it runs until enough readable rows are found.
_NEAREST_INDEXED = """
SELECT p.id FROM vectors e, LATERAL (
    SELECT p.id FROM readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v
    JOIN documents d ON d.id = v.document_id AND d.tags @> %(tags)s
    JOIN passages p ON p.version_id = v.id AND p.hash = e.hash
    WHERE v.document_id = e.document_id OFFSET 0
) p
WHERE e.embedder_id = {index} ORDER BY e.embedding::{type} <#> %(vector)s::{type} LIMIT %(limit)s
"""

PASSAGE_COLUMNS = "p.id, v.document_id, p.version_id, d.source, d.url, v.title, p.headings, p.page, p.text"


def is_visible(version: str) -> str:
    """A condition on one version's id, for a query that meets few."""
    return f"""EXISTS (
        SELECT FROM readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v
        JOIN documents d ON d.id = v.document_id AND d.tags @> %(tags)s WHERE v.id = {version} OFFSET 0
    )"""


NOT_SUPERSEDED = """NOT EXISTS (
    SELECT FROM readable_superseded(%(audiences)s::text[], %(as_of)s::timestamptz) s
    WHERE (s.document_id, s.hash) = (v.document_id, p.hash)
)"""

_PASSAGES = f"""
SELECT {PASSAGE_COLUMNS}, -(e.embedding <#> %(vector)s::halfvec) AS similarity
FROM passages p
JOIN versions v ON v.id = p.version_id
JOIN documents d ON d.id = v.document_id
LEFT JOIN vectors e ON (e.document_id, e.hash, e.embedder_id) = (d.id, p.hash, %(index)s)
WHERE p.id = ANY (%(ids)s::bigint[]) AND {NOT_SUPERSEDED} ORDER BY p.id
"""


@dataclass(frozen=True)
class Scope:
    """What a search may look at."""

    viewer: Viewer
    as_of: datetime | None = None
    tags: Mapping[str, str] = field(default_factory=dict)

    @property
    def parameters(self) -> dict[str, Any]:
        return {"audiences": self.viewer.sql, "as_of": self.as_of, "tags": Jsonb(dict(self.tags))}


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    bm25: float
    similarity: float


@dataclass(frozen=True)
class Candidates:
    found: list[Candidate]
    weights: dict[str, float]
    """How rare each of the question's terms is (its inverse document frequency), times its boost."""


async def find_candidates(
    db: Database, index: VectorIndex, scope: Scope, boosts: dict[str, float], vector: Vector, limit: int
) -> Candidates:
    """The best `limit` passages of each retriever, each with both scores."""
    given = {**scope.parameters, "vector": vector_literal(vector), "index": index.id, "limit": limit}
    given |= {"terms": list(boosts), "boosts": Jsonb(boosts)}
    async with db.transaction() as connection:
        # One snapshot, so a document that is being replaced is seen whole, in one version.
        await connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        totals = "SELECT sum(passage_count) AS passages, sum(term_count)::float8 AS terms FROM visible"
        [size] = await fetch_all(connection, f"WITH {VISIBLE} {totals}", given)
        if not (passages := size["passages"]):
            return Candidates([], {})
        nearest = await _nearest(connection, index, given, passages)
        constants = {"k1": _K1, "b": _B, "passages": passages, "mean_length": max(size["terms"] / passages, 1.0)}
        [lexical] = await fetch_all(connection, _BM25, {**given, **constants, "nearest": nearest})
        scores = {int(key): score for key, score in (lexical["scores"] or {}).items()}
        rows = await fetch_all(connection, _PASSAGES, {**given, "ids": [*nearest, *scores]})
    found = [Candidate(Passage(**row), scores.get(row["id"], 0.0), row["similarity"] or 0.0) for row in rows]
    counts = lexical["counts"] or {}
    rarity = {term: math.log((passages + _PRIOR_PASSAGES) / (counts.get(term, 0) + 0.5)) for term in boosts}
    return Candidates(found, {term: boost * rarity[term] for term, boost in boosts.items()})


async def _nearest(connection: Connection, index: VectorIndex, given: dict[str, Any], passages: int) -> list[int]:
    rows = []
    if passages > _EXACT_BELOW:
        await connection.execute("SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 200")
        rows = await fetch_all(connection, sql.SQL(_NEAREST_INDEXED).format(index=index.id, type=index.type), given)
    if len(rows) < given["limit"]:  # The index gives up when few of the nearby passages are readable.
        rows = await fetch_all(connection, _NEAREST_EXACT, given)
    return [row["id"] for row in rows]
