"""Ingests a folder as `vouch ingest` does, and prints each conflict: python -m benchmarks.conflicts FOLDER"""

import asyncio
import sys
import time

from benchmarks.harness import print_row, temporary_home
from bot.app import open_services
from bot.cli.conflicts import warn_of_conflicts
from bot.settings import Settings
from ingestion.index import Placement
from rag_engine.audience import Viewer
from rag_engine.conflicts.records import load_conflicts


async def measure(settings: Settings, folder: str) -> None:
    async with open_services(settings) as services:
        ingester = services.ingester
        receipts = [await ingester.ingest(one, Placement()) for one in ingester.from_terminal([folder])]
        started = time.monotonic()
        await warn_of_conflicts(services, receipts)
        seconds = round(time.monotonic() - started, 1)
        conflicts = await load_conflicts(services.db, Viewer.everything())
    for conflict in conflicts:
        for side in (conflict.new, conflict.old):
            print(f"{side.passage.label}: {side.statement}", file=sys.stderr)
        print(file=sys.stderr)
    print_row(folder, "vouch", {"documents": len(receipts), "warnings": len(conflicts), "seconds": seconds})


if __name__ == "__main__":
    with temporary_home() as home:
        asyncio.run(measure(home, sys.argv[1]))
