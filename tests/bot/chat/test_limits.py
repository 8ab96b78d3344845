import asyncio
import logging
from dataclasses import replace

import pytest

from bot import logs
from bot.chat import phrases
from bot.chat.features import FEATURES
from bot.chat.features.reviews import phrases as review_phrases
from bot.chat.queue.pacing import LATE_INTERVAL
from rag_engine.retrieval import hybrid
from tests.bot.chat.scenery import LEAVE, only_slack


async def test_someone_who_asks_too_fast_is_told_when_to_try_again_even_by_another_process(chat, handbook):
    await chat.restart(user_questions_per_minute=1)
    [first] = await chat.mention(LEAVE)
    await chat.restart()
    [second] = await chat.mention(LEAVE)
    [other] = await chat.mention(LEAVE, user=chat.ben)
    assert "25 days" in first.text and "25 days" in other.text
    assert "Try again in" in second.text and "25 days" not in second.text
    await chat.db.execute("UPDATE inbox SET received_at = received_at - interval '61 seconds'")
    assert "25 days" in (await chat.mention(LEAVE))[0].text


async def test_the_workspace_has_a_limit_too(chat, handbook):
    await chat.restart(workspace_questions_per_minute=1)
    await chat.mention(LEAVE)
    [reply] = await chat.mention(LEAVE, user=chat.ben)
    assert reply.text.startswith(phrases.TOO_BUSY.partition("{")[0])


async def test_past_the_daily_budget_vouch_quotes_and_says_when_claude_is_back(claude, chat, handbook):
    await chat.restart(daily_tokens=1)
    await chat.mention(LEAVE)
    calls = len(claude.requests)
    [reply] = await chat.mention(LEAVE)
    assert len(claude.requests) == calls > 0
    assert "25 days" in reply.text and "budget" in reply.text and "midnight UTC" in reply.text


@only_slack
async def test_the_defaults_admit_fifty_people_at_once(chat, slack, handbook):
    people = [slack.add_user(f"person{n}") for n in range(50)]
    await chat.after(asyncio.gather(*(slack.dm(LEAVE, user=person) for person in people)))
    assert all(["25 days" in reply.text for reply in slack.dms(person)] == [True] for person in people)


@only_slack
async def test_questions_in_one_thread_are_answered_in_order(chat, slack, handbook):
    async def ask():
        first = await slack.mention(LEAVE)
        await slack.mention("And for contractors?", thread=first)
        await slack.mention("thanks", thread=first)

    replies = await chat.after(ask())
    assert [word in reply.text for word, reply in zip(("25 days", "10 days", "welcome"), replies, strict=True)] == [
        True
    ] * 3


@only_slack
async def test_uploads_that_take_for_ever_do_not_hold_up_a_question(chat, slack, handbook, monkeypatch):
    finish = asyncio.Event()

    async def stuck(exchange, upload):
        await finish.wait()
        await exchange.close()

    monkeypatch.setitem(FEATURES.requests, "upload", replace(FEATURES.requests["upload"], run=stuck))
    for person in (chat.ana, chat.ben, chat.admin):
        await slack.command("/vouch ingest https://wiki.invalid/a", user=person)
    question = await slack.mention(LEAVE)
    assert "25 days" in (await slack.until(lambda: slack.replies(question)))[0].text
    finish.set()
    await chat.settle()


async def through_an_outage(chat, slack, questions, meanwhile=lambda: None):
    async def ask():
        slack.fail("chat.postMessage", 503, times=questions)
        slack.fail("chat.postMessage", 429, times=questions, retry_after=2)
        for _ in range(questions):
            await slack.mention(LEAVE)

        async def answered():
            return len(await chat.db.all("SELECT 1 FROM answers")) == questions

        await slack.until(answered)
        meanwhile()
        await chat.db.execute("UPDATE inbox SET received_at = received_at - interval '599 seconds'")

    return await chat.after(ask())


@only_slack
async def test_after_an_outage_answers_are_paced_and_say_that_they_are_late(chat, slack, handbook):
    replies = await through_an_outage(chat, slack, 3)
    assert len(replies) == 3 and all("25 days" in r.text and "Sorry for the delay" in r.text for r in replies)
    turns = await chat.library.column("SELECT not_before FROM outbox ORDER BY 1")
    assert (turns[2] - turns[0]).total_seconds() >= 2 * LATE_INTERVAL


@only_slack
async def test_a_late_answer_is_withheld_if_outsiders_have_joined_since(chat, slack, handbook, monkeypatch):
    async def outsiders(conversation):
        return False

    directory = chat.services.platforms["slack"].directory
    [reply] = await through_an_outage(
        chat, slack, 1, lambda: monkeypatch.setattr(directory, "only_members_in", outsiders)
    )
    assert "25 days" not in reply.text and review_phrases.ANSWER_GONE in reply.text


@only_slack
@pytest.mark.parametrize(("level", "shown"), [("info", False), ("debug", True)])
async def test_the_log_names_a_failure_without_the_question(chat, monkeypatch, capsys, level, shown):
    async def fail(db, query, *_):
        raise ValueError(query.text)

    monkeypatch.setattr(hybrid, "first_stage", fail)
    monkeypatch.setattr(logging.root, "handlers", [])
    logs.log_to_stderr(level)
    await chat.mention(LEAVE)
    written = capsys.readouterr().err
    assert "ValueError" in written and (LEAVE in written) == shown
