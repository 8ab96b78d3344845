"""Where the database is, and one connection that migrates nothing, for work that must see it as it is."""

import asyncio
import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from rag_engine.errors import VouchError
from rag_engine.settings import DatabaseSettings
from rag_engine.store import cluster
from rag_engine.store.time_limits import MAKE_ROOM, NETWORK, NoConnection, TimedConnection

SCHEMA = "vouch"
# Nothing is prepared unasked, because behind a pooler the next transaction may run in another session.
OPTIONS: dict[str, Any] = {"autocommit": True, "client_encoding": "utf8", "prepare_threshold": None}
Direct = psycopg.AsyncConnection[Any]
_MALFORMED = (
    "VOUCH_DATABASE_URL is malformed. Use postgresql://USER:PASSWORD@HOST/DATABASE, "
    "and in the password write @ as %40, / as %2F and % as %25."
)
_FULL = re.compile(r"too many (clients|connections)|connection slots|max.?client", re.IGNORECASE)
_STRAY_AT = re.compile(r"\w+://(?:[^/]*@[^/?]*@|[^/]*/[^?]*@)")


async def connect(settings: DatabaseSettings) -> TimedConnection[Any]:
    try:
        connection = await TimedConnection.connect(await address(settings), **OPTIONS)
        await wait_until_served(connection)
    except (psycopg.ProgrammingError, UnicodeError):
        raise VouchError(_MALFORMED) from None
    except NoConnection as error:
        raise VouchError(f"{error}.") from None
    except psycopg.OperationalError as error:
        cause = " ".join(str(error).split())
        if _FULL.search(cause):  # A refused connection has no error code.
            raise VouchError(f"Postgres or its pooler is full ({cause}). Try again, {MAKE_ROOM}.") from error
        cure = "Check VOUCH_DATABASE_URL" if settings.url else "Run `vouch db stop` and try again"
        raise VouchError(f"Postgres could not be reached ({cause}). {cure}.") from error
    return connection


async def wait_until_served(connection: Direct) -> None:
    """A pooler accepts more clients than it has connections for."""
    try:
        await connection.execute("SELECT 1")
    except BaseException:
        await connection.close()
        raise


async def address(settings: DatabaseSettings) -> str:
    """Starts the local cluster, if that is the database and it is not running."""
    if settings.url:
        url = checked_url(settings.url.get_secret_value())
    else:
        url = await asyncio.to_thread(cluster.start, settings.home)
    given = conninfo_to_dict(url)
    return make_conninfo(url, **{name: value for name, value in NETWORK.items() if name not in given})


def checked_url(url: str) -> str:
    """Refuse a URL whose password would be taken for a host, port or database, and be quoted in the driver's error."""
    try:
        port = str(conninfo_to_dict(url).get("port", ""))
    except (psycopg.ProgrammingError, UnicodeError):
        raise VouchError(_MALFORMED) from None
    if _STRAY_AT.match(url) or not re.fullmatch(r"\d{0,5}(?:,\d{0,5})*", port):
        raise VouchError(_MALFORMED)
    return url
