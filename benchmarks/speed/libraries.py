"""The databases that the rows search. Each is loaded when it is first needed, and nothing is embedded twice."""

import asyncio
from pathlib import Path

from benchmarks.speed.rig import Rig, questions, tell, timed


async def ingest_afresh(rig: Rig, database: str, pages: Path, **settings: str) -> float:
    """Seconds that `vouch ingest` takes, with the models downloaded and the tables made."""
    await rig.vouch(rig.new_database(database), "search", "ready", **settings)
    return await timed(rig.vouch(database, "ingest", pages, **settings))


async def corpus_file(rig: Rig, ingested: str | None = None) -> Path:
    """`ingested` is a database that already holds the handbook."""
    if not (path := rig.folder / "corpus.pickle").exists():
        if not ingested:
            tell("Embedding the handbook")
            await ingest_afresh(rig, ingested := "scratch", rig.pages)
        await rig.job(ingested, "loading:save_corpus", path, rig.pages, questions())
    return path


async def libraries(rig: Rig, passages: int | None = None) -> tuple[str, str]:
    """Vouch's database and the peer's. They load side by side, as this is not timed."""
    ours, theirs = (f"{system}_{passages or 'handbook'}" for system in ("vouch", "peer"))
    await corpus_file(rig)
    async with asyncio.TaskGroup() as tasks:
        for name in (ours, theirs) if rig.with_peer else (ours,):
            tasks.create_task(_load(rig, name, passages))
    return ours, theirs


async def scratch_library(rig: Rig) -> str:
    """A copy of the handbook's library, to write to."""
    await _load(rig, "vouch_handbook", None)
    return rig.new_database("scratch", copy_of="vouch_handbook")


async def _load(rig: Rig, name: str, passages: int | None) -> None:
    if name in rig.databases():
        return
    corpus = await corpus_file(rig)
    tell(f"Loading {name}")
    partial = rig.new_database(f"partial_{name}")  # An interrupted load must not pass for a library.
    for setting in ("synchronous_commit = off", "maintenance_work_mem = '3GB'"):
        rig.sql(partial, f"ALTER DATABASE {partial} SET {setting}")
    if name.startswith("peer"):
        await rig.peer(partial, "load", corpus, passages)
    else:
        await rig.job(partial, "loading:load", corpus, passages)
    # The checkpoint keeps the load's writes out of the timings that follow.
    for statement in (f"ALTER DATABASE {partial} RESET ALL", "VACUUM ANALYZE", "CHECKPOINT"):
        await asyncio.to_thread(rig.sql, partial, statement)
    rig.sql("vouch", f"ALTER DATABASE {partial} RENAME TO {name}")
    tell(f"Loaded {name}")
