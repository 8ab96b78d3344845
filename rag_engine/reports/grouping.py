"""Groups questions by meaning, some time after they were answered.

A group is the neighbourhood of the question that began it, so a chain of neighbours cannot join two subjects.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import numpy as np
from pgvector import HalfVector

from rag_engine.audience import Viewer
from rag_engine.knowledge.vector_index import serving_index
from rag_engine.language.messages import without_courtesies
from rag_engine.language.text import shorten
from rag_engine.models.encoders import Embedder
from rag_engine.models.runtime import Vector
from rag_engine.reports.days import IN_PERIOD, READABLE_DOCUMENTS, UNANSWERED, Days
from rag_engine.store.database import Connection, Database, fetch_one

_BATCH, _LONGEST = 200, 300
# Each embedder has its own idea of zero, so closeness is measured from the similarity of these to each other.
_UNRELATED = (
    "Who signs a supplier contract?",
    "How do I clean the coffee machine?",
    "When is the quarterly forecast due?",
    "Is there a fire drill this month?",
    "What font does our logo use?",
    "Can I take a Spanish course?",
)
_CLOSENESS = 0.45

_UNGROUPED = "q.group_id IS NULL AND q.status NOT IN ('erased', 'refused')"
_COUNT = f"SELECT count(*) FROM questions q WHERE {_UNGROUPED} AND {IN_PERIOD}"
# The most frequent wordings make the best beginnings, and the newest are the last to reach the retention period.
_NEXT = f"""
SELECT w.wording, a.id, a.standalone, (
    SELECT group_id FROM questions WHERE wording = w.wording AND group_id IS NOT NULL LIMIT 1
) AS group_id
FROM (
    SELECT wording, (array_agg(answer_id ORDER BY created_at DESC))[1] AS newest, count(*), max(created_at) AS at
    FROM {{}} q WHERE {_UNGROUPED} GROUP BY wording ORDER BY count DESC, at DESC LIMIT %(limit)s
) w JOIN answers a ON a.id = w.newest ORDER BY w.count DESC, w.at DESC
"""
_NEAREST = """
SELECT id FROM question_groups WHERE embedder_id = %(embedder)s AND -(embedding <#> %(vector)s) >= %(least)s
ORDER BY embedding <#> %(vector)s LIMIT 1
"""
# These never wait for a row, so they cannot deadlock with an erasure. What they skip is left for the next batch.
_BEGIN = """
INSERT INTO question_groups (answer_id, embedder_id, embedding)
SELECT answer_id, e.id, %(vector)s FROM questions, embedders e
WHERE (answer_id, wording, e.id) = (%(id)s, %(wording)s, %(embedder)s) AND group_id IS NULL FOR KEY SHARE SKIP LOCKED
ON CONFLICT DO NOTHING RETURNING id
"""
_JOIN = f"""
UPDATE questions SET group_id = %(group)s
WHERE EXISTS (SELECT FROM question_groups WHERE id = %(group)s FOR KEY SHARE SKIP LOCKED) AND answer_id IN (
    SELECT answer_id FROM questions q WHERE wording = %(wording)s AND {_UNGROUPED} FOR NO KEY UPDATE SKIP LOCKED
)
"""


async def count_ungrouped(db: Database, days: Days) -> int:
    [row] = await db.all(_COUNT, days.parameters)
    return int(row["count"])


async def group_questions(db: Database, embedding_model: str | None) -> None:
    """One batch of those that wait. The embedder is not loaded if there are none."""
    await _group(db, embedding_model, await db.all(_NEXT.format("questions"), {"limit": _BATCH}))


async def group_unanswered(db: Database, embedding_model: str | None, days: Days, limit: int) -> None:
    """For a report, which cannot count on a worker. `limit` counts wordings."""
    query = f"WITH {READABLE_DOCUMENTS}, {UNANSWERED} " + _NEXT.format("(SELECT * FROM unanswered WHERE NOT private)")
    rows = await db.all(query, days.parameters | {"viewer": Viewer.company().sql, "limit": limit})
    for first in range(0, len(rows), _BATCH):
        await _group(db, embedding_model, rows[first : first + _BATCH])


async def closeness_to_cosine(embedder: Embedder, closeness: float) -> float:
    """Closeness runs from 0, for unrelated questions, to 1."""
    vectors = np.array(await embedder.embed_passages(_UNRELATED))
    zero = float((vectors @ vectors.T)[np.triu_indices(len(_UNRELATED), 1)].mean())
    return zero + closeness * (1 - zero)


async def _group(db: Database, embedding_model: str | None, rows: Sequence[dict[str, Any]]) -> None:
    if not rows:
        return
    index = await serving_index(db, embedding_model)
    texts = {row["id"]: _gist(row["standalone"]) for row in rows if not row["group_id"]}
    # An embedder gives nearly the same vector to all text in a script that it cannot read.
    texts = {answer: text for answer, text in texts.items() if index.embedder.reads(text)}
    vectors = dict(zip(texts, await index.embedder.embed_passages(list(texts.values())), strict=True))
    given = {"embedder": index.id, "least": await closeness_to_cosine(index.embedder, _CLOSENESS)}
    for row in rows:
        async with db.transaction() as connection:
            group = row["group_id"] or await _group_for(connection, given | row, vectors.get(row["id"]))
            await connection.execute(_JOIN, {"group": group, "wording": row["wording"]})


async def _group_for(connection: Connection, given: dict[str, Any], vector: Vector | None) -> UUID | None:
    # Or two workers could each begin a group for one subject.
    await connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('question groups', 0))")
    given = given | {"vector": None if vector is None else HalfVector(vector)}
    group = await fetch_one(connection, _NEAREST, given) or await fetch_one(connection, _BEGIN, given)
    return group["id"] if group else None


def _gist(question: str) -> str:
    return shorten(" ".join(without_courtesies(question).split()), _LONGEST)
