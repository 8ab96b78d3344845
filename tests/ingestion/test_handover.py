"""Other workers read files that they cannot see, and nothing depends on them."""

import asyncio
import shutil
from uuid import uuid4
from zipfile import ZipFile

import pytest

from bot.app import open_services
from bot.settings import load_settings
from ingestion import pipeline
from ingestion.content import RawDocument
from ingestion.handover import files, read_ahead
from ingestion.index import Placement
from ingestion.sync import records
from rag_engine.store.backup import back_up
from tests.bot.driver import until
from tests.support.library import EVERYTHING
from tests.support.workers import workers

CARD = "4111 1111 1111 1111"
ANOTHER_WORKER = "INSERT INTO procrastinate_workers (last_heartbeat) VALUES (now() + interval '1 hour')"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(read_ahead, "BATCH_FILES", 2)
    monkeypatch.setattr(pipeline, "BATCH_FILES", 2)
    (folder := tmp_path / "docs").mkdir()
    for name in "abc":
        (folder / f"{name}.md").write_text(f"# Card\n\nPay with {CARD}.")
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    return folder


@pytest.fixture
def ingest(folder):
    async def ingest(services):
        inputs = services.ingester.from_terminal([str(folder)])
        receipts = await services.ingester.ingest_batch(inputs, Placement(), EVERYTHING, wait=False)
        return sorted(receipt.status for receipt in receipts)

    return ingest


async def reading_jobs(library):
    return len(await library.column("SELECT id FROM procrastinate_jobs WHERE queue_name = %s", files.QUEUE))


async def test_a_worker_reads_and_masks_a_source_without_its_folder(library, folder, monkeypatch):
    read_here, parse, take_back = [], pipeline.parse, files.take_back
    monkeypatch.setattr(pipeline, "parse", lambda raw, *options: read_here.append(raw.name) or parse(raw, *options))

    async def once_the_worker_is_done(db, file):
        if folder.exists():
            shutil.rmtree(folder)
            async with open_services(load_settings(mask="none")) as other, workers(other):
                await until(lambda: db.one("SELECT 1 FROM handed_files HAVING count(content) = 3 AND count(*) = 3"))
            assert CARD not in str(await db.all("SELECT * FROM handed_files"))
        return await take_back(db, file)

    monkeypatch.setattr(files, "take_back", once_the_worker_is_done)
    await library.db.execute(ANOTHER_WORKER)
    async with library.db.transaction() as connection:
        source = await records.save_source(connection, "folder", str(folder), Placement())
    result = await library.services.syncer.sync(source.id, wait=False)
    assert (result.added, result.failed, read_here) == (3, 1, ["broken.pdf"])
    assert await library.column("SELECT DISTINCT text FROM passages") == ["Pay with [masked card number]."]
    assert await library.column("SELECT id FROM handed_files") == []


async def test_files_are_handed_over_only_to_others_and_taken_back_if_none_comes(library, ingest, folder):
    assert await ingest(library.services) == ["added"] * 3 + ["failed"] and await reading_jobs(library) == 0
    await library.db.execute(ANOTHER_WORKER)
    assert await ingest(library.services) == ["failed"] + ["unchanged"] * 3 and await reading_jobs(library) == 2
    assert await library.column("SELECT id FROM handed_files") == []
    async with (
        open_services(load_settings(), own_workers=1) as alone,
        open_services(load_settings(hand_over_files=False)) as careful,
    ):
        for services in (alone, careful):
            await ingest(services)
    assert await reading_jobs(library) == 2


async def test_the_file_of_a_killed_worker_is_read_by_its_sender(library, ingest, monkeypatch):
    hand_over, keys = files.hand_over, []

    async def taken_by_a_doomed_worker(db, jobs, settings, batch):
        await hand_over(db, jobs, settings, batch)
        await db.execute("UPDATE handed_files SET data = NULL WHERE id = %s", [next(iter(batch))])
        keys.append(" ".join(map(str, batch)))

    monkeypatch.setattr(files, "hand_over", taken_by_a_doomed_worker)
    await library.db.execute(ANOTHER_WORKER)
    ingesting = asyncio.create_task(ingest(library.services))
    await until(lambda: library.db.one("SELECT 1 FROM documents"))
    assert not ingesting.done()
    for key in keys:  # The jobs are given to another worker.
        await files.read_handed(library.db, library.services.settings.files, key)
    assert await ingesting == ["added"] * 3 + ["failed"]


async def test_a_waiting_file_is_in_no_backup_and_is_erased_once_abandoned(library, tmp_path):
    services, raw = library.services, RawDocument("a.md", "a.md", CARD.encode())
    await files.hand_over(library.db, services.jobs, services.settings, {uuid4(): raw})
    await back_up(services.settings.database, tmp_path / "backup.zip")
    with ZipFile(tmp_path / "backup.zip") as backup:
        assert backup.read("tables/handed_files") == b""
    await files.erase_abandoned(library.db)
    assert await library.column("SELECT data FROM handed_files") == [raw.data]
    await library.db.execute("UPDATE handed_files SET handed_at = now() - interval '11 minutes'")
    await files.erase_abandoned(library.db)
    assert await library.column("SELECT data FROM handed_files") == []
