import json
import logging
import re
from io import StringIO

import aiohttp
import pytest

from bot import logs
from rag_engine.retrieval import hybrid
from tests.bot.chat.scenery import LEAVE, everywhere


@pytest.fixture
def overrides():
    return {"api_token": "s3cret"}


@pytest.fixture
def start_log(monkeypatch):
    def start(form):
        monkeypatch.setattr(logging.root, "handlers", [])
        logs.log_to_stderr("info", form)
        logging.root.handlers[0].setStream(written := StringIO())
        return written

    yield start
    logging.captureWarnings(False)


def lines(written):
    return [json.loads(line) for line in written.getvalue().splitlines()]


@everywhere
async def test_one_id_follows_a_question_from_its_event_to_its_reply(chat, handbook, start_log):
    written = start_log("json")
    await chat.mention(LEAVE)
    await chat.mention("thanks")
    answers = [line for line in lines(written) if line["message"] == "Answered a question"]
    assert [line["status"] for line in answers] == ["answered", "chitchat"]
    assert answers[0]["request_id"] != answers[1]["request_id"]
    for answer in answers:
        story = {(x["message"], x.get("queue")) for x in lines(written) if x.get("request_id") == answer["request_id"]}
        assert {
            ("Queued a request", "questions"),
            ("Finished a job", "questions"),
            ("Finished a job", "outbox"),
        } < story
    assert "leave" not in written.getvalue() and chat.ana.id not in written.getvalue()


async def test_a_failure_is_one_line_with_the_id_and_without_the_question(chat, start_log, monkeypatch):
    async def fail(db, query, *_):
        raise ValueError(query.text)

    monkeypatch.setattr(hybrid, "first_stage", fail)
    written = start_log("json")
    await chat.mention(LEAVE)
    [queued] = [line for line in lines(written) if line["message"] == "Queued a request"]
    [failed] = [line for line in lines(written) if line["level"] == "error"]
    assert failed["request_id"] == queued["request_id"] and "ValueError" in failed["exception"]
    assert LEAVE not in written.getvalue()


async def test_a_callers_id_is_returned_and_logged_and_an_odd_one_is_replaced(chat, start_log):
    async def returned(given, path="/v1/ask", token="s3cret"):
        headers = {"Authorization": f"Bearer {token}"} | ({} if given is None else {"X-Request-Id": given})
        async with aiohttp.request("POST", chat.url + path, headers=headers, json={"question": "thanks"}) as reply:
            return reply.headers["X-Request-Id"]

    written = start_log("text")
    assert await returned("ticket-7") == await returned("ticket-7", token="no") == "ticket-7"
    assert await returned("ticket-8", "/nowhere") == "ticket-8"
    assert re.search(r" INFO \S+ Answered a question .*status=chitchat.* request_id=ticket-7\n", written.getvalue())
    made = [await returned(odd) for odd in (None, "", "two words", 'a"b', "é", "%s", "a" * 129)]
    assert len(set(made)) == 7 and all(re.fullmatch("[0-9a-f]{32}", one) and one in written.getvalue() for one in made)
