import asyncio
import json
import os
import re
import sys
from pathlib import Path

import aiohttp
import pytest

from bot.chat.queue import inbox
from bot.chat.requests import Conversation, Question
from bot.monitoring.traces import trace_to
from bot.settings import load_settings
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.observers import observers
from rag_engine.request_id import as_request
from rag_engine.retrieval import hybrid
from tests.bot.chat.scenery import HANDBOOK, LEAVE
from tests.bot.driver import until
from tests.bot.slack.driver import workspace
from tests.fakes.collector import Collector, attributes


@pytest.fixture
async def collector(monkeypatch):
    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
    before = set(observers)
    async with Collector() as collector:
        yield collector
    observers.intersection_update(before)
    trace_to.cache_clear()


async def traces(collector, count):
    """Each question's span, with its steps in order."""

    async def arrived():
        return sum(span.name == "vouch.ask" for span in collector.spans) == count

    await until(arrived)
    spans = sorted(collector.spans, key=lambda span: span.start_time_unix_nano)
    return [(ask, [s for s in spans if s.parent_span_id == ask.span_id]) for ask in spans if ask.name == "vouch.ask"]


def names(steps):
    assert all(step.name.startswith("vouch.step.") for step in steps)
    return [step.name.removeprefix("vouch.step.") for step in steps]


async def test_questions_asked_at_once_each_get_a_trace_of_their_steps_with_no_text(claude, library, collector):
    await library.add("leave.md", HANDBOOK)
    trace_to(f"{collector.url}/v1/traces")
    answer, _ = await asyncio.gather(library.ask(LEAVE), library.ask("thanks"))
    found = {attributes(ask)["vouch.status"]: (ask, steps) for ask, steps in await traces(collector, 2)}
    assert names(found["chitchat"][1]) == ["understand", "small_talk", "decide"]
    ask, steps = found["answered"]
    path = ["understand", "recall", "plan", "route", "grade", "write", "ground", "decide", "check_rejections"]
    assert names(steps) == path
    spent = sum(attributes(event)["output"] for step in steps for event in step.events)
    assert spent == attributes(ask)["vouch.output_tokens"] == answer.usage.output_tokens > 0
    assert not re.search(rb"(?i)leave|25 days|employees|thanks", collector.received)


async def test_a_failed_step_gives_the_errors_type_and_not_its_message(library, collector, monkeypatch):
    async def fail(db, query, *_):
        raise ValueError(query.text)

    monkeypatch.setattr(hybrid, "first_stage", fail)
    trace_to(f"{collector.url}/v1/traces")
    with pytest.raises(ValueError, match="annual leave"):
        await library.ask(LEAVE)
    [(ask, steps)] = await traces(collector, 1)
    assert names(steps) == ["understand", "recall", "search"]
    step = steps[-1]
    assert attributes(ask)["vouch.status"] == "error" and attributes(step)["error.type"] == "ValueError"
    assert step.status.code == step.status.STATUS_CODE_ERROR and b"leave" not in collector.received


async def test_a_worker_process_is_scraped_and_carries_the_servers_id_into_its_log_and_spans(
    library, collector, tmp_path
):
    await library.add("leave.md", HANDBOOK)
    log = tmp_path / "log"
    async with workspace() as slack:
        monitored = {"VOUCH_LOG_FORMAT": "json", "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "VOUCH_API_TOKEN": "t"}
        person, place = (Identity(platform="slack", tenant=slack.team_id, id=x.id) for x in (slack.ana, slack.general))
        with as_request("from-the-server"):
            question = Question(person=person, conversation=Conversation(place=place), text=LEAVE)
            await inbox.accept(library.services, "key", question)
        with log.open("w") as output:
            worker = await asyncio.create_subprocess_exec(
                *(Path(sys.executable).with_name("vouch"), "worker", "--port", "0"),
                env=os.environ | slack.env("http") | monitored,
                stderr=output,
            )
        try:
            await slack.until(lambda: '"queue": "outbox"' in log.read_text() or worker.returncode is not None, 300)
            [url] = re.findall(r"http://127.0.0.1:\d+(?=\")", log.read_text())
            async with aiohttp.ClientSession(url) as client:
                assert 'vouch_answers_total{status="answered"} 1.0' in await (await client.get("/metrics")).text()
                assert (await client.get("/readyz")).status == 200
                assert [(await client.post(path)).status for path in ("/v1/ask", "/slack/events")] == [404, 404]
        finally:
            if worker.returncode is None:
                worker.terminate()
            await worker.wait()
    [(ask, steps)] = await traces(collector, 1)
    assert {attributes(span)["vouch.request_id"] for span in (ask, *steps)} == {"from-the-server"}
    assert [line["request_id"] for line in map(json.loads, log.read_text().splitlines()) if "status" in line] == [
        "from-the-server"
    ]
    assert collector.services == {"vouch"} and worker.returncode == 0


def test_the_endpoint_is_read_as_opentelemetry_defines_it_and_a_bad_one_is_named(monkeypatch):
    assert load_settings().monitoring.traces_url is None
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:4318/otel/")
    assert load_settings().monitoring.traces_url == "http://127.0.0.1:4318/otel/v1/traces"
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://127.0.0.1:4318/spans")
    assert load_settings().monitoring.traces_url == "http://127.0.0.1:4318/spans"
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "127.0.0.1:4317")
    with pytest.raises(VouchError, match=r"OTEL_EXPORTER_OTLP_ENDPOINT: .* HTTP"):
        load_settings()
