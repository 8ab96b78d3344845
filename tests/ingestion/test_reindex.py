import asyncio

import pytest

from bot.doctor import database as doctor
from ingestion import reindex as module
from ingestion.embedding import backlog
from rag_engine.errors import VouchError
from rag_engine.settings import DEFAULT_EMBEDDER
from tests.bot.driver import until
from tests.support.downloads import OTHER_EMBEDDER
from tests.support.workers import workers


class Stopped(Exception):
    pass


async def reindex(library, model, on_embedded=None):
    return await module.reindex(library.db, library.services.backlog, model, on_embedded)


async def serving(library):
    return await library.column("SELECT name FROM embedders WHERE serving")


async def lacking_a_vector(library):
    return await library.column(
        "SELECT text FROM passages p WHERE NOT EXISTS "
        "(SELECT FROM vectors e JOIN embedders m ON m.id = embedder_id AND serving WHERE e.hash = p.hash)"
    )


async def test_a_stopped_reindex_leaves_the_old_index_serving_and_goes_on_where_it_stopped(library, monkeypatch):
    monkeypatch.setattr(backlog, "_BATCH_PARTS", 2)
    await library.add("leave.md", "Staff get 20 days of leave.")
    await library.add("leave.md", "Staff get 25 days of leave.")
    await library.add("codes.md", " ".join(f"x{n}q" for n in range(170)))  # Too long for the other model's window.

    def stop(done, total):
        raise Stopped

    with pytest.raises(Stopped):
        await reindex(library, OTHER_EMBEDDER, stop)
    assert await serving(library) == [DEFAULT_EMBEDDER]
    assert "25 days" in (await library.search("holiday allowance"))[0].text
    await library.add("it.md", "Laptops are replaced every three years.")

    [passages] = await library.column("SELECT count(*) FROM passages")
    assert await reindex(library, OTHER_EMBEDDER) == passages - 2
    assert await library.column("SELECT name FROM embedders") == [OTHER_EMBEDDER] and not await lacking_a_vector(
        library
    )
    assert "Laptops" in (await library.search("new computer"))[0].text


async def test_a_document_that_was_being_embedded_during_the_switch_gets_the_new_vectors(library, monkeypatch):
    await library.add("leave.md", "Staff get 25 days of leave.")
    embedder = (await library.services.engine.search_context()).index.embedder
    embed, started, switched = embedder.embed_passages, asyncio.Event(), asyncio.Event()

    async def held(texts):
        started.set()
        await switched.wait()
        return await embed(texts)

    monkeypatch.setattr(embedder, "embed_passages", held)
    adding = asyncio.create_task(library.add("it.md", "Laptops are replaced every three years."))
    await started.wait()
    await reindex(library, OTHER_EMBEDDER)
    switched.set()
    assert (await adding).status == "added" and not await lacking_a_vector(library)


async def test_workers_finish_a_reindex_that_nobody_waits_for(library, vouch_here, monkeypatch):
    monkeypatch.setattr(module, "_RETRY_SECONDS", 0.1)
    await library.add("leave.md", "Staff get 25 days of leave.")
    assert vouch_here("reindex", OTHER_EMBEDDER, "--no-wait", "--json").json == {
        "model": OTHER_EMBEDDER,
        "embedded": None,
    }
    await library.add("it.md", "Laptops are replaced every three years.")
    assert await serving(library) == [DEFAULT_EMBEDDER]
    findings, _ = await doctor.check(library.services.settings.database)
    assert findings[-1].detail.startswith(f"The move to the embedder {OTHER_EMBEDDER} is unfinished.")
    assert (await library.ask("How many days of leave do staff get?")).status == "answered"
    async with workers(library.services):
        await until(lambda: library.db.one("SELECT 1 FROM embedders HAVING array_agg(name) = %s", [[OTHER_EMBEDDER]]))
    assert await serving(library) == [OTHER_EMBEDDER] and not await lacking_a_vector(library)


async def test_a_model_that_cannot_be_loaded_changes_nothing(library, tmp_path):
    await library.add("leave.md", "Staff get 25 days of leave.")
    with pytest.raises(VouchError, match="could not be loaded"):
        await reindex(library, str(tmp_path))
    with pytest.raises(VouchError, match="There is no folder"):
        await reindex(library, str(tmp_path / "missing"))
    assert await reindex(library, DEFAULT_EMBEDDER) == 0 and await serving(library) == [DEFAULT_EMBEDDER]


async def test_the_refusal_of_another_embedder_names_the_command_that_moves_to_it(library, vouch_here):
    await library.add("leave.md", "Staff get 25 days of leave.")
    assert "vouch reindex" in vouch_here("search", "leave", VOUCH_EMBEDDING_MODEL=OTHER_EMBEDDER).err
    assert vouch_here("reindex", "--json", VOUCH_EMBEDDING_MODEL=OTHER_EMBEDDER).json == {
        "model": OTHER_EMBEDDER,
        "embedded": 1,
    }


async def test_a_reindex_gives_the_index_of_an_earlier_release_the_denser_graph(library):
    await library.add("leave.md", "Staff get 25 days of leave.")
    options = "SELECT reloptions FROM pg_class WHERE relname = 'vectors_hnsw_1'"
    [new] = await library.column(options)
    await library.db.execute("ALTER INDEX vectors_hnsw_1 RESET (m, ef_construction)")
    await reindex(library, DEFAULT_EMBEDDER)
    assert new and await library.column(options) == [new]
