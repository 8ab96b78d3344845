"""What still waits for its vectors, as far as a viewer may know."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from rag_engine.audience import Viewer
from rag_engine.knowledge.scope import Scope
from rag_engine.store.database import Connection, Database, fetch_one

_SERVING = "embedder_id = (SELECT id FROM embedders WHERE serving)"
IS_EMBEDDING = f"((SELECT min(id) FROM unembedded WHERE {_SERVING}) IS NOT NULL)"
"""A condition that some passage lacks the vector by which search would find it."""
EMBEDDING_STAMP = f"(SELECT min(id) || ' ' || max(id) FROM unembedded WHERE {_SERVING})"
"""An expression that changes as vectors arrive, and is null once all have."""

_IN_SCOPE = f"""
SELECT 1 FROM unembedded u
JOIN readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v ON v.id = u.version_id
JOIN documents d ON d.id = v.document_id AND d.tags @> %(tags)s WHERE {_SERVING} LIMIT 1
"""

_BY_SOURCE = f"""
SELECT d.source_id, sum(cardinality(u.positions)) AS passages, (
    SELECT sum(passages) / extract(epoch FROM now() - min(began_at))::float8
    FROM embedded_batches WHERE began_at > now() - interval '2 minutes'
) AS per_second
FROM unembedded u JOIN versions v ON v.id = u.version_id
JOIN permitted_documents(%s::text[]) d ON d.id = v.document_id WHERE {_SERVING} GROUP BY d.source_id
"""


@dataclass(frozen=True)
class Unembedded:
    passages: int
    per_second: float | None
    """The pace of all processes together. None if none has been embedding lately."""

    @property
    def seconds_left(self) -> float | None:
        return self.passages / self.per_second if self.per_second else None


async def is_embedding(connection: Connection) -> bool:
    return await fetch_one(connection, f"SELECT 1 WHERE {IS_EMBEDDING}") is not None


async def lacks_vectors(db: Database, scope: Scope) -> bool:
    return await db.one(_IN_SCOPE, scope.parameters) is not None


async def any_unembedded(db: Database, versions: Sequence[int]) -> bool:
    query = f"SELECT 1 FROM unembedded WHERE version_id = ANY (%s::bigint[]) AND {_SERVING} LIMIT 1"
    return await db.one(query, [list(versions)]) is not None


async def unembedded_by_source(db: Database, viewer: Viewer) -> dict[UUID | None, Unembedded]:
    """Documents that belong to no source are under None."""
    rows = await db.all(_BY_SOURCE, [viewer.sql])
    return {row["source_id"]: Unembedded(row["passages"], row["per_second"]) for row in rows}


async def count_unembedded(db: Database, viewer: Viewer) -> Unembedded | None:
    if each := list((await unembedded_by_source(db, viewer)).values()):
        return Unembedded(sum(one.passages for one in each), each[0].per_second)
    return None
