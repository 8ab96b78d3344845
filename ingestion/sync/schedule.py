"""Queues the sources that are due."""

from rag_engine.store.database import Database, fetch_all
from rag_engine.store.jobs import Jobs

QUEUE = "sources"
SCHEDULED = "scheduled:"
"""Starts the key of a scheduled job. The source's id follows."""


async def queue_due(db: Database, jobs: Jobs) -> None:
    """Every worker process runs this. A job that is queued twice is harmless: the second finds nothing due."""
    async with db.transaction() as connection:
        due = "SELECT id::text FROM sources WHERE due_at <= now() ORDER BY due_at FOR NO KEY UPDATE SKIP LOCKED"
        for row in await fetch_all(connection, due):
            if not await jobs.is_queued(connection, QUEUE, row["id"]):
                await jobs.enqueue(connection, QUEUE, SCHEDULED + row["id"], row["id"])
