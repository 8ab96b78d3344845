"""The connection pool, on the company's Postgres or the local cluster.

Nothing is kept in a session, so that a pooler may run each transaction in another one. A connection leaves the pool
with a transaction begun and Vouch's settings made for that transaction alone, and is committed on its return.
"""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import psycopg
from pgvector.psycopg.halfvec import register_halfvec_info
from psycopg import sql
from psycopg.abc import QueryNoTemplate
from psycopg.rows import DictRow, dict_row
from psycopg.types import TypeInfo
from psycopg_pool import AsyncConnectionPool, PoolTimeout

from rag_engine.settings import DatabaseSettings
from rag_engine.store import direct, migrate, time_limits

Parameters = Sequence[Any] | Mapping[str, Any] | None
_KEPT_OPEN = 5
_UNUSED_SECONDS = 5  # Each time that this passes with a connection to spare, one is closed.
_BEGIN = """
BEGIN; SET LOCAL search_path = {}; SET LOCAL jit = off;
SET LOCAL statement_timeout = {}; SET LOCAL idle_in_transaction_session_timeout = '5min'
"""
_SEARCHING = """
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL hnsw.iterative_scan = relaxed_order;
"""
_ONE_PLAN = "SET LOCAL plan_cache_mode = force_generic_plan"


class Connection(time_limits.TimedConnection[DictRow]):
    after_commit: list[Callable[[], None]]


class _Pool(AsyncConnectionPool[Connection]):
    async def getconn(self, timeout: float | None = None) -> Connection:  # noqa: ASYNC109
        """Python 3.11 drops a cancel that comes together with the awaited connection, and the task would run on."""
        task = asyncio.current_task()
        cancels = task.cancelling() if task else 0
        try:
            connection = await super().getconn(timeout)
        except PoolTimeout:
            raise time_limits.NoConnection from None
        if task and task.cancelling() > cancels:
            await self.putconn(connection)
            raise asyncio.CancelledError
        return connection


class Database:
    def __init__(self, pool: AsyncConnectionPool[Connection], settings: DatabaseSettings, schema: str) -> None:
        self.pool = pool
        self._settings = settings
        self._schema = schema

    async def keep_open(self, count: int = _KEPT_OPEN) -> None:
        """All that a quiet server needs. Starting a connection costs the database as much as many queries."""
        await self.pool.resize(min(count, self.pool.max_size), self.pool.max_size)

    @asynccontextmanager
    async def transaction(self, *, long: bool = False) -> AsyncIterator[Connection]:
        """A `long` one has no time limits."""
        async with self.pool.connection() as connection:
            after_commit = connection.after_commit
            if long:
                await time_limits.allow_long_work(connection)
            yield connection
        for call in after_commit:
            call()

    @asynccontextmanager
    async def searching(self) -> AsyncIterator[Connection]:
        """One snapshot, for `fetch_planned`. So a document that is being replaced is seen whole, in one version."""
        async with self.pool.connection() as connection:
            await connection.execute(_SEARCHING + (_ONE_PLAN if connection.prepare_threshold else ""))
            yield connection

    async def maintain(self, command: str, name: str) -> None:
        """For commands such as REINDEX CONCURRENTLY, which refuse a transaction and take as long as they take."""
        async with await direct.connect(self._settings) as connection:
            connection.always_waits = True
            await connection.execute(sql.SQL(command).format(sql.Identifier(self._schema, name)))

    async def all(self, query: QueryNoTemplate, parameters: Parameters = None) -> list[DictRow]:
        async with self.pool.connection() as connection:
            return await fetch_all(connection, query, parameters)

    async def one(self, query: QueryNoTemplate, parameters: Parameters = None) -> DictRow | None:
        async with self.pool.connection() as connection:
            return await fetch_one(connection, query, parameters)

    async def execute(self, query: QueryNoTemplate, parameters: Parameters = None) -> None:
        async with self.pool.connection() as connection:
            await connection.execute(query, parameters)


async def fetch_all(connection: Connection, query: QueryNoTemplate, parameters: Parameters = None) -> list[DictRow]:
    return await (await connection.execute(query, parameters)).fetchall()


async def fetch_planned(connection: Connection, query: QueryNoTemplate, parameters: Parameters) -> list[DictRow]:
    """For the long queries of every search, which would take longer to plan than to run. The session keeps the plan."""
    return await (await connection.execute(query, parameters, prepare=True)).fetchall()


async def fetch_tailored(connection: Connection, query: QueryNoTemplate, parameters: Parameters) -> list[DictRow]:
    """For a search's query whose best plan depends on its values. The driver quotes them into the statement."""
    return await (await psycopg.AsyncClientCursor(connection).execute(query, parameters)).fetchall()


async def fetch_one(connection: Connection, query: QueryNoTemplate, parameters: Parameters = None) -> DictRow | None:
    return await (await connection.execute(query, parameters)).fetchone()


async def _configure(begin_statement: bytes, connection: Connection) -> None:
    """Teach a new connection pgvector's `halfvec`. The adapter lives in the client, so a pooler cannot lose it."""
    await direct.wait_until_served(connection)
    try:
        await connection.execute(begin_statement)  # Its search path finds pgvector, in whichever schema that is.
        # Not `register_vector_async`, which also looks up three types that Vouch does not use.
        if halfvec := await TypeInfo.fetch(connection, "halfvec"):
            register_halfvec_info(connection, halfvec)
        # A pooler names a process of its own. Behind one, the next transaction may run in another session.
        if await fetch_one(connection, "SELECT 1 WHERE pg_backend_pid() = %s::bigint", [connection.info.backend_pid]):
            connection.prepare_threshold = sys.maxsize  # Only on request.
        await connection.commit()
    except BaseException:
        await connection.close()
        raise


@asynccontextmanager
async def open_database(
    settings: DatabaseSettings, schema: str = direct.SCHEMA, size: int | None = None
) -> AsyncIterator[Database]:
    """Connect and bring the schema up to date. `size` is this pool's share of the connections, if there are two."""
    async with await direct.connect(settings) as first:
        search_path = await migrate.upgrade(first, schema)
    begin_statement = sql.SQL(_BEGIN).format(search_path, round(1000 * settings.timeout)).as_bytes()

    async def begin(connection: Connection) -> None:
        connection.query_seconds = settings.timeout
        connection.after_commit = []
        try:
            await connection.execute(begin_statement)
        except psycopg.OperationalError:
            # After a restart all of them are dead, and the pool would wait longer after finding each.
            await pool.drain()
            raise

    pool = _Pool(
        # Asked for every new connection, so a local cluster that has died is started again.
        partial(direct.address, settings),
        connection_class=Connection,
        kwargs=direct.OPTIONS | {"row_factory": dict_row},
        min_size=1,
        max_size=size or settings.connections,
        max_idle=_UNUSED_SECONDS,
        timeout=time_limits.WAIT_SECONDS,
        reconnect_timeout=5,
        configure=partial(_configure, begin_statement),
        check=begin,  # Also shows that the connection is alive, in the same round trip.
        open=False,
    )
    async with pool:
        yield Database(pool, settings, schema)
