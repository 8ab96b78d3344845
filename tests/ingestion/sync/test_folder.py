import asyncio
import os
import shutil

import pytest

from ingestion.sources import files
from ingestion.sync import records, schedule
from rag_engine.audience import Viewer
from tests.ingestion.sync.files import write

LEAVE, PARKING = "Staff get 25 days of leave.", "The garage opens at seven."


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "docs/leave.md", LEAVE)
    write(tmp_path / "docs/office/parking.md", PARKING)
    return tmp_path / "docs"


@pytest.fixture
def opened(monkeypatch):
    names, load = [], files.load
    monkeypatch.setattr(files, "load", lambda path, limit: names.append(path.name) or load(path, limit))
    return names


async def test_a_sync_reads_only_what_changed_and_removes_what_was_deleted(add, folder, opened):
    write(folder / "cafe\u0301.md", "Lunch is at noon.")
    source = await add("folder", folder)
    assert (await source.sync()).counts == "3 added"
    write(folder / "cafe\u0301.md", "Lunch is at nine.")  # Of the same size, and with the same time.
    write(folder / "travel.md", "Take the train.")
    shutil.rmtree(folder / "office")
    opened.clear()
    assert (await source.sync()).counts == "1 added, 1 updated, 1 unchanged, 1 removed"
    assert "leave.md" not in opened
    assert await source.texts() == ["Lunch is at nine.", LEAVE, "Take the train."]
    assert (await source.sync(full=True)).counts == "3 unchanged" and "leave.md" in opened


async def test_a_folder_that_is_away_or_suddenly_empty_deletes_nothing(add, folder, services):
    source = await add("folder", folder)
    await source.sync()
    shutil.rmtree(folder)
    assert "cannot be listed" in (await source.sync()).reason
    folder.mkdir()
    await source.sync()
    [listed] = await records.list_sources(services.db, Viewer.everything())
    assert (listed.result.status, listed.documents) == ("failed", 2) and "nothing was removed" in listed.result.reason


async def test_what_cannot_be_seen_or_parsed_is_kept_while_the_rest_is_synced(add, folder, tmp_path):
    write(tmp_path / "share/travel.md", "Take the train.")
    write(folder / "old.md", "Faxes go to the basement.")
    (folder / "share").symlink_to(tmp_path / "share")
    source = await add("folder", folder)
    await source.sync()
    shutil.rmtree(tmp_path / "share")
    write(folder / "leave.md", b"%PDF-1.7 and nothing more")
    (folder / "old.md").unlink()
    result = await source.sync()
    assert (result.status, result.counts) == ("partial", "1 unchanged, 1 removed, 2 failed")
    assert await source.texts() == [LEAVE, "Take the train.", PARKING]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may list any folder")
async def test_a_subfolder_that_may_not_be_listed_keeps_its_documents(add, folder):
    source = await add("folder", folder)
    await source.sync()
    (folder / "office").chmod(0)
    result = await source.sync()
    (folder / "office").chmod(0o700)
    assert "permission denied" in result.failures[0].reason and await source.texts() == [LEAVE, PARKING]


async def test_overlapping_sources_that_sync_at_once_share_their_documents(add, folder, services):
    whole, part = await add("folder", folder), await add("folder", folder / "office")
    await asyncio.gather(whole.sync(), part.sync())
    await add("folder", folder, audience="channel:slack::C1", tags={"team": "hr"})
    await add("folder", folder)
    documents = await whole.documents() + await part.documents()
    assert [(d.audience, d.tags) for d in documents] == [("channel:slack::C1", {"team": "hr"})] * 2
    await part.sync()
    async with services.db.transaction() as connection:
        assert await records.remove_source(connection, whole.id) == 1
    assert await services.db.all("SELECT DISTINCT text FROM passages") == [{"text": PARKING}]
    await part.sync()
    assert [d.audience for d in await part.documents()] == ["company"]


async def test_syncs_at_once_take_turns_and_a_due_source_is_queued_once(add, folder, services, opened):
    source = await add("folder", folder)
    await services.db.execute("UPDATE sources SET due_at = now()")
    await asyncio.gather(*(schedule.queue_due(services.db, services.jobs) for _ in range(3)))
    await schedule.queue_due(services.db, services.jobs)
    assert len(await services.db.all("SELECT id FROM procrastinate_jobs")) == 1
    await asyncio.gather(source.sync(), source.sync(), services.syncer.sync_if_due(source.id))
    assert sorted(opened) == ["leave.md", "parking.md"]


async def test_a_sync_that_is_cut_short_is_still_due_and_carries_on(add, folder, services, opened):
    source = await add("folder", folder)
    await services.db.execute("UPDATE sources SET due_at = now()")
    task = asyncio.create_task(source.sync(on_progress=lambda at: at.done and task.cancel()))
    await asyncio.wait([task])
    assert await source.texts() == [LEAVE]
    opened.clear()
    await services.syncer.sync_if_due(source.id)
    assert opened == ["parking.md"] and await source.texts() == [LEAVE, PARKING]


async def test_a_source_removed_during_its_sync_leaves_no_document(add, folder, services, monkeypatch):
    source, load, loop = await add("folder", folder), files.load, asyncio.get_running_loop()

    async def remove():
        async with services.db.transaction() as connection:
            await records.remove_source(connection, source.id)

    def load_late(path, limit):
        if path.name == "parking.md":
            asyncio.run_coroutine_threadsafe(remove(), loop).result()
        return load(path, limit)

    monkeypatch.setattr(files, "load", load_late)
    assert "has been removed" in (await source.sync()).reason
    assert await services.db.all("SELECT id FROM documents") == []
