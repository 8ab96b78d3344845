"""Moves the index to another embedder. Each batch is committed, so a new run goes on where the last one stopped."""

import asyncio
from collections import defaultdict
from typing import Any
from uuid import UUID

import numpy as np

from ingestion.content import Content, Section
from ingestion.index import OnEmbedded, write_vectors
from ingestion.split import split
from rag_engine.audience import Viewer
from rag_engine.knowledge.vector_index import VectorIndex, add_index, serve
from rag_engine.knowledge.verified_index import index_verified
from rag_engine.language.inline_links import without_targets
from rag_engine.models.encoders import Embedder, load_embedder, unit
from rag_engine.models.runtime import Vector
from rag_engine.store.database import Database, fetch_all, fetch_one

_BATCH = 64

_MISSING = """
FROM passages p JOIN versions v ON v.id = p.version_id
WHERE NOT EXISTS (SELECT FROM vectors e WHERE (e.document_id, e.hash, e.embedder_id) = (v.document_id, p.hash, %s))
"""


async def reindex(db: Database, model: str, on_embedded: OnEmbedded | None = None) -> int:
    """Returns how many passages it embedded. For the embedder that serves already, it rebuilds the HNSW index."""
    embedder = await asyncio.to_thread(load_embedder, model)
    async with db.transaction(long=True) as connection:
        index = await add_index(connection, embedder)
    if await db.one("SELECT 1 FROM embedders WHERE id = %s AND serving", [index.id]):
        await db.maintain("REINDEX INDEX CONCURRENTLY {}", index.name)
    await index_verified(db, index, Viewer.everything())
    done = 0
    # Documents may arrive meanwhile, so go round until none is missing at the moment of the switch.
    while True:
        done = await _fill(db, index, done, on_embedded)
        async with db.transaction(long=True) as connection:
            await connection.execute("LOCK embedders IN EXCLUSIVE MODE")  # Waits for ingests that are committing.
            if not await fetch_one(connection, f"SELECT 1 {_MISSING} LIMIT 1", [index.id]):
                await serve(connection, index)
                break
    for row in await db.all("SELECT id FROM embedders WHERE NOT serving"):
        await db.maintain("DROP INDEX CONCURRENTLY IF EXISTS {}", VectorIndex(row["id"], embedder).name)
        async with db.transaction(long=True) as connection:  # Its vectors go with it.
            await connection.execute("DELETE FROM embedders WHERE id = %s AND NOT serving", [row["id"]])
    return done


async def _fill(db: Database, index: VectorIndex, done: int, on_embedded: OnEmbedded | None) -> int:
    [left] = await db.all(f"SELECT count(DISTINCT (v.document_id, p.hash)) {_MISSING}", [index.id])
    total = done + left["count"]
    last_id = 0
    metadata = "(SELECT metadata FROM contents WHERE version_id = v.id AND p.position = 0)"  # For its keywords.
    columns = f"p.id, p.hash, p.headings, p.text, v.title, v.document_id, {metadata}"
    while rows := await db.all(
        f"SELECT {columns} {_MISSING} AND p.id > %s ORDER BY p.id LIMIT %s", [index.id, last_id, _BATCH]
    ):
        distinct = {(row["document_id"], row["hash"]): row for row in rows}
        vectors = await asyncio.gather(*(_embed(index.embedder, row) for row in distinct.values()))
        by_document: defaultdict[UUID, dict[bytes, Vector]] = defaultdict(dict)
        for (document, passage_hash), vector in zip(distinct, vectors, strict=True):
            by_document[document][passage_hash] = vector
        async with db.transaction() as connection:
            # Some may have been removed meanwhile.
            remaining = await fetch_all(
                connection, "SELECT id FROM documents WHERE id = ANY (%s) FOR KEY SHARE", [list(by_document)]
            )
            for row in remaining:
                await write_vectors(connection, index, row["id"], by_document[row["id"]])
        done += len(distinct)
        last_id = rows[-1]["id"]
        if on_embedded:
            on_embedded(done, total)
    return done


async def _embed(embedder: Embedder, row: dict[str, Any]) -> Vector:
    """A passage too long for the new embedder's window is embedded in parts and averaged, so none of it is cut off."""
    content = Content(
        row["title"], (Section(tuple(row["headings"]), without_targets(row["text"])),), row["metadata"] or {}
    )
    chunks = split(content, embedder.load, size=len(row["text"]) + len(row["title"]) + 1000)
    return unit(np.sum(await embedder.embed_passages([chunk.embedded for chunk in chunks]), axis=0))
