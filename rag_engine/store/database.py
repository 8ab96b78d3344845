"""The connection pool, on the company's Postgres or the local cluster."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

import psycopg
from psycopg import sql
from psycopg.abc import QueryNoTemplate
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from rag_engine.errors import VouchError
from rag_engine.settings import EngineSettings
from rag_engine.store import cluster, migrate

Connection = psycopg.AsyncConnection[DictRow]
Parameters = Sequence[Any] | Mapping[str, Any] | None
_POOL_SIZE = 12
_WAIT_SECONDS = 15
_MALFORMED = (
    "VOUCH_DATABASE_URL is malformed. Use postgresql://USER:PASSWORD@HOST/DATABASE, "
    "and in the password write @ as %40, / as %2F and % as %25."
)
_STRAY_AT = re.compile(r"\w+://(?:[^/]*@[^/?]*@|[^/]*/[^?]*@)")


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


def checked_url(url: str) -> str:
    """Refuse a URL whose password would be taken for a host, port or database, and be quoted in the driver's error."""
    try:
        port = str(conninfo_to_dict(url).get("port", ""))
    except (psycopg.ProgrammingError, UnicodeError):
        raise VouchError(_MALFORMED) from None
    if _STRAY_AT.match(url) or not re.fullmatch(r"\d{0,5}(?:,\d{0,5})*", port):
        raise VouchError(_MALFORMED)
    return url


@asynccontextmanager
async def open_database(
    settings: EngineSettings, schema: str = "vouch", size: int = _POOL_SIZE
) -> AsyncIterator[Database]:
    """Connect and bring the schema up to date."""

    async def address() -> str:
        if settings.database_url:
            return checked_url(settings.database_url.get_secret_value())
        # Asked for every new connection, so a local cluster that has died is started again.
        return await asyncio.to_thread(cluster.start, settings.home)

    options: dict[str, Any] = {"connect_timeout": 10, "client_encoding": "utf8", "prepare_threshold": None}
    try:
        first = await psycopg.AsyncConnection.connect(await address(), autocommit=True, **options)
    except (psycopg.ProgrammingError, UnicodeError):
        raise VouchError(_MALFORMED) from None
    except psycopg.OperationalError as error:
        cause = " ".join(str(error).split())
        cure = "Check VOUCH_DATABASE_URL" if settings.database_url else "Run `vouch db stop` and try again"
        raise VouchError(f"Postgres could not be reached ({cause}). {cure}.") from error
    async with first:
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
        address,
        kwargs=options,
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
