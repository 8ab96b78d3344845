"""The official client, over both transports and in both modes of the protocol."""

import json
import os
import sys
from contextlib import asynccontextmanager
from io import BytesIO
from pathlib import Path

import httpx2
import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from bot.mcp.endpoint import McpEndpoint
from rag_engine.engine import Engine
from tests.bot.chat.scenery import CODE, HANDBOOK, LEAVE, PARKING

SIGNED = {"Authorization": "Bearer s3cret"}
VERSIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
# The command, with a stand-in for a library that prints while Vouch opens its database.
NOISY_VOUCH = """
import sys
import bot.mcp.endpoint
from bot.cli import main
from bot.python import background
assert "mcp" not in sys.modules, "The server and the other commands must start without the SDK."
opened = background.open_services
background.open_services = lambda settings: print("noise", end="") or opened(settings)
main()
"""


@pytest.fixture
def token(monkeypatch):
    monkeypatch.setenv("VOUCH_API_TOKEN", "s3cret")
    monkeypatch.setenv("VOUCH_PUBLIC_URL", "https://vouch.example.com")


@pytest.fixture
async def http(token, services):
    McpEndpoint(services).register(server := web.Application())
    async with TestClient(TestServer(server)) as client:
        yield client


@asynccontextmanager
async def assistant(http, mode="auto"):
    """As through a proxy, which passes on its own name."""
    async with (
        httpx2.AsyncClient(headers=SIGNED | {"Host": "vouch.example.com"}, timeout=120, trust_env=False) as connection,
        Client(streamable_http_client(str(http.make_url("/mcp")), http_client=connection), mode=mode) as client,
    ):
        assert client.protocol_version == VERSIONS[mode]
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error and json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def failure(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize("mode", VERSIONS)
async def test_an_assistant_asks_searches_and_reads_company_documents_only(http, library, mode):
    await library.add("leave.md", HANDBOOK)
    await library.add("parking.md", PARKING, "user:U1")
    [private] = [passage for passage in await library.search(CODE) if "4711" in passage.text]
    private_answer = await library.answered(CODE)
    assert private_answer.citations[0].source == "parking.md"
    async with assistant(http, mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        required = {name: tool.input_schema["required"] for name, tool in tools.items()}
        assert required == {"ask": ["question"], "search": ["query"], "read_section": ["reference"]}
        assert "needs_review: This is a draft" in tools["ask"].description

        answer = await call(client, "ask", question=LEAVE)
        assert answer["status"] == "answered" and answer["confidence"] >= 0.8 and "25 days" in answer["text"]
        [passage] = (await call(client, "search", query=LEAVE, top_k=1))["passages"]
        for found in (answer["citations"][0], passage):
            section = await call(client, "read_section", reference=found["reference"])
            assert (section["source"], section["headings"]) == ("leave.md", found["headings"])
            assert "25 days" in section["text"] and not section["changed"]
        follow_up = await call(client, "ask", question="And contractors?", history=[{"question": LEAVE}])
        assert follow_up["citations"][0]["headings"] == ["Contractors"]

        unknown = await call(client, "ask", question=CODE)
        assert unknown["status"] == "not_found" and "Do not guess" in unknown["advice"]
        seen = json.dumps([unknown, await call(client, "search", query=CODE)])
        assert "4711" not in seen and "parking.md" not in seen
        nobody = "00000000-0000-0000-0000-000000000000"
        for hidden, absent in [
            (f"passage:{private.id}", "passage:999999"),
            (f"answer:{private_answer.id}:1", f"answer:{nobody}:1"),
        ]:
            refusal = await failure(client, "read_section", reference=hidden)
            assert refusal == await failure(client, "read_section", reference=absent)


async def test_a_reference_follows_its_document_and_ends_with_the_right_to_read_it(http, library):
    await library.add("leave.md", HANDBOOK)
    async with assistant(http) as client:
        cited = (await call(client, "ask", question=LEAVE))["citations"][0]["reference"]
        found = (await call(client, "search", query=LEAVE))["passages"][0]["reference"]
        await library.add("leave.md", HANDBOOK.replace("25 days", "28 days"))
        for reference in (cited, found):
            section = await call(client, "read_section", reference=reference)
            assert section["changed"] and "28 days" in section["text"] and "25 days" not in section["text"]
        for change in ("prominence = 'hidden'", "prominence = 'normal', audience = 'user:slack::U1'"):
            await library.db.execute(f"UPDATE documents SET {change}")
            for reference in (cited, found):
                assert "again" in await failure(client, "read_section", reference=reference)


async def test_a_failed_call_names_the_cure_and_gives_nothing_away(http, library, monkeypatch):
    async with assistant(http) as client:
        assert "empty" in await failure(client, "ask", question=" ")
        assert "the limit is 12,000" in await failure(client, "search", query="a" * 12_001)
        assert "top_k" in await failure(client, "search", query="a", top_k=0)
        assert "at most 10" in await failure(client, "ask", question="a", history=[{"question": "b"}] * 11)
        for reference in ("", "leave.md", "passage:" + "9" * 30, "answer:x:1"):
            assert "not a reference" in await failure(client, "read_section", reference=reference)
        monkeypatch.setattr(Engine, "search", lambda *_, **__: open("/no/such/folder"))  # noqa: PTH123, SIM115
        message = await failure(client, "search", query="a")
        assert "server's log" in message and "/no/such" not in message
        await library.db.pool.close()
        assert "database cannot be reached" in await failure(client, "read_section", reference="passage:1")


async def test_the_route_needs_the_token_and_refuses_other_sites(http):
    async def status(headers, **body):
        body = body or {"json": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}}
        usual = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
        return (await http.post("/mcp", headers=usual | headers, **body)).status

    assert [await status(headers) for headers in ({}, {"Authorization": "Bearer wrong"}, SIGNED)] == [401, 401, 200]
    assert await status(SIGNED | {"Origin": "https://vouch.example.com"}) == 200
    assert await status(SIGNED | {"Origin": "https://elsewhere.example.com"}) == 403
    assert await status(SIGNED, data=b"\xff{") == 400
    assert await status(SIGNED, data=BytesIO(b" " * (2**20 + 1))) == 413
    assert (await http.get("/mcp", headers=SIGNED)).status == 405


async def test_the_command_serves_company_documents_and_keeps_its_output_clean(library, tmp_path):
    await library.add("leave.md", HANDBOOK)
    await library.add("parking.md", PARKING, "user:U1")
    leave, code = [await library.answered(question) for question in (LEAVE, CODE)]
    output = tmp_path / "output"
    arguments = ["-c", '"$0" -c "$1" mcp | tee "$2"', sys.executable, NOISY_VOUCH, str(output)]
    async with Client(StdioServerParameters(command="sh", args=arguments, env=dict(os.environ))) as client:
        assert client.protocol_version == VERSIONS["auto"]
        assert "25 days" in (await call(client, "read_section", reference=f"answer:{leave.id}:1"))["text"]
        assert "No answer" in await failure(client, "read_section", reference=f"answer:{code.id}:1")
    assert {json.loads(line)["jsonrpc"] for line in output.read_text().splitlines()} == {"2.0"}


async def test_the_handshake_needs_no_database_and_a_call_does_not_say_where_it_is(tmp_path):
    env = os.environ | {"VOUCH_DATABASE_URL": f"postgresql:///vouch?host={tmp_path}"}
    command = StdioServerParameters(command=str(Path(sys.executable).with_name("vouch")), args=["mcp"], env=env)
    async with Client(command, mode="legacy") as client:
        assert client.protocol_version == VERSIONS["legacy"] and len((await client.list_tools()).tools) == 3
        message = await failure(client, "ask", question=LEAVE)
        assert "vouch doctor" in message and tmp_path.name not in message
