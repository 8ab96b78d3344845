"""Finds verified answers by the vectors of their questions. They are few, so the search is exact."""

from pgvector import HalfVector
from psycopg.types.json import Jsonb

from rag_engine.audience import Viewer
from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.knowledge.verified import CURRENT_CITATIONS, REUSABLE, Verified
from rag_engine.language.dates import today
from rag_engine.store.database import Database

_NEAREST = 20

_UNINDEXED = """
SELECT id, question, w.wording FROM readable_verified(%s::text[]) v, unnest(ARRAY[''] || wordings) w (wording)
WHERE state = 'active'
    AND NOT EXISTS (SELECT FROM verified_vectors e WHERE (verified_id, embedder_id, e.wording) = (v.id, %s, w.wording))
"""
# A reindex may have dropped the embedder meanwhile.
_STORE = """
INSERT INTO verified_vectors SELECT %s, id, %s, %s FROM embedders WHERE id = %s FOR KEY SHARE ON CONFLICT DO NOTHING
"""
_ANY = "SELECT id FROM readable_verified(%s::text[]) WHERE state = 'active' LIMIT 1"
_SEARCH = f"""
SELECT v.*, {CURRENT_CITATIONS}, e.wording, -(e.embedding <#> %(vector)s) AS cosine
FROM readable_verified(%(viewer)s::text[]) v JOIN verified_vectors e ON e.verified_id = v.id
WHERE e.embedder_id = %(embedder)s AND (e.wording = '' OR e.wording = ANY (wordings)) AND {REUSABLE}
    AND (documents <> '{{}}' OR expires IS NOT NULL OR verified_at > now() - %(days)s * interval '1 day')
ORDER BY cosine DESC, verified_at DESC LIMIT %(limit)s
"""


async def index_verified(db: Database, index: VectorIndex, viewer: Viewer) -> None:
    """Embed the questions and further wordings that have no vector from this embedder yet."""
    for row in await db.all(_UNINDEXED, [viewer.sql, index.id]):
        vector = await index.embedder.embed_question(row["wording"] or row["question"])
        await db.execute(_STORE, [row["id"], HalfVector(vector), row["wording"], index.id])


async def nearest_verified(
    db: Database, index: VectorIndex, scope: Scope, question: str, days: float
) -> list[tuple[Verified, float]]:
    """The reusable answers whose questions are nearest, with their cosines. `days` limits those that cite nothing.

    Each further wording counts on its own, and then stands in the place of the answer's question.
    """
    if not await db.one(_ANY, [scope.viewer.sql]):
        return []
    await index_verified(db, index, scope.viewer)
    given = {
        "vector": HalfVector(await index.embedder.embed_question(question)),
        "viewer": scope.viewer.without_hidden().sql,
        "embedder": index.id,
        "days": days,
        "today": today(),
        "tags": Jsonb(dict(scope.tags)),
        "limit": _NEAREST,
    }
    return [
        (Verified(**row | {"citations": row["current"], "question": row["wording"] or row["question"]}), row["cosine"])
        for row in await db.all(_SEARCH, given)
    ]
