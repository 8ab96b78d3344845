"""Queues the sources that are due for a sync, or for a refresh of their permissions."""

from uuid import UUID

from rag_engine.store.database import Connection, Database, fetch_all
from rag_engine.store.jobs import Jobs

QUEUE = "sources"
PERMISSIONS_QUEUE = "permissions"
SCHEDULED = "scheduled:"
"""Starts the key of a scheduled job. The source's id follows."""

_DUE = {
    QUEUE: "SELECT id::text FROM sources",
    PERMISSIONS_QUEUE: "SELECT source_id::text AS id FROM listings",
}


async def queue_due(db: Database, jobs: Jobs) -> None:
    """Every worker process runs this. A job that is queued twice is harmless: the second finds nothing due."""
    async with db.transaction() as connection:
        for queue, select in _DUE.items():
            due = f"{select} WHERE due_at <= now() ORDER BY due_at FOR NO KEY UPDATE SKIP LOCKED"
            for row in await fetch_all(connection, due):
                if not await jobs.is_queued(connection, queue, row["id"]):
                    await jobs.enqueue(connection, queue, SCHEDULED + row["id"], row["id"])


async def sync_soon(connection: Connection, jobs: Jobs, source: UUID) -> None:
    """Have a worker sync it as soon as one is free."""
    await connection.execute("UPDATE sources SET due_at = now() WHERE id = %s", [source])
    if not await jobs.is_queued(connection, QUEUE, str(source)):
        await jobs.enqueue(connection, QUEUE, f"{SCHEDULED}{source}", str(source))
