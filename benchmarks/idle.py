"""Counts the database transactions of a `vouch serve` that nobody uses."""

import asyncio
import json
import time
from typing import Annotated

import psycopg
import typer
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from benchmarks.chat_rig import serving
from benchmarks.harness import temporary_home
from bot.settings import Settings
from rag_engine.store import cluster

TARGET = 2
_SETTLE_SECONDS = 20  # Postgres can take ten seconds to count what the start did.
_TRANSACTIONS = "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = %s"


async def idle_run(settings: Settings, seconds: float) -> dict[str, float]:
    url = await asyncio.to_thread(cluster.start, home := settings.database.home)

    async def transactions() -> int:
        """Asked in another database, so that asking does not count."""
        async with await psycopg.AsyncConnection.connect(make_conninfo(url, dbname="template1")) as connection:
            [(count,)] = await (await connection.execute(_TRANSACTIONS, [conninfo_to_dict(url)["dbname"]])).fetchall()
        return count

    async with serving({"VOUCH_HOME": str(home), "VOUCH_DATABASE_URL": url}, home, 1):
        await asyncio.sleep(_SETTLE_SECONDS)
        before, started = await transactions(), time.monotonic()
        await asyncio.sleep(seconds)
        count = await transactions() - before
        rate = count / (time.monotonic() - started)
    return {"seconds": seconds, "transactions": count, "per_second": round(rate, 2), "met": rate < TARGET}


def main(seconds: Annotated[float, typer.Option(min=1)] = 30) -> None:
    with temporary_home(cached=False) as settings:
        print(json.dumps(asyncio.run(idle_run(settings, seconds)), indent=2))


if __name__ == "__main__":
    typer.run(main)
