"""A repeated search is remembered, but never past a change or for another viewer."""

import asyncio
from contextlib import suppress
from importlib import import_module

from bot.app import open_services
from rag_engine.audience import Viewer
from rag_engine.retrieval import hybrid
from tests.support.library import Library
from tests.support.office import EASY, LEAVE


async def test_a_search_is_kept_for_its_viewer_only(library, monkeypatch):
    await library.add("leave.md", LEAVE, "user:U1")
    searches, search = [], hybrid.first_stage
    monkeypatch.setattr(hybrid, "first_stage", lambda *arguments: searches.append(1) or search(*arguments))
    assert (await library.ask(EASY)).text == (await library.ask(EASY)).text and len(searches) == 1
    assert (await library.ask(EASY, Viewer.company())).status == "not_found"


async def test_a_change_through_another_connection_counts_at_once(library):
    async with open_services(library.services.settings) as services:
        elsewhere, staff = Library(services), Viewer.company()
        assert await library.search(EASY, staff) == []
        await elsewhere.add("leave.md", LEAVE)
        assert "25 days" in (await library.ask(EASY, staff)).text
        await elsewhere.add("leave.md", LEAVE.replace("25", "30"))
        assert "30 days" in (await library.ask(EASY, staff)).text
        await elsewhere.add("leave.md", LEAVE.replace("25", "30"), "user:U1")
        assert await library.search(EASY, staff) == [] != await library.search(EASY)
        await elsewhere.remove("leave.md")
        assert await library.search(EASY) == []


async def test_searches_are_shared_until_they_expire(library, monkeypatch):
    await library.add("leave.md", LEAVE)
    made, first_stage = [], hybrid.first_stage
    monkeypatch.setattr(hybrid, "first_stage", lambda *arguments: made.append(1) or first_stage(*arguments))
    one, other = await asyncio.gather(library.search(EASY), library.search(EASY))
    assert one == other and len(made) == 1
    monkeypatch.setattr(import_module("rag_engine.retrieval.search"), "CACHE_SECONDS", 0)
    async with open_services(library.services.settings) as services:
        assert await Library(services).search(EASY) == await Library(services).search(EASY)
    assert len(made) == 3


async def test_a_search_that_fails_after_its_caller_has_left_is_not_kept(library, monkeypatch):
    await library.add("leave.md", LEAVE)
    started, left = asyncio.Event(), asyncio.Event()

    async def failing(*_):
        started.set()
        await left.wait()
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(hybrid, "first_stage", failing)
        caller = asyncio.create_task(library.search(EASY))
        await started.wait()
        caller.cancel()
        left.set()
        with suppress(asyncio.CancelledError):
            await caller
    assert "25 days" in (await library.search(EASY))[0].text
