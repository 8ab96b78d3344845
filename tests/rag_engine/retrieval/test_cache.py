"""A repeated search is remembered, but never past a change or for another viewer."""

import asyncio
from contextlib import suppress

from bot.app import open_services
from rag_engine.audience import Viewer
from rag_engine.expiring import Expiring
from rag_engine.retrieval.search import Searcher
from tests.support.library import Library
from tests.support.office import EASY, LEAVE


async def test_a_search_is_kept_for_its_viewer_only(library, monkeypatch):
    await library.add("leave.md", LEAVE, "user:U1")
    searches, search = [], Searcher.first_stage
    monkeypatch.setattr(Searcher, "first_stage", lambda *arguments: searches.append(1) or search(*arguments))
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


async def test_lookups_are_shared_until_they_expire():
    cache, made = Expiring(120), []

    async def look_up():
        made.append(1)
        return len(made)

    assert await asyncio.gather(cache.get("a", look_up), cache.get("a", look_up)) == [1, 1]
    cache.seconds = 0
    assert await cache.get("a", look_up) == 2


async def test_a_lookup_that_fails_after_its_caller_has_left_is_not_kept():
    cache, left = Expiring(120), asyncio.Event()

    async def failing():
        await left.wait()
        raise OSError

    with suppress(TimeoutError):
        await asyncio.wait_for(cache.get("a", failing), 0.01)
    left.set()
    await asyncio.sleep(0.01)
    assert await cache.get("a", lambda: asyncio.sleep(0, "found")) == "found"
