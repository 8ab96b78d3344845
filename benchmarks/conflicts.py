"""Ingests a folder as `vouch ingest` does, and prints each conflict: python -m benchmarks.conflicts FOLDER"""

import asyncio
import random
import re
import sys
import time

import typer

from benchmarks.harness import print_row, temporary_home
from bot.app import open_services
from bot.services import Services
from bot.settings import Settings
from ingestion.content import RawDocument
from ingestion.index import Placement
from ingestion.pipeline import Input, check_for_conflicts
from rag_engine.audience import Viewer
from rag_engine.knowledge.conflicts.find import find_conflicts
from rag_engine.knowledge.conflicts.records import load_conflicts
from rag_engine.knowledge.documents import remove_document
from rag_engine.language.sentences import units

PLANTED = 50
_QUANTITY = re.compile(r"\b\d+(?= (?:minutes|hours|days|weeks|months|years)\b|%)|(?<=\$)\d+")


async def planted_found(services: Services) -> int:
    """Add a sentence of the folder again as a note of its own, with one quantity changed, and see if it is noticed."""
    rows = await services.db.all("SELECT text FROM passages")
    sentences = {u.text for row in rows for u in units(row["text"]) if not u.header and _QUANTITY.search(u.text)}
    found = 0
    for sentence in random.Random(0).sample(sorted(sentences), min(PLANTED, len(sentences))):
        changed = _QUANTITY.sub(lambda number: str(int(number[0]) + 7), sentence, count=1)

        async def load(text: str = changed) -> RawDocument:
            return RawDocument("note.txt", "note.txt", text.encode(), title="Note")

        document = (await services.ingester._store(Input("note.txt", load), Placement())).changed
        assert document
        found += bool(await find_conflicts(services.db, Viewer.everything(), document))
        async with services.db.transaction() as connection:
            await remove_document(connection, document)
    return found


async def measure(settings: Settings, folder: str) -> None:
    async with open_services(settings) as services:
        ingester = services.ingester
        receipts = [await ingester._store(one, Placement()) for one in ingester.from_terminal([folder])]
        started = time.monotonic()
        await check_for_conflicts(services.db, Viewer.everything(), receipts)
        seconds = round(time.monotonic() - started, 1)
        conflicts = await load_conflicts(services.db, Viewer.everything())
        planted = await planted_found(services)
    for conflict in conflicts:
        for side in (conflict.new, conflict.old):
            print(f"{side.passage.label}: {side.statement}", file=sys.stderr)
        print(file=sys.stderr)
    figures = {"documents": len(receipts), "warnings": len(conflicts), "seconds": seconds, "planted_found": planted}
    print_row(folder, "vouch", figures)


def main(folder: str) -> None:
    with temporary_home() as settings:
        asyncio.run(measure(settings, folder))


if __name__ == "__main__":
    typer.run(main)
