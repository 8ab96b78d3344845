import asyncio

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from prometheus_client.parser import text_string_to_metric_families
from workflows import Workflow, step
from workflows.events import Event, StartEvent, StopEvent

from bot.monitoring import routes
from rag_engine.answering.instrumentation import observed_steps
from rag_engine.retrieval import hybrid
from tests.bot.chat.scenery import LEAVE
from tests.fakes.claude.roles import WRITER


async def scrape(url):
    """Each sample by its name and its labels' values, which are in the order of the labels' names."""
    async with aiohttp.request("GET", f"{url}/metrics", raise_for_status=True) as reply:
        families = text_string_to_metric_families(await reply.text())
    return {(s.name, *(v for _, v in sorted(s.labels.items()))): s.value for f in families for s in f.samples}


@pytest.fixture
async def url(services):
    """Metrics, with no workers to empty the queues."""
    routes.Monitoring(services.db).register(server := web.Application())
    async with TestServer(server) as running:
        yield f"http://127.0.0.1:{running.port}"


async def test_an_answer_shows_in_the_statuses_steps_and_tokens_and_its_words_do_not(claude, chat, handbook):
    await chat.mention(LEAVE)
    await chat.mention("thanks")
    seen = await scrape(chat.url)
    assert [seen["vouch_answers_total", status] for status in ("answered", "chitchat", "error")] == [1, 1, 0]
    assert [seen["vouch_step_seconds_count", name] for name in ("understand", "write", "ground")] == [2, 1, 1]
    assert 0 < seen["vouch_step_seconds_sum", "write"] < seen["vouch_answer_seconds_sum",]
    [written], settings = claude.asked(WRITER), chat.services.settings
    for kind in ("input", "output"):
        assert seen["vouch_tokens_total", kind, settings.claude.writer_model] == written.usage[f"{kind}_tokens"]
        assert seen["vouch_tokens_total", kind, settings.claude.planner_model] > 0
    assert not any(word in str(seen).lower() for word in ("leave", chat.ana.id.lower(), chat.general.id.lower()))


async def test_a_question_that_fails_counts_as_an_error(url, library, monkeypatch):
    monkeypatch.setattr(hybrid, "first_stage", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        await library.ask(LEAVE)
    seen = await scrape(url)
    assert seen["vouch_answers_total", "error"] == seen["vouch_step_seconds_count", "understand"] == 1


async def test_any_step_is_timed_without_being_named_anywhere(url):
    class Half(Event):
        pass

    class Novel(Workflow):
        @step
        async def first(self, _: StartEvent) -> Half:
            return Half()

        @step
        def second(self, _: Half) -> StopEvent:
            return StopEvent("done")

    with observed_steps():
        assert await Novel().run() == "done"
    await Novel().run()  # A program's own workflow is none of Vouch's business.
    seen = await scrape(url)
    assert seen["vouch_step_seconds_count", "first"] == seen["vouch_step_seconds_count", "second"] == 1


async def test_each_queue_shows_its_depth_and_how_long_its_oldest_job_has_waited(url, services):
    async with services.db.transaction() as connection:
        for key in "abcd":
            await services.jobs.enqueue(connection, "questions", key, key)
    await services.db.execute("UPDATE procrastinate_events SET at = now() - (5 - job_id) * interval '1 hour'")
    await services.db.execute("UPDATE procrastinate_jobs SET status = 'doing' WHERE id IN (1, 2, 3)")
    await services.db.execute("UPDATE procrastinate_jobs SET status = 'failed' WHERE id = 2")
    await services.db.execute("UPDATE procrastinate_jobs SET status = 'todo' WHERE id = 3")  # A retry.
    seen = await scrape(url)
    assert [seen["vouch_queue_jobs", "questions", state] for state in ("waiting", "running", "failed")] == [2, 1, 1]
    assert seen["vouch_queue_oldest_job_seconds", "questions"] // 3600 == 2
    assert seen["vouch_queue_jobs", "uploads", "waiting"] == seen["vouch_queue_oldest_job_seconds", "uploads"] == 0
    assert seen["vouch_database_up",] == 1


async def test_without_the_database_the_queues_are_left_out_and_the_rest_is_served(url, services):
    await services.db.pool.close()
    seen = await scrape(url)
    assert seen["vouch_database_up",] == 0 and ("vouch_answers_total", "answered") in seen
    assert not [key for key in seen if key[0].startswith("vouch_queue")]


async def test_a_database_that_hangs_does_not_hold_up_scrapes_or_get_a_query_from_each(url, services, monkeypatch):
    monkeypatch.setattr(routes, "_DATABASE_SECONDS", 0.1)
    async with services.db.transaction() as connection:
        await connection.execute("LOCK procrastinate_jobs")
        assert [seen["vouch_database_up",] for seen in await asyncio.gather(*map(scrape, [url] * 5))] == [0] * 5
        blocked = "SELECT FROM pg_locks WHERE NOT granted AND relation = 'procrastinate_jobs'::regclass"
        assert len(await services.db.all(blocked)) <= 1
    monkeypatch.setattr(routes, "_DATABASE_SECONDS", 60)
    assert (await scrape(url))["vouch_database_up",] == 1
