"""Where the database is, and one connection that migrates nothing, for work that must see it as it is."""

import asyncio
import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from rag_engine.errors import VouchError
from rag_engine.settings import EngineSettings
from rag_engine.store import cluster

SCHEMA = "vouch"
OPTIONS: dict[str, Any] = {"connect_timeout": 10, "client_encoding": "utf8", "prepare_threshold": None}
Direct = psycopg.AsyncConnection[Any]
_MALFORMED = (
    "VOUCH_DATABASE_URL is malformed. Use postgresql://USER:PASSWORD@HOST/DATABASE, "
    "and in the password write @ as %40, / as %2F and % as %25."
)
_STRAY_AT = re.compile(r"\w+://(?:[^/]*@[^/?]*@|[^/]*/[^?]*@)")


async def connect(settings: EngineSettings) -> Direct:
    try:
        return await psycopg.AsyncConnection.connect(await address(settings), autocommit=True, **OPTIONS)
    except (psycopg.ProgrammingError, UnicodeError):
        raise VouchError(_MALFORMED) from None
    except psycopg.OperationalError as error:
        cause = " ".join(str(error).split())
        cure = "Check VOUCH_DATABASE_URL" if settings.database_url else "Run `vouch db stop` and try again"
        raise VouchError(f"Postgres could not be reached ({cause}). {cure}.") from error


async def address(settings: EngineSettings) -> str:
    """Starts the local cluster, if that is the database and it is not running."""
    if settings.database_url:
        return checked_url(settings.database_url.get_secret_value())
    return await asyncio.to_thread(cluster.start, settings.home)


def checked_url(url: str) -> str:
    """Refuse a URL whose password would be taken for a host, port or database, and be quoted in the driver's error."""
    try:
        port = str(conninfo_to_dict(url).get("port", ""))
    except (psycopg.ProgrammingError, UnicodeError):
        raise VouchError(_MALFORMED) from None
    if _STRAY_AT.match(url) or not re.fullmatch(r"\d{0,5}(?:,\d{0,5})*", port):
        raise VouchError(_MALFORMED)
    return url
