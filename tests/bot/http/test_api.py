import json
from contextlib import AsyncExitStack
from io import BytesIO
from uuid import UUID, uuid4

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from bot.app import open_services
from bot.http.api import Api
from bot.monitoring.routes import Monitoring
from bot.settings import load_settings
from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from rag_engine.knowledge.answers import load_record, save_answer
from tests.bot.chat.scenery import CODE, HANDBOOK, LEAVE, PARKING
from tests.fakes.claude.roles import WRITER
from tests.support.library import EVERYTHING

QUESTION = "How many days of leave do staff get?"
SIGNED = {"Authorization": "Bearer s3cret"}


@pytest.fixture
async def serve(database_url):
    async with AsyncExitStack() as stack:

        async def start(api_token="s3cret", **settings):
            services = await stack.enter_async_context(open_services(load_settings(api_token=api_token, **settings)))
            Api(services).register(server := web.Application())
            Monitoring(services.db, services.settings.monitoring.metrics_token).register(server)
            return await stack.enter_async_context(TestClient(TestServer(server))), services

        yield start


async def post(client, path, headers=SIGNED, **body):
    reply = await client.post(path, headers=headers, **body)
    return reply.status, await reply.json()


async def test_the_api_searches_and_answers_from_company_documents_only(serve, library):
    await library.add("leave.md", "# Leave\nStaff get 25 days of leave.")
    await library.add("hr.md", "Staff get 99 days of leave.", "channel:C1")
    await library.add("mine.md", "Staff get 98 days of leave.", "user:U1")
    client, _ = await serve()
    status, [hit] = await post(client, "/v1/search", json={"query": QUESTION + "\x00\ud800", "top_k": 5})
    assert (status, hit["source"], hit["title"]) == (200, "leave.md", "Leave") and {"text", "score"} <= set(hit)
    status, answer = await post(client, "/v1/ask", json={"question": QUESTION})
    assert status == 200 and set(answer) == {"id", "status", "text", "confidence", "citations", "trace", "usage"}
    assert "25 days" in answer["text"] and [c["source"] for c in answer["citations"]] == ["leave.md"]
    assert (await load_record(library.db, EVERYTHING, UUID(answer["id"]))).conversation is None


async def test_a_follow_up_is_read_in_the_light_of_the_turns_before_it(serve, library):
    await library.add("leave.md", HANDBOOK)
    client, _ = await serve()
    history = [{"question": LEAVE, "answer": "Employees get 99 days."}]
    status, answer = await post(client, "/v1/ask", json={"question": "And contractors?", "history": history})
    assert status == 200 and answer["citations"][0]["headings"] == ["Contractors"] and "99" not in answer["text"]
    assert await library.column("SELECT standalone FROM answers") == [LEAVE.replace("employees", "contractors")]
    for bad, cause in [
        (history * 11, "List should have at most 10 items"),
        ([{"question": " "}], "history.0.question: The question is empty"),
        ([{"question": "a", "answer": "b" * 12_001}], "history.0.answer"),
        ("earlier", "history: Input should be a list"),
        (["earlier"], "history.0: Input should be an object"),
    ]:
        status, reply = await post(client, "/v1/ask", json={"question": LEAVE, "history": bad})
        assert status == 400 and cause in reply["error"]


async def test_earlier_turns_reach_claude_masked_and_never_as_evidence(claude, serve, library):
    await library.add("leave.md", HANDBOOK)
    client, _ = await serve()
    card = "4111 1111 1111 1111"
    history = [
        {"question": f"Is {card} my card?", "answer": f"Your card is {card}.", "evidence": [str(uuid4())]},
        {"question": "Are you sure?", "answer": " "},
    ]
    status, answer = await post(client, "/v1/ask", json={"question": LEAVE, "history": history})
    assert status == 200 and [cited["source"] for cited in answer["citations"]] == ["leave.md"]
    [written] = claude.asked(WRITER)
    assert "Your card is" in json.dumps(written.body["messages"][1])
    assert not any(card in json.dumps(request.body) for request in claude.requests)


async def test_feedback_counts_once_for_each_user_and_only_on_answers_that_the_api_may_read(
    serve, library, vouch_here, tmp_path
):
    async def rate(answer, helpful, **more):
        return await post(client, "/v1/feedback", json={"id": str(answer), "helpful": helpful, **more})

    await library.add("leave.md", HANDBOOK)
    await library.add("parking.md", PARKING, "user:U1")
    client, _ = await serve()
    answer = (await post(client, "/v1/ask", json={"question": LEAVE}))[1]["id"]
    assert await rate(answer, True) == await rate(answer, True) == (200, {"id": answer, "helpful": True})
    for user, helpful in [("ana", True), ("ana", False), ("bo", False), ("cy", True), ("cy", None)]:
        assert (await rate(answer, helpful, user=f"{user}@example.com"))[0] == 200
    assert (await rate(answer, "no"))[0] == (await rate("7", True))[0] == 400

    restricted, in_private = await library.answered(CODE), await library.ask(LEAVE, Viewer.company())
    async with library.db.transaction() as connection:
        await save_answer(connection, in_private, Viewer.company(), private=True)
    unknown = await rate(uuid4(), False)
    assert unknown[0] == 404 and unknown == await rate(restricted.id, False) == await rate(in_private.id, False)

    report = vouch_here("report", "--json", "--out", tmp_path / "report.html").json
    assert (report["likes"], report["dislikes"]) == (1, 2)
    assert [(one["title"], one["dislikes"]) for one in report["most_disliked"]] == [("Leave policy", 2)]
    assert "example.com" not in str(await library.column("SELECT person FROM feedback"))


async def test_a_setting_puts_the_metrics_behind_a_token_of_their_own(serve):
    client, _ = await serve(metrics_token="scrape")
    given = [{}, SIGNED, {"Authorization": "Bearer scrape"}]
    assert [(await client.get("/metrics", headers=headers)).status for headers in given] == [401, 401, 200]
    assert [(await client.get(path)).status for path in ("/healthz", "/readyz")] == [200, 200]
    assert (await post(client, "/v1/ask", given[2], json={"question": QUESTION}))[0] == 401


async def test_only_the_token_opens_it(serve):
    client, _ = await serve()
    for given in (None, "Bearer", "Bearer s3cre", "Bearer s3crét", "Basic s3cret", "s3cret"):
        for path in ("/v1/search", "/v1/ask", "/v1/feedback"):
            headers = {"Authorization": given} if given else {}
            assert (await post(client, path, headers, json={"query": "a", "question": "a"}))[0] == 401


async def test_a_refused_call_is_logged_with_its_status(serve, caplog):
    client, _ = await serve()
    with caplog.at_level("INFO", "bot.http.api"):
        await post(client, "/v1/ask", {}, json={"question": QUESTION})
    assert [r.facts for r in caplog.records if r.name == "bot.http.api"] == [{"route": "/v1/ask", "http_status": 401}]


async def test_without_a_token_it_is_off_and_health_still_answers(serve):
    client, _ = await serve(api_token=None)
    status, reply = await post(client, "/v1/ask", {"Authorization": "Bearer "}, json={"question": QUESTION})
    assert status == 404 and "VOUCH_API_TOKEN" in reply["error"]
    assert [(await client.get(path)).status for path in ("/healthz", "/readyz")] == [200, 200]


async def test_a_bad_body_is_told_what_is_wrong(serve):
    client, _ = await serve()
    for body, expected, cause in [
        (b"", 400, "not JSON"),
        (b"\xff{", 400, "not JSON"),
        (b"[" * 100_000, 400, "not JSON"),
        (b"[]", 400, "body"),
        (b"{}", 400, "query"),
        (b'{"query": 7}', 400, "query"),
        (b'{"query": " "}', 400, "empty"),
        (b'{"query": "a", "top_k": 0}', 400, "top_k"),
        (b'{"query": "a", "top_k": true}', 400, "top_k"),
        (b'{"query": "%s"}' % (b"a" * 20_000), 400, "limit"),
        (b" " * (2**20 + 1), 413, "too large"),
    ]:
        status, reply = await post(client, "/v1/search", data=BytesIO(body))
        assert status == expected and cause in reply["error"]


async def test_a_failure_is_a_json_error_that_gives_nothing_away(serve, monkeypatch):
    async def fail(*_):
        raise RuntimeError("secret")

    monkeypatch.setattr(Engine, "search", fail)
    client, _ = await serve()
    status, reply = await post(client, "/v1/search", json={"query": "a"})
    assert status == 500 and "secret" not in reply["error"]


async def test_without_its_database_it_is_alive_but_not_ready(serve):
    client, services = await serve()
    await services.db.pool.close()
    assert [(await client.get(path)).status for path in ("/healthz", "/readyz")] == [200, 503]
    assert (await post(client, "/v1/ask", json={"question": QUESTION}))[0] == 503


async def test_a_wrong_route_or_method_gets_an_error_in_json(serve):
    client, _ = await serve()
    status, reply = await post(client, "/v1/answer", json={})
    assert status == 404 and "/v1/ask" in reply["error"]
    response = await client.get("/v1/ask")
    assert (response.status, response.headers["Allow"]) == (405, "POST") and "POST" in (await response.json())["error"]
