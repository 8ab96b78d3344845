"""One connection that migrates nothing, for work that must see the database as it is."""

import asyncio
from typing import Any

import psycopg

from rag_engine.errors import VouchError
from rag_engine.settings import EngineSettings
from rag_engine.store import cluster
from rag_engine.store.database import checked_url

SCHEMA = "vouch"
Direct = psycopg.AsyncConnection[Any]


async def connect(settings: EngineSettings) -> Direct:
    if url := settings.database_url:
        address, cure = checked_url(url.get_secret_value()), "Check VOUCH_DATABASE_URL"
    else:
        address, cure = await asyncio.to_thread(cluster.start, settings.home), "Run `vouch db stop` and try again"
    try:
        return await psycopg.AsyncConnection.connect(
            address, autocommit=True, connect_timeout=10, client_encoding="utf8", prepare_threshold=None
        )
    except (psycopg.OperationalError, psycopg.ProgrammingError, UnicodeError) as error:
        raise VouchError(f"Postgres could not be reached ({' '.join(str(error).split())}). {cure}.") from error
