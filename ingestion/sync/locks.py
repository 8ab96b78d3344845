"""Lets one process at a time do a long piece of work on a source."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from psycopg import sql

from rag_engine.store.database import Database, fetch_all


def is_locked_sql(name: str) -> str:
    """A condition that some process has the lock. `name` is an SQL expression."""
    return f"""hashtextextended({name}, 0) IN (
        SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1
    )"""


@asynccontextmanager
async def try_lock(db: Database, name: str) -> AsyncIterator[bool]:
    """Whether nobody else has the lock. It goes with the transaction, so a kill frees it at once."""
    query = sql.SQL("SELECT pg_try_advisory_xact_lock(hashtextextended({}, 0)) AS locked").format(name)
    async with db.transaction(long=True) as connection:
        # Sent with a parameter, the statement would keep its snapshot, and hold up vacuum and reindexing meanwhile.
        [row] = await fetch_all(connection, query)
        yield row["locked"]


@asynccontextmanager
async def lock(db: Database, name: str) -> AsyncIterator[None]:
    """It holds no connection while it waits."""
    while True:
        async with try_lock(db, name) as locked:
            if locked:
                yield
                return
        await asyncio.sleep(0.5)
