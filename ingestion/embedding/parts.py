"""The rows of `unembedded`. Each is a part of one version, and is embedded and written as a whole."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import numpy as np
from pgvector import HalfVector

from ingestion.content import Content, Section
from ingestion.split import Chunk, split
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.language.inline_links import without_targets
from rag_engine.models.encoders import Embedder, unit
from rag_engine.models.runtime import Vector
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one

PART_PASSAGES = 16

_LACKS_VECTOR = """NOT EXISTS (
    SELECT FROM vectors e WHERE (e.document_id, e.hash, e.embedder_id) = (v.document_id, p.hash, %(index)s) OFFSET 0
)"""

# A document's versions share vectors, so each passage is queued for one of them.
_ADD_MISSING = """
INSERT INTO unembedded (embedder_id, version_id, positions)
SELECT %(index)s, version_id, array_agg(position ORDER BY position) FROM (
    SELECT *, (row_number() OVER (PARTITION BY version_id ORDER BY position) - 1) / %(size)s AS part FROM (
        SELECT DISTINCT ON (v.document_id, p.hash) p.version_id, p.position
        FROM passages p JOIN versions v ON v.id = p.version_id
        WHERE NOT EXISTS (
            SELECT FROM vectors e WHERE (e.document_id, e.hash, e.embedder_id) = (v.document_id, p.hash, %(index)s)
        ) AND NOT EXISTS (SELECT FROM unembedded u WHERE (u.version_id, u.embedder_id) = (v.id, %(index)s))
        ORDER BY v.document_id, p.hash, p.id
    ) missing
) numbered GROUP BY version_id, part
HAVING EXISTS (SELECT FROM versions WHERE id = version_id FOR KEY SHARE) ORDER BY version_id, part
"""

# A lock of the row itself would hold up the removal of its document. Either kind goes with a killed process.
_CLAIM = """
SELECT id FROM (SELECT id FROM unembedded WHERE embedder_id = %(index)s AND {} ORDER BY id LIMIT 10000) next
WHERE pg_try_advisory_xact_lock(hashtextextended('unembedded:' || id, 0)) LIMIT %(limit)s
"""
_CLAIM_ANY = _CLAIM.format("coalesce(retry_at <= now(), true)")
_CLAIM_AMONG = _CLAIM.format("id = ANY (%(among)s::bigint[])")

_PASSAGES = f"""
SELECT u.id AS part, p.hash, p.headings, p.text, v.title, u.contexts[at.n] AS context,
    (SELECT metadata FROM contents WHERE version_id = v.id AND p.position = 0 AND u.contexts IS NULL)
FROM unembedded u CROSS JOIN unnest(u.positions) WITH ORDINALITY at (position, n)
JOIN versions v ON v.id = u.version_id JOIN passages p ON (p.version_id, p.position) = (v.id, at.position)
WHERE u.id = ANY (%(parts)s::bigint[]) AND {_LACKS_VECTOR}
"""

_DOCUMENT = """
SELECT id FROM documents
WHERE id = (SELECT document_id FROM unembedded u JOIN versions v ON v.id = u.version_id WHERE u.id = %s) FOR SHARE
"""


@dataclass(frozen=True)
class Part:
    id: int
    passages: list[dict[str, Any]]
    """Those that still lack a vector."""


async def add_parts(connection: Connection, index: VectorIndex, version: int, chunks: Mapping[int, Chunk]) -> None:
    """`chunks` are by their position in the version."""
    positions = list(chunks)
    parts = [positions[start : start + PART_PASSAGES] for start in range(0, len(positions), PART_PASSAGES)]
    await connection.cursor().executemany(
        "INSERT INTO unembedded (embedder_id, version_id, positions, contexts) VALUES (%s, %s, %s, %s)",
        ((index.id, version, part, [chunks[position].context for position in part]) for part in parts),
    )


async def add_missing_parts(connection: Connection, index: VectorIndex) -> None:
    """Queue whatever lacks this embedder's vectors and is not queued yet. It reads every passage."""
    await connection.execute(_ADD_MISSING, {"index": index.id, "size": PART_PASSAGES})


async def claim_parts(connection: Connection, index: VectorIndex, limit: int, among: list[int] | None) -> list[Part]:
    """The oldest that nobody else has in hand. They are the caller's until its transaction ends."""
    given = {"index": index.id, "limit": limit, "among": among}
    claimed = await fetch_all(connection, _CLAIM_ANY if among is None else _CLAIM_AMONG, given)
    parts = {row["id"]: Part(row["id"], []) for row in claimed}
    if parts:
        for row in await fetch_all(connection, _PASSAGES, {"index": index.id, "parts": list(parts)}):
            parts[row["part"]].passages.append(row)
    return list(parts.values())


async def embed_part(embedder: Embedder, part: Part) -> dict[bytes, Vector]:
    vectors = await asyncio.gather(*(_embed(embedder, passage) for passage in part.passages))
    return {passage["hash"]: vector for passage, vector in zip(part.passages, vectors, strict=True)}


async def finish_part(db: Database, index: VectorIndex, part: Part, vectors: dict[bytes, Vector]) -> None:
    """Writes nothing if its document or its embedder has been removed meanwhile."""
    async with db.transaction(long=True) as connection:
        # In the order in which storing a version takes them.
        await connection.execute("SELECT FROM embedders WHERE id = %s FOR KEY SHARE", [index.id])
        document = await fetch_one(connection, _DOCUMENT, [part.id])
        if document and await fetch_one(connection, "DELETE FROM unembedded WHERE id = %s RETURNING id", [part.id]):
            await write_vectors(connection, index, document["id"], vectors)


async def put_off(db: Database, part: Part) -> None:
    await db.execute("UPDATE unembedded SET retry_at = now() + interval '5 minutes' WHERE id = %s", [part.id])


async def write_vectors(
    connection: Connection, index: VectorIndex, document: UUID, vectors: dict[bytes, Vector]
) -> None:
    """Sorted, so that two versions which share passages cannot deadlock."""
    await connection.cursor().executemany(
        "INSERT INTO vectors VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
        ((document, key, index.id, HalfVector(vectors[key])) for key in sorted(vectors)),
    )


async def _embed(embedder: Embedder, passage: dict[str, Any]) -> Vector:
    text = without_targets(passage["text"])
    if passage["context"] is not None:
        [vector] = await embedder.embed_passages([f"{passage['context']}\n{text}"])
        return vector
    # It may be too long for this embedder's window. It is then embedded in pieces, so that none of it is cut off.
    content = Content(passage["title"], (Section(tuple(passage["headings"]), text),), passage["metadata"] or {})
    chunks = await asyncio.to_thread(split, content, embedder.load, len(text) + len(passage["title"]) + 1000)
    return unit(np.sum(await embedder.embed_passages([chunk.embedded for chunk in chunks]), axis=0))
