"""How soon a new source is searchable by keyword, and how much faster two workers ingest it than one. Linux only.

Usage: python -m benchmarks.workers DATA
"""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from subprocess import DEVNULL
from typing import Annotated

import psutil
import typer

from benchmarks.processes import VOUCH, environment, processor_seconds
from benchmarks.speed.rig import Data, Rig, Sizes, open_rig
from bot.app import open_services
from bot.chat.features import FEATURES
from bot.chat.queue.worker import queues
from bot.services import Services
from bot.settings import load_settings
from ingestion.index import Placement
from ingestion.sync import records, schedule

_DATABASE = "ingested"
_STAGES = [None, "listing", "reading", "embedding", "checking", "synced"]
_STAGE = "SELECT CASE WHEN result IS NULL THEN progress ->> 'stage' ELSE 'synced' END AS stage FROM sources"
_OUTCOME = """
SELECT result ->> 'status' AS status, (SELECT count(*) FROM passages) AS passages, (
    SELECT count(*) FROM passages p JOIN versions v ON v.id = p.version_id
    WHERE NOT EXISTS (SELECT FROM vectors e WHERE (e.document_id, e.hash) = (v.document_id, p.hash))
) AS unembedded FROM sources
"""
_HEADER = """\
| Ingested by | Passages | Searchable by keyword | Embedded | Checked for conflicts | Postgres's share |
|---|---|---|---|---|---|"""


@dataclass(frozen=True)
class Run:
    """Times are in seconds from the start."""

    passages: int
    searchable: float
    embedded: float
    whole: float
    database_share: float

    def row(self, name: str) -> str:
        searchable = f"{self.searchable:.1f} s ({self.searchable / self.whole:.0%} of the whole)"
        embedded = f"{self.embedded:.1f} s ({self.passages / self.embedded:.0f} a second)"
        cells = (name, f"{self.passages:,}", searchable, embedded, f"{self.whole:.1f} s", f"{self.database_share:.0%}")
        return f"| {' | '.join(cells)} |"


@asynccontextmanager
async def _vouch(rig: Rig, *arguments: str, core: int | None = None) -> AsyncIterator[asyncio.subprocess.Process]:
    process = await asyncio.create_subprocess_exec(
        VOUCH,
        *arguments,
        env=environment(rig.settings(_DATABASE) | {"VOUCH_LOG_LEVEL": "WARNING"}),
        cwd=rig.folder,
        stdout=DEVNULL,
        preexec_fn=None if core is None else partial(os.sched_setaffinity, 0, {core}),
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


async def _watch(rig: Rig, services: Services, processes: list[asyncio.subprocess.Process]) -> Run:
    """Follows the one source until its sync has ended."""

    def used() -> list[float]:
        return [processor_seconds(rig.postgres_pid), sum(processor_seconds(one.pid) for one in processes)]

    started, before = time.perf_counter(), used()
    after, reached = before, {}
    while "synced" not in reached:
        await asyncio.sleep(0.25)
        has_ended = any(one.returncode is not None for one in processes)
        with suppress(psutil.NoSuchProcess):  # A command may end between two looks.
            after = used()
        row = await services.db.one(_STAGE)
        for stage in _STAGES[: _STAGES.index(row and row["stage"]) + 1]:
            reached.setdefault(stage, time.perf_counter() - started)
        if has_ended and "synced" not in reached:
            raise RuntimeError("Vouch ended before the source was synced.")
    [outcome] = await services.db.all(_OUTCOME)
    if outcome["status"] != "synced" or outcome["unembedded"]:
        raise RuntimeError(f"The source was not ingested whole: {outcome}")
    database, vouch = (end - start for start, end in zip(before, after, strict=True))
    times = (reached["embedding"], reached["checking"], reached["synced"])
    return Run(outcome["passages"], *times, database / (database + vouch))


@asynccontextmanager
async def _empty_library(rig: Rig) -> AsyncIterator[Services]:
    async with open_services(load_settings(database_url=rig.url(rig.new_database(_DATABASE)))) as services:
        await services.ingester.open_index()
        yield services


async def _by_command(rig: Rig) -> Run:
    async with _empty_library(rig) as services, _vouch(rig, "sources", "add", str(rig.pages)) as command:
        return await _watch(rig, services, [command])


async def _by_workers(rig: Rig, cores: list[int]) -> Run:
    async with _empty_library(rig) as services, AsyncExitStack() as stack:
        workers = [await stack.enter_async_context(_vouch(rig, "worker", core=core)) for core in cores]
        while len(await services.db.all("SELECT id FROM procrastinate_workers")) < len(cores) * len(queues(FEATURES)):
            if any(worker.returncode is not None for worker in workers):
                raise RuntimeError("A worker did not start.")
            await asyncio.sleep(0.25)
        async with services.db.transaction() as connection:
            source = await records.save_source(connection, "folder", str(rig.pages), Placement())
            await schedule.sync_soon(connection, services.jobs, source.id)
        return await _watch(rig, services, workers)


async def _compare(rig: Rig, cores: list[int]) -> None:
    print(_HEADER)
    print((await _by_command(rig)).row("`vouch sources add`"), flush=True)
    one = await _by_workers(rig, cores[:1])
    print(one.row("One worker"), flush=True)
    two = await _by_workers(rig, cores[:2])
    print(two.row("Two workers"))
    until_embedded, in_all = one.embedded / two.embedded, one.whole / two.whole
    print(f"\nTwo workers against one: {until_embedded:.2f}x until embedded, and {in_all:.2f}x in all.")


def main(data: Data, pages: Annotated[int, typer.Option(min=1, help="How many pages of the handbook.")] = 80) -> None:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise typer.BadParameter("This needs two cores.")
    with open_rig(data, Sizes(pages), None) as rig:
        asyncio.run(_compare(rig, cores))


if __name__ == "__main__":
    typer.run(main)
