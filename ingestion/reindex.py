"""Moves the index to another embedder, through the backlog. A new run goes on where the last one stopped."""

import asyncio

from ingestion.embedding.backlog import Backlog, OnEmbedded
from ingestion.embedding.parts import add_missing_parts
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge.vector_index import HNSW_OPTIONS, VectorIndex, add_index, serve
from rag_engine.knowledge.verified_index import index_verified
from rag_engine.models.encoders import load_embedder
from rag_engine.store.database import Connection, Database, fetch_one
from rag_engine.store.jobs import Jobs, RetryLater

QUEUE = "reindex"
_RETRY_SECONDS = 5
_UNFINISHED = "SELECT 1 FROM unembedded WHERE embedder_id = %s LIMIT 1"


async def reindex(db: Database, backlog: Backlog, model: str, on_embedded: OnEmbedded | None = None) -> int:
    """Returns how many passages were embedded. For the embedder that serves already, it rebuilds the HNSW index."""
    index = await _begin(db, backlog, model)
    embedded = await backlog.wait_for(index, None, on_embedded)
    while not await _switch(db, backlog, index):
        embedded += await backlog.wait_for(index, None, on_embedded)
    return embedded


async def leave_reindex_to_workers(db: Database, backlog: Backlog, jobs: Jobs, model: str) -> None:
    index = await _begin(db, backlog, model)
    async with db.transaction() as connection:
        await jobs.enqueue(connection, QUEUE, str(index.id), str(index.id))


async def switch_when_embedded(db: Database, backlog: Backlog, embedder_id: int) -> None:
    """The job that ends a reindex for which nobody waits."""
    if not (row := await db.one("SELECT name FROM embedders WHERE id = %s", [embedder_id])):
        return  # Another reindex has finished first.
    if not await db.one(_UNFINISHED, [embedder_id]):
        index = VectorIndex(embedder_id, await asyncio.to_thread(load_embedder, row["name"]))
        if await _switch(db, backlog, index):
            return
    raise RetryLater("passages still lack their new vectors", _RETRY_SECONDS)


async def _begin(db: Database, backlog: Backlog, model: str) -> VectorIndex:
    embedder = await asyncio.to_thread(load_embedder, model)
    async with db.transaction(long=True) as connection:
        index = await add_index(connection, embedder)
    if await db.one("SELECT 1 FROM embedders WHERE id = %s AND serving", [index.id]):
        await db.maintain(f"ALTER INDEX {{}} SET {HNSW_OPTIONS}", index.name)  # An earlier release's is sparser.
        await db.maintain("REINDEX INDEX CONCURRENTLY {}", index.name)
    await index_verified(db, index, Viewer.everything())
    async with db.transaction(long=True) as connection:
        await _queue_missing(connection, backlog, index)
    return index


async def _switch(db: Database, backlog: Backlog, index: VectorIndex) -> bool:
    """False if documents have arrived meanwhile. Those are queued."""
    async with db.transaction(long=True) as connection:
        await connection.execute("LOCK embedders IN EXCLUSIVE MODE")  # Waits for ingests that are committing.
        if await _queue_missing(connection, backlog, index):
            return False
        await serve(connection, index)
    for row in await db.all("SELECT id FROM embedders WHERE NOT serving"):
        await db.maintain("DROP INDEX CONCURRENTLY IF EXISTS {}", VectorIndex(row["id"], index.embedder).name)
        async with db.transaction(long=True) as connection:  # Its vectors go with it.
            await connection.execute("DELETE FROM embedders WHERE id = %s AND NOT serving", [row["id"]])
    return True


async def _queue_missing(connection: Connection, backlog: Backlog, index: VectorIndex) -> bool:
    """Whether anything is left to embed."""
    if not await fetch_one(connection, "SELECT 1 FROM embedders WHERE id = %s FOR KEY SHARE", [index.id]):
        raise VouchError(f"Another reindex has finished meanwhile. To move to {index.embedder.name}, run this again.")
    await add_missing_parts(connection, index)
    if not await fetch_one(connection, _UNFINISHED, [index.id]):
        return False
    await backlog.call_workers(connection)
    return True
