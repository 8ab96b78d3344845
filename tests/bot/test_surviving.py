"""Shutdown, a database that is away, and two workers with one job."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from bot.chat.queue import delivery, inbox
from rag_engine.retrieval import hybrid
from rag_engine.store.jobs import RetryLater
from tests.bot.chat.scenery import LEAVE


async def test_shutdown_finishes_a_question_in_flight(chat, slack, handbook, monkeypatch):
    searching, go_on, search, searches = asyncio.Event(), asyncio.Event(), hybrid.first_stage, []

    async def held(db, query, *rest):
        if query.text == LEAVE:
            searches.append(query)
            searching.set()
            await go_on.wait()
        return await search(db, query, *rest)

    async def workers_are_stopping():
        return len(await chat.db.all("SELECT id FROM procrastinate_workers")) == 1

    monkeypatch.setattr(hybrid, "first_stage", held)
    question = await slack.mention(LEAVE)
    await searching.wait()
    restarting = asyncio.create_task(chat.restart())
    await slack.until(workers_are_stopping)
    go_on.set()
    await chat.after(restarting)
    [reply] = slack.replies(question)
    assert "25 days" in reply.text and len(searches) == 1


@pytest.mark.parametrize("platform", ["slack-http"])
async def test_while_the_database_hangs_slack_is_told_to_retry_and_gets_one_answer(chat, slack, handbook, monkeypatch):
    async with chat.db.transaction() as connection:
        await connection.execute("LOCK inbox")
        with monkeypatch.context() as hurried:
            hurried.setattr(inbox, "ACKNOWLEDGE_SECONDS", 0.2)
            question = await slack.dm(LEAVE)
    assert question.ack.status == 500
    await chat.after(slack.redeliver(question))
    [reply] = slack.replies(question)
    assert "25 days" in reply.text


@pytest.mark.parametrize("platform", ["slack-http"])
async def test_the_jobs_of_a_burst_are_held_back_for_every_process_and_a_lone_one_is_not(chat, slack, monkeypatch):
    monkeypatch.setattr(inbox, "_MAKE_WAY_SECONDS", 3600)
    assert len(await chat.dm("help")) == 1

    async def all_wait():
        return len(inbox._listening) == 5

    async with chat.db.transaction() as connection:
        await connection.execute("LOCK inbox")
        burst = asyncio.gather(*(slack.dm("help") for _ in range(5)))
        await slack.until(all_wait)
    await burst
    assert len(await chat.db.all("SELECT id FROM procrastinate_jobs WHERE scheduled_at > now()")) >= 1


async def test_a_worker_that_was_taken_for_dead_does_not_post_again(chat, slack, handbook):
    await chat.mention(LEAVE)
    row = await chat.db.one("SELECT * FROM outbox")
    as_it_read_it = delivery.Pending(**row | {"posted": [], "delivered": 0})
    with pytest.raises(RetryLater):
        await delivery._Delivery(chat.services, as_it_read_it).run()
    assert len(slack.posts()) == 1


@pytest.mark.parametrize("platform", ["slack-http", "teams"])
async def test_a_question_is_stored_while_the_workers_hold_every_connection(chat):
    async with AsyncExitStack() as taken:
        held = [await taken.enter_async_context(chat.db.pool.connection()) for _ in range(chat.db.pool.max_size)]
        await getattr(chat, chat.platform).dm(LEAVE)
        assert len(await (await held[0].execute("SELECT key FROM inbox")).fetchall()) == 1
