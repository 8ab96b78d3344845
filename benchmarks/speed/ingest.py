"""Ingesting the handbook, and again after an edit. Each figure is a whole process, start-up included."""

import shutil
from collections.abc import AsyncIterator

from benchmarks.speed.libraries import corpus_file, ingest_afresh
from benchmarks.speed.rig import Rig, tell, timed
from benchmarks.speed.table import Row, Target
from ingestion.split import PASSAGE_CHARACTERS

_EDIT = "This page was checked in the spring, and its next check is due in the autumn."


async def rows(rig: Rig) -> AsyncIterator[Row]:
    ours, theirs = "scratch", rig.new_database("scratch_peer")
    hashes = rig.new_folder("peer") / "documents.json"
    await rig.prepare_peer()

    async def peer_ingest() -> float | None:
        seconds = await timed(rig.peer(theirs, "ingest", rig.pages, PASSAGE_CHARACTERS, hashes))
        return seconds if rig.with_peer else None

    tell("Ingesting the handbook")
    first = await ingest_afresh(rig, ours, rig.pages)
    tell(f"Vouch took {first:.1f} s, for {_stored(rig, ours, 'vouch.passages')}")
    await corpus_file(rig, ours)
    if peer_first := await peer_ingest():
        tell(f"The peer stored {_stored(rig, theirs, 'data_passages')}")
    yield Row("Ingesting the handbook", "s", first, peer_first, Target(at_most=1 / 5))

    pages = sorted(rig.pages.rglob("*.md"), key=lambda page: page.stat().st_size)
    page, original = pages[len(pages) // 2], hashes.with_name("original.md")
    shutil.copyfile(page, original)
    page.write_text(f"{page.read_text()}\n\n{_EDIT}\n")
    again, peer_again = await timed(rig.vouch(ours, "ingest", rig.pages)), await peer_ingest()
    original.replace(page)
    for database, table in [(ours, "vouch.passages"), *([(theirs, "data_passages")] if rig.with_peer else [])]:
        if not rig.sql(database, f"SELECT 1 FROM {table} WHERE text LIKE '%{_EDIT}%'"):
            raise RuntimeError(f"The edit did not reach {table}.")
    yield Row("Again, after editing one page", "s", again, first, Target(at_most=0.05), "the first time")
    if peer_again:
        yield Row("Again, after editing one page", "s", again, peer_again)


def _stored(rig: Rig, database: str, table: str) -> str:
    [(count, characters)] = rig.sql(database, f"SELECT count(*), sum(length(text)) FROM {table}")
    return f"{count:,} passages of {characters:,} characters in all"
