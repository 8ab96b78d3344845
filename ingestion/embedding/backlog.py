"""Works off what lacks vectors, a batch at a time: as a worker's job, or for whoever waits for some documents.

A job names no passages. It takes the next batch, and first queues another job for the next free worker. So one job
waits however much there is to do, a command can do it all without a worker, and nothing runs once the work is done.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from uuid import UUID, uuid4

from ingestion.embedding.parts import Part, claim_parts, embed_part, finish_part, put_off
from rag_engine.errors import VouchError
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.models.encoders import load_embedder
from rag_engine.models.runtime import RunFailed
from rag_engine.store.database import Connection, Database, fetch_one
from rag_engine.store.jobs import Jobs, RetryLater

log = logging.getLogger(__name__)
OnEmbedded = Callable[[int, int], None]
"""Told how many of how many passages are embedded."""
QUEUE = "embedding"
AT_ONCE = 64
"""So many passages of a command, an upload or a sync are embedded before they are stored, which is the quicker way."""
_BATCH_PARTS = 6
_WINDOW = 1000  # How many parts someone who waits looks at in one go.
_WAIT_SECONDS, _RETRY_SECONDS = 0.2, 5

_EMBEDDERS = """
SELECT id, name FROM embedders e WHERE (SELECT min(id) FROM unembedded WHERE embedder_id = e.id) IS NOT NULL
ORDER BY serving DESC
"""
_OF_DOCUMENTS = """
SELECT u.id, cardinality(u.positions) AS passages FROM unembedded u JOIN versions v ON v.id = u.version_id
WHERE u.embedder_id = %s AND v.document_id = ANY (%s::uuid[]) ORDER BY u.id
"""
_OF_ALL = "SELECT id, cardinality(positions) AS passages FROM unembedded WHERE embedder_id = %s ORDER BY id"
_WAITING_JOB = "SELECT 1 FROM procrastinate_jobs WHERE queue_name = %s AND status = 'todo'"
_DUE_JOB = f"{_WAITING_JOB} AND coalesce(scheduled_at <= now(), true)"
_NOTE_PACE = """
WITH expired AS (
    DELETE FROM embedded_batches WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM embedded_batches WHERE began_at < now() - interval '2 minutes' FOR UPDATE SKIP LOCKED
    ))
)
INSERT INTO embedded_batches VALUES (now(), %s)
"""


class Backlog:
    def __init__(self, db: Database, jobs: Jobs) -> None:
        self._db, self._jobs = db, jobs
        self._turn = asyncio.Lock()  # One batch keeps all of a process's cores busy.

    async def call_workers(self, connection: Connection) -> None:
        """Make sure that a job waits. Call it at the end of a transaction that adds to the backlog."""
        # A job that finds nothing to do takes this lock before it ends, and so sees what the caller commits.
        await connection.execute("SELECT pg_advisory_xact_lock_shared(hashtextextended('embedding', 0))")
        if not await fetch_one(connection, _DUE_JOB, [QUEUE]):
            await self._jobs.enqueue(connection, QUEUE, "", uuid4().hex)

    async def take_batch(self) -> None:
        """The job. The index that serves comes before one that a reindex is filling."""
        for row in await self._db.all(_EMBEDDERS):
            try:
                index = VectorIndex(row["id"], await asyncio.to_thread(load_embedder, row["name"]))
                if await self._embed_batch(index):
                    return
            except VouchError as error:
                log.warning("Some passages have to wait for their vectors. %s", error)
        async with self._db.transaction() as connection:
            await connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('embedding', 0))")
            is_done = not await fetch_one(connection, _EMBEDDERS)
            if is_done or await fetch_one(connection, _WAITING_JOB, [QUEUE]):
                return
        raise RetryLater("whoever has the remaining passages in hand may be killed", _RETRY_SECONDS)

    async def wait_for(
        self, index: VectorIndex, documents: Sequence[UUID] | None, on_embedded: OnEmbedded | None = None
    ) -> int:
        """Embed these documents, or all, along with any workers. Returns how many passages were waiting."""
        if documents is None:
            rows = await self._db.all(_OF_ALL, [index.id])
        else:
            rows = await self._db.all(_OF_DOCUMENTS, [index.id, list(documents)])
        left = {row["id"]: row["passages"] for row in rows}
        done, total = 0, sum(left.values())
        while window := list(islice(left, _WINDOW)):
            found = await self._embed_batch(index, window)
            rows = await self._db.all("SELECT id FROM unembedded WHERE id = ANY (%s::bigint[])", [window])
            finished = set(window) - {row["id"] for row in rows}
            done += sum(left.pop(part) for part in finished)
            if on_embedded:
                on_embedded(done, total)
            if not found and not finished:
                await asyncio.sleep(_WAIT_SECONDS)
        return total

    async def _embed_batch(self, index: VectorIndex, among: list[int] | None = None) -> bool:
        """False if there was nothing to take."""
        async with self._turn, self._db.transaction(long=True) as claim:
            if not (parts := await claim_parts(claim, index, _BATCH_PARTS, among)):
                return False
            if among is None:
                async with self._db.transaction() as connection:
                    await self.call_workers(connection)
            await self._embed_parts(index, parts)
            await claim.execute(_NOTE_PACE, [sum(len(part.passages) for part in parts)])
        return True

    async def _embed_parts(self, index: VectorIndex, parts: list[Part]) -> None:
        """The database writes each part while the model goes on with the next."""
        embeddings = [asyncio.create_task(embed_part(index.embedder, part)) for part in parts]
        try:
            for part, embedding in zip(parts, embeddings, strict=True):
                try:
                    await finish_part(self._db, index, part, await embedding)
                except RunFailed:
                    await put_off(self._db, part)
                    raise
        finally:
            for embedding in embeddings:
                embedding.cancel()
            await asyncio.gather(*embeddings, return_exceptions=True)


@dataclass
class Deferral:
    """Decides, for the documents of one command, upload or sync, which are embedded behind their text."""

    backlog: Backlog
    allowance: int

    def defers(self, passages: int) -> bool:
        if passages > self.allowance:
            return True
        self.allowance -= passages
        return False
