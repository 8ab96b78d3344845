"""The connection pool, on the company's Postgres or the local cluster."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import psycopg
from psycopg import sql
from psycopg.abc import QueryNoTemplate
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from rag_engine.settings import EngineSettings
from rag_engine.store import direct, migrate

Connection = psycopg.AsyncConnection[DictRow]
Parameters = Sequence[Any] | Mapping[str, Any] | None
_POOL_SIZE = 12
_WAIT_SECONDS = 15


class _Pool(AsyncConnectionPool[Connection]):
    async def getconn(self, timeout: float | None = None) -> Connection:  # noqa: ASYNC109
        """Python 3.11 drops a cancel that comes together with the awaited connection, and the task would run on."""
        task = asyncio.current_task()
        cancels = task.cancelling() if task else 0
        connection = await super().getconn(timeout)
        if task and task.cancelling() > cancels:
            await self.putconn(connection)
            raise asyncio.CancelledError
        return connection


class Database:
    def __init__(self, pool: AsyncConnectionPool[Connection]) -> None:
        self.pool = pool

    async def keep_all_open(self) -> None:
        """Starting a connection costs the database as much as many queries, and a burst would start them all."""
        await self.pool.resize(self.pool.max_size, self.pool.max_size)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.pool.connection() as connection, connection.transaction():
            yield connection

    async def all(self, query: QueryNoTemplate, parameters: Parameters = None) -> list[DictRow]:
        async with self.pool.connection() as connection:
            return await fetch_all(connection, query, parameters)

    async def one(self, query: QueryNoTemplate, parameters: Parameters = None) -> DictRow | None:
        return next(iter(await self.all(query, parameters)), None)

    async def execute(self, query: QueryNoTemplate, parameters: Parameters = None) -> None:
        async with self.pool.connection() as connection:
            await connection.execute(query, parameters)


async def fetch_all(connection: Connection, query: QueryNoTemplate, parameters: Parameters = None) -> list[DictRow]:
    return await (await connection.execute(query, parameters)).fetchall()


async def fetch_one(connection: Connection, query: QueryNoTemplate, parameters: Parameters = None) -> DictRow | None:
    return await (await connection.execute(query, parameters)).fetchone()


@asynccontextmanager
async def open_database(
    settings: EngineSettings, schema: str = direct.SCHEMA, size: int = _POOL_SIZE
) -> AsyncIterator[Database]:
    """Connect and bring the schema up to date."""
    async with await direct.connect(settings) as first:
        search_path = await migrate.upgrade(first, schema)

    async def configure(connection: Connection) -> None:
        connection.row_factory = dict_row
        await connection.set_autocommit(True)
        await connection.execute(sql.SQL("SET search_path = {}; SET jit = off").format(search_path))

    async def check(connection: Connection) -> None:
        try:
            await connection.execute("")
        except psycopg.OperationalError:
            # After a restart all of them are dead, and the pool would wait longer after finding each.
            await pool.drain()
            raise

    pool = _Pool(
        # Asked for every new connection, so a local cluster that has died is started again.
        partial(direct.address, settings),
        kwargs=direct.OPTIONS,
        min_size=1,
        max_size=size,
        timeout=_WAIT_SECONDS,
        reconnect_timeout=5,
        configure=configure,
        check=check,
        open=False,
    )
    async with pool:
        yield Database(pool)
