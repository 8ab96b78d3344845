"""Text and keywords are stored first, and the vectors follow."""

import asyncio

import pytest

from bot.app import open_services
from bot.doctor import database as doctor
from bot.settings import load_settings
from ingestion import pipeline
from ingestion.embedding import backlog
from ingestion.index import Placement
from rag_engine.audience import Viewer, parse_audience
from rag_engine.knowledge.conflicts import due_checks
from rag_engine.models.encoders import Embedder
from rag_engine.models.runtime import RunFailed
from tests.bot.driver import until
from tests.support.library import EVERYTHING
from tests.support.workers import workers

PAGES = {
    "it.md": "---\nkeywords: hardware\n---\n# IT\n\nLaptops are replaced every [three years](https://it.example/a).",
    "leave.md": "# Leave\n\nStaff get 25 days of leave.\n\n## Sickness\n\nSick leave needs a note from your doctor.",
    "travel.md": "# Travel\n\nBook trains in second class.",
}
QUESTION = "How many days of leave do staff get?"
VECTORS = "SELECT DISTINCT (hash, embedding::text)::text FROM vectors"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    for name, text in PAGES.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def ingest(services, folder):
    async def ingest(audience=None, **options):
        inputs, placement = services.ingester.from_terminal([str(folder)]), Placement(audience=audience)
        return await services.ingester.ingest_batch(inputs, placement, EVERYTHING, **options)

    return ingest


async def waiting(library):
    return sum(await library.column("SELECT cardinality(positions) FROM unembedded"))


async def test_text_is_found_at_once_with_a_caution_and_as_usual_once_a_worker_is_done(library, folder, vouch_here):
    await library.add("desks.md", "# Desks\n\nStaff book desks many days ahead.")
    assert "found by keyword" in vouch_here("sources", "add", folder, "--no-wait").out
    assert await waiting(library) == 4 and await library.column("SELECT count(*) FROM procrastinate_jobs") == [1]
    early = await library.services.engine.search(QUESTION, EVERYTHING, None)
    answer = await library.ask(QUESTION)
    assert answer.status == "caution" and "25 days" in answer.text
    await library.db.execute("UPDATE checks SET due_at = now()")
    assert await due_checks(library.db) == []
    findings, _ = await doctor.check(library.services.settings.database)
    assert findings[-1].detail == "Passages that can be found only by keyword so far: 4."
    assert "4 passages can be found only by keyword" in vouch_here("sources", "list").out
    assert vouch_here("sources", "list", "--json").json[0]["unembedded"] == 4
    assert "still being indexed" in (await library.ask("When do my stock options vest?")).text

    async with workers(library.services):
        await until(lambda: library.db.one("SELECT 1 FROM procrastinate_jobs HAVING count(*) = 0"))
    assert await waiting(library) == 0 and len(await due_checks(library.db)) == 3
    assert (await library.ask(QUESTION)).status == "answered"
    assert "indexed" not in (await library.ask("When do my stock options vest?")).text
    late = await library.services.engine.search(QUESTION, EVERYTHING, None)
    assert early[0].passage == late[0].passage and early[0].similarity == pytest.approx(late[0].similarity, abs=0.01)

    behind = await library.column(VECTORS)
    for name, text in PAGES.items():
        await library.add(name, text)
    assert sorted(await library.column(VECTORS)) == sorted(behind)


async def test_an_interrupted_command_says_how_to_finish(library, folder, vouch_here, monkeypatch):
    async def interrupted(*_, **__):
        raise KeyboardInterrupt

    vouch_here("sources", "add", folder, "--no-wait")
    with monkeypatch.context() as patch:
        patch.setattr(backlog.Backlog, "wait_for", interrupted)
        stopped = vouch_here("sources", "add", folder)
    assert stopped.status == 130 and "Run this command again" in stopped.err and await waiting(library) == 4
    assert vouch_here("sources", "add", folder).status == 0 and await waiting(library) == 0


async def test_a_process_with_a_crowd_of_questions_leaves_the_batches_until_later(library, ingest, monkeypatch):
    monkeypatch.setattr("bot.chat.features.indexing._PAUSE_SECONDS", 0.1)
    await ingest(wait=False)
    library.services.jobs.running["questions"] = 8
    async with workers(library.services):
        await until(lambda: library.db.one("SELECT 1 FROM procrastinate_jobs WHERE attempts > 1"))
        assert await waiting(library) == 4
        library.services.jobs.running["questions"] = 7
        await until(lambda: library.db.one("SELECT 1 FROM unembedded HAVING count(*) = 0"))


async def test_what_the_asker_may_not_read_costs_no_confidence(library, ingest):
    await library.add("leave.md", PAGES["leave.md"])
    await ingest(parse_audience("user:U1"), wait=False)
    assert (await library.ask(QUESTION, Viewer.company())).status == "answered"
    assert (await library.ask(QUESTION)).confidence <= 0.7


async def test_a_command_needs_no_worker_and_a_small_one_queues_nothing(library, ingest, folder, monkeypatch):
    await ingest()
    assert await library.column("SELECT count(*) FROM procrastinate_jobs") == [0]
    monkeypatch.setattr(pipeline, "AT_ONCE", 0)
    (folder / "memo.md").write_text("# Memo\n\nStaff get 28 days of leave.")
    shown = []
    receipts = await ingest(on_embedded=lambda *progress: shown.append(progress))
    assert shown == [(1, 1)] and await waiting(library) == 0 and sum(len(one.conflicts) for one in receipts) == 1


async def test_a_killed_process_loses_only_its_batch_and_a_removal_does_not_wait(library, ingest, monkeypatch):
    monkeypatch.setattr(backlog, "_BATCH_PARTS", 1)
    await ingest(wait=False)
    [first] = await library.column(
        "SELECT source FROM unembedded u JOIN versions v ON v.id = version_id "
        "JOIN documents d ON d.id = document_id ORDER BY u.id OFFSET 1 LIMIT 1"
    )
    embed, stuck = Embedder.embed_passages, asyncio.Queue()

    async def hang(embedder, texts):
        stuck.put_nowait(texts)
        await asyncio.Future()

    async with open_services(load_settings()) as one, open_services(load_settings()) as other:
        monkeypatch.setattr(Embedder, "embed_passages", hang)
        doomed = []
        for services in (one, other):
            doomed.append(asyncio.create_task(services.backlog.take_batch()))
            await stuck.get()
            while not stuck.empty():
                stuck.get_nowait()
        monkeypatch.setattr(Embedder, "embed_passages", embed)
        await library.services.backlog.take_batch()
        assert await library.column("SELECT count(*) FROM unembedded") == [2]
        await asyncio.wait_for(library.remove(first), 10)
        for task in doomed:
            task.cancel()
        await asyncio.wait(doomed)
    assert sorted(receipt.status for receipt in await ingest()) == ["added", "unchanged", "unchanged"]
    assert await waiting(library) == 0 and await library.column("SELECT count(*) FROM vectors") == [4]


async def test_a_passage_that_the_model_fails_on_holds_up_no_other(library, ingest, monkeypatch):
    embed = Embedder.embed_passages

    async def fail_on_leave(embedder, texts):
        if "25 days" in texts[0]:
            raise RunFailed("embedder", embedder.name, "MemoryError")
        return await embed(embedder, texts)

    monkeypatch.setattr(Embedder, "embed_passages", fail_on_leave)
    monkeypatch.setattr(pipeline, "AT_ONCE", 0)
    assert all(pipeline.UNEMBEDDED in receipt.warnings for receipt in await ingest())
    await library.services.backlog.take_batch()
    assert await waiting(library) == 2
