import anthropic
import pytest

from tests.fakes import claude as script
from tests.fakes.claude import FakeClaude, call, cite

SEARCH = {"name": "search", "input_schema": {"type": "object", "properties": {"query": {"type": "string"}}}}
WEB = {"type": "web_search_20250305", "name": "web_search"}
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "name": "search", "input": {}}]}


def text(words):
    return {"type": "text", "text": words}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def passage(*sentences, cited=True):
    content = [text(sentence) for sentence in sentences]
    return {"type": "search_result", "source": "s", "title": "t", "content": content, "citations": {"enabled": cited}}


def result(use_id, *blocks):
    return {"type": "tool_result", "tool_use_id": use_id, "content": list(blocks)}


def output(**properties):
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return {"format": {"type": "json_schema", "schema": schema}}


ASK = user(passage("Parking is free."), passage("Be kind.", "Staff get 25 days of leave."), text("Days of leave?"))


@pytest.fixture
async def claude():
    async with FakeClaude() as claude:
        yield claude


def client_of(claude):
    return anthropic.AsyncAnthropic(base_url=claude.url, api_key=claude.api_key, max_retries=0)


async def send(claude, streaming=False, **options):
    request = {"model": "claude-sonnet-5-6", "max_tokens": 500, "messages": [user(text("Hello"))]} | options
    async with client_of(claude) as client:
        if not streaming:
            return await client.messages.create(**request)
        async with client.messages.stream(**request) as stream:
            return await stream.get_final_message()


@pytest.mark.parametrize("streaming", [False, True])
async def test_unscripted_it_thinks_then_cites_the_closest_sentence(claude, streaming):
    thinking, answer = (await send(claude, streaming, messages=[ASK])).content
    assert thinking.signature and answer.text == "Staff get 25 days of leave."
    [citation] = answer.citations
    assert (citation.search_result_index, citation.start_block_index, citation.end_block_index) == (1, 1, 2)
    assert claude.requests[0].first_text and claude.requests[0].usage["input_tokens"] > 10


async def test_replies_come_in_order_and_the_last_repeats(claude):
    claude.on("writer", cite("25.", "kind. Staff"), lambda request: cite("No.", "Parking", search_result_index=9))
    cited = [(await send(claude, system="A writer.", messages=[ASK])).content[1].citations[0] for _ in range(3)]
    assert [(c.search_result_index, c.end_block_index) for c in cited] == [(1, 2), (9, 1), (9, 1)]


async def test_json_must_fit_the_schema_that_was_sent(claude):
    claude.on("", {"ok": True}, {"ok": "yes"})
    assert (await send(claude, output_config=output(ok={"type": "boolean"}))).content[1].text == '{"ok": true}'
    with pytest.raises(anthropic.BadRequestError, match="does not fit"):
        await send(claude, output_config=output(ok={"type": "boolean"}))


@pytest.mark.parametrize("streaming", [False, True])
async def test_a_tool_loop_works_only_while_history_is_untouched(claude, streaming):
    claude.on("", [call("search", query="a"), call("search", query="b")], cite("It is free.", "Parking"))
    first = await send(claude, streaming, tools=[SEARCH])
    assert first.stop_reason == "tool_use" and [block.input["query"] for block in first.content[1:]] == ["a", "b"]
    results = user(*(result(block.id, passage("Parking is free.")) for block in first.content[1:]))
    history = [user(text("Hello")), first.to_param(), results]
    assert (await send(claude, tools=[SEARCH], messages=history)).content[1].citations
    with pytest.raises(anthropic.BadRequestError, match="changed after this thinking"):
        await send(claude, tools=[SEARCH], messages=history, system="New rules.")
    history[1] = {"role": "assistant", "content": first.content[1:]}
    with pytest.raises(anthropic.BadRequestError, match="thinking block is missing"):
        await send(claude, tools=[SEARCH], messages=history)


@pytest.mark.parametrize("streaming", [False, True])
async def test_a_paused_web_search_can_be_resumed(claude, streaming):
    url = "https://example.com/rates"
    claude.on("", script.pause_turn(script.web_search("rates", url)), [script.web_error(), script.web_cite("4%.", url)])
    first = await send(claude, streaming, tools=[WEB])
    assert first.stop_reason == "pause_turn" and first.usage.server_tool_use.web_search_requests == 1
    second = await send(claude, streaming, tools=[WEB], messages=[user(text("Hello")), first.to_param()])
    assert second.content[2].content.error_code == "unavailable" and second.content[3].citations[0].url == url


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "claude-2.1"}, "model"),
        ({"extra_headers": {"Authorization": "Bearer wrong"}}, "API key"),
        ({"extra_headers": {"anthropic-version": "1"}}, "anthropic-version"),
        ({"extra_body": {"temperature": 0}}, "temperature"),
        ({"messages": [ASK, {"role": "assistant", "content": "{"}]}, "prefill"),
        ({"messages": [user(passage(" "))]}, "non-whitespace"),
        ({"messages": [ASK], "output_config": output()}, "together with"),
        ({"messages": [user(passage("a"), passage("b", cited=False))]}, "or on none"),
        ({"messages": [user(passage("a", cited=False))], "tools": [WEB]}, "web search"),
        ({"output_config": output(n={"type": "integer", "minimum": 0})}, "minimum"),
        ({"output_config": output(n={"$ref": "#"})}, "recursion"),
        ({"output_config": output(**{f"f{n}": {"type": "string"} for n in range(25)})}, "optional"),
        ({"tools": [SEARCH | {"strict": True}]}, "additionalProperties"),
        ({"tools": [SEARCH], "tool_choice": {"type": "any"}}, "forcing"),
        ({"thinking": {"type": "disabled"}}, "thinking.type"),
        ({"messages": [ASK, USE, user(text("So?"))]}, "need a tool_result"),
        ({"messages": [ASK, USE, user(text("So?"), result("t1"))]}, "come before"),
        ({"messages": [ASK, USE, user(result("t1", passage("a"), text("b")))]}, "mixed"),
        ({}, "no reply"),
    ],
)
async def test_bad_requests_are_refused_and_recorded(claude, options, reason):
    with pytest.raises(anthropic.APIStatusError, match=reason):
        await send(claude, **options)
    assert len(claude.refusals) == 1


async def test_replies_can_stop_badly(claude):
    words = "Staff get 25 days of leave."
    claude.on("", script.refusal(), script.empty(), script.cut_off(words), script.ends_early(words))
    refused, nothing, short, unfinished = [await send(claude, streaming=True) for _ in range(4)]
    assert refused.stop_details.category == "cyber" and nothing.content == []
    assert (short.stop_reason, short.content[1].text) == ("max_tokens", "Staff get 25 ")
    assert unfinished.stop_reason is None
    claude.on("", script.error_mid_stream(words), script.http_error(429, retry_after=7))
    with pytest.raises(anthropic.APIStatusError) as broken:
        await send(claude, streaming=True)
    with pytest.raises(anthropic.RateLimitError) as limited:
        await send(claude)
    assert (broken.value.status_code, broken.value.type) == (200, "overloaded_error")
    assert limited.value.response.headers["retry-after"] == "7" and claude.refusals == []


async def test_models_can_be_looked_up(claude):
    async with client_of(claude) as client:
        assert (await client.models.retrieve("claude-haiku-4-5")).max_tokens == 64_000
        with pytest.raises(anthropic.NotFoundError):
            await client.models.retrieve("claude-2.1")


async def test_a_local_server_sees_neither_passages_nor_schema():
    async with FakeClaude(local_server=True) as local:
        local.on("", lambda request: request.text)
        reply = await send(local, model="qwen", messages=[ASK], output_config=output())
    assert [block.text for block in reply.content] == ["Days of leave?"]
