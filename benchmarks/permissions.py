"""What copied permissions add to a search, over a drive that is synced from the stand-in for Google Drive."""

import asyncio
import json
from contextlib import ExitStack
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated
from unittest.mock import patch

import numpy as np
import typer

from benchmarks.harness import print_row
from benchmarks.speed.rig import WARM_UPS, Data, questions, tell, timed
from bot.app import open_services
from bot.services import Services
from bot.settings import load_settings
from ingestion.index import Placement
from ingestion.sync import records
from rag_engine.audience import Identity, Viewer
from rag_engine.store import cluster
from tests.fakes.drive import FakeDrive, server

PEOPLE = [f"person{number}@example.com" for number in range(1000)]
GROUPS = [f"group{number}@example.com" for number in range(200)]
IN_EVERY_GROUP = "auditor@example.com"
_FILES_IN_A_FOLDER = 25


def fill(drive: FakeDrive, data: Path, documents: int):
    """Three folders in ten are the whole domain's, and the others a few groups'. Half of the files add a few people."""
    random = Random(0)
    pages = sorted((data / "handbook/pages").rglob("*.md"))
    paragraphs = [text for page in pages for text in page.read_text().split("\n\n") if 150 < len(text) < 900]
    for number, group in enumerate(GROUPS):
        inner = [random.choice(GROUPS[:number])] if number % 4 == 3 else []
        drive.groups[group] = [IN_EVERY_GROUP, *random.sample(PEOPLE, random.randint(5, 100)), *inner]
    top = drive.folder("Company")
    for number in range(documents):
        if number % _FILES_IN_A_FOLDER == 0:
            folder = drive.folder(f"Folder {number}", top)
            if random.random() < 0.3:
                drive.share(folder, "example.com", allowFileDiscovery=True)
            for group in random.sample(GROUPS, random.randint(1, 3)):
                drive.share(folder, group)
        file = drive.add(
            folder, f"Note {number}.md", f"# Note {number}\n\n{random.choice(paragraphs)}", "text/markdown"
        )
        for person in random.sample(PEOPLE, random.choice([0, 0, 0, 1, 2, 3])):
            drive.share(file, person)
    return top


def viewer_of(email: str) -> Viewer:
    return Viewer.company().including("user", Identity(platform="slack", tenant="T1", id="U1")).known_as(email)


async def measure_syncs(services: Services, drive: FakeDrive) -> None:
    async with services.db.transaction() as connection:
        source = await records.save_source(connection, "connector", "drive", Placement())
    for run in ("first sync", "sync with nothing changed"):
        tell(f"Starting the {run}")
        calls, downloads = len(drive.calls), len(drive.downloads)
        seconds = await timed(services.syncer.sync(source.id))
        [synced] = await records.list_sources(services.db, Viewer.everything())
        figures = {"result": synced.result.counts, "seconds": round(seconds, 1), "requests": len(drive.calls) - calls}
        print_row("sync", run, figures | {"downloads": len(drive.downloads) - downloads})
    await services.db.maintain("VACUUM ANALYZE", "")
    [lists] = await services.db.all("SELECT count(*) FROM access_lists")
    print_row("sync", "distinct permissions", lists)


async def measure_searches(services: Services, name: str, searches: int) -> None:
    """Each question is put by every kind of reader, in an order that rotates, so that none gains from a warm cache."""
    seconds: dict[str, list[float]] = {}
    shares: dict[str, list[float]] = {}
    for number, question in enumerate(questions()[: WARM_UPS + searches]):
        readers = [
            ("unfiltered", Viewer.everything()),
            ("a person", viewer_of(PEOPLE[number * 7])),
            ("a person in every group", viewer_of(IN_EVERY_GROUP)),
            ("a channel", Viewer.company()),
        ]
        for reader, viewer in readers[number % 4 :] + readers[: number % 4]:
            seconds.setdefault(reader, []).append(await timed(services.engine.search(question, viewer)))
            share = (
                "SELECT (SELECT count(*) FROM readable_documents(%s::text[]))::float / count(*) AS of FROM documents"
            )
            shares.setdefault(reader, []).append((await services.db.one(share, [viewer.sql]))["of"])
    figures = {reader: 1000 * np.percentile(times[WARM_UPS:], [50, 95]) for reader, times in seconds.items()}
    for reader, (middle, slow) in figures.items():
        ratios = (figures[reader] / figures["unfiltered"]).round(2).tolist()
        times = {"median_ms": round(middle, 1), "p95_ms": round(slow, 1), "ratios": ratios}
        print_row(name, reader, {"readable": round(median(shares[reader]), 2), **times})


async def run(data: Path, home: Path, documents: int, searches: int) -> None:
    async with FakeDrive() as drive:
        connectors = json.dumps({"drive": drive.entry(fill(drive, data, documents))})
        given = {
            "home": home,
            "database_url": None,
            "ANTHROPIC_API_KEY": None,
            "claude_provider": "anthropic",
            "connectors": connectors,
        }
        async with open_services(load_settings(**given)) as services:
            await measure_syncs(services, drive)
            await measure_searches(services, "search with reranking", searches // 4)
        async with open_services(load_settings(**given, rerank_candidates=0)) as services:
            await measure_searches(services, "search before reranking", searches)


def main(
    data: Data,
    documents: Annotated[int, typer.Option(min=1)] = 10_000,
    searches: Annotated[int, typer.Option(min=4, max=120)] = 100,
    keep: Annotated[Path | None, typer.Option(help="Keep the database here, and reuse one that is.")] = None,
) -> None:
    with ExitStack() as stack:
        home = keep or Path(stack.enter_context(TemporaryDirectory(prefix="vouch-bench-")))
        stack.callback(cluster.stop, home)
        stack.enter_context(patch.object(server, "PAGE", 100))
        asyncio.run(run(data, home, documents, searches))


if __name__ == "__main__":
    typer.run(main)
