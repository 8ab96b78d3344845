"""Builders for what the model says. A script that the real model could not follow is refused, as "script: ..."."""

import itertools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import jsonschema

from tests.fakes.claude.request import digest, require

_serial = itertools.count(1)


@dataclass(frozen=True)
class Reply:
    blocks: Callable = lambda request: []
    stop_reason: str | None = None  # None: tool_use after a call, otherwise end_turn.
    stop_details: dict | None = None
    status: int = 200
    message: str = ""
    error_code: str | None = None
    retry_after: float | None = None
    breaks: str | None = None  # "error" or "close", halfway through
    delay: float = 0
    gap: float = 0


def to_reply(value):
    """Text stands for itself, a dict for JSON, and a list or tuple for its parts in order."""
    if isinstance(value, str):
        return Reply(lambda request: [_text(value, request)])
    if isinstance(value, dict):
        return as_json(value)
    return say(*value) if isinstance(value, list | tuple) else value


def say(*parts):
    """Text, citations, tool calls and searches in one reply, which ends the way its last part does."""
    replies = [to_reply(part) for part in parts]
    return replace(replies[-1], blocks=lambda request: [block for part in replies for block in part.blocks(request)])


def as_json(value):
    return to_reply(json.dumps(value, ensure_ascii=False))


def cite(claim, *words, **wrong):
    """The claim, citing for each of `words` the sentences that hold it. Keywords overwrite the citation's fields."""

    def blocks(request):
        found = [_locate(request, quote) for quote in words or [claim]]
        return [_cited(request, claim, found, wrong)]

    return Reply(blocks)


def best_sentence(request):
    """The default reply: quote and cite the inner block that shares most words with the question."""

    def shared(place):
        return len(_words(request.question) & _words(request.passages[place[0]]["content"][place[1]]["text"]))

    places = [(i, j, j + 1) for i, passage in enumerate(request.passages) for j in range(len(passage["content"]))]
    best = max(places, key=shared)
    return Reply(lambda request: [_cited(request, request.passages[best[0]]["content"][best[1]]["text"], [best], {})])


def call(name, /, **arguments):
    def blocks(request):
        require(name in request.tools, f"script: tool {name!r} was not offered")
        require(request.body.get("tool_choice", {}).get("type") != "none", "script: tool_choice forbids a call")
        if request.tools[name].get("strict"):
            _validate(arguments, request.tools[name]["input_schema"])
        return [{"type": "tool_use", "id": f"toolu_{next(_serial):06}", "name": name, "input": arguments}]

    return Reply(blocks)


def web_search(query, *urls):
    """A search and its hits; follow it with `web_cite`."""
    hits = [
        {"type": "web_search_result", "url": url, "title": url, "encrypted_content": digest(url), "page_age": None}
        for url in urls
    ]
    return Reply(lambda request: _searched(request, query, hits))


def web_error(code="unavailable", query="anything"):
    return Reply(
        lambda request: _searched(request, query, {"type": "web_search_tool_result_error", "error_code": code})
    )


def web_cite(claim, url, quote=None, title="A web page"):
    citation = {"type": "web_search_result_location", "url": url, "title": title, "encrypted_index": digest(url)}
    citation["cited_text"] = (quote or claim)[:150]
    return Reply(lambda request: [{"type": "text", "text": claim, "citations": [citation]}])


def pause_turn(reply=None):
    return replace(to_reply(reply or web_search("anything")), stop_reason="pause_turn")


def refusal(category="cyber"):
    return Reply(stop_reason="refusal", stop_details={"type": "refusal", "category": category, "explanation": None})


def empty():
    return Reply()


def cut_off(reply):
    """The first half of the reply, then max_tokens."""
    reply = to_reply(reply)
    return replace(reply, blocks=lambda request: truncated(reply.blocks(request), 0.5), stop_reason="max_tokens")


def http_error(status, retry_after=None, message="Scripted failure", code=None):
    return Reply(status=status, retry_after=retry_after, message=message, error_code=code)


def error_mid_stream(reply):
    return replace(to_reply(reply), breaks="error")


def ends_early(reply):
    return replace(to_reply(reply), breaks="close")


def slow(reply, seconds=0, gap=0):
    """Wait before the first byte, and `gap` between pieces of streamed text."""
    return replace(to_reply(reply), delay=seconds, gap=gap)


def truncated(blocks, share):
    room, kept = int(sum(len(block.get("text", "")) for block in blocks) * share), []
    for block in blocks:
        if room <= 0:
            break
        kept.append(block | {"text": block["text"][:room]} if "text" in block else block)
        room -= len(block.get("text", ""))
    return kept


def _text(text, request):
    if request.schema:
        try:
            _validate(json.loads(text), request.schema)
        except ValueError:
            require(False, f"script: the request asks for JSON, but the reply is {text!r}")
    return {"type": "text", "text": text}


def _validate(value, schema):
    error = jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(schema).iter_errors(value))
    require(error is None, f"script: {value} does not fit the schema: {error and error.message}")


def _words(text):
    return set(re.findall(r"\w+", text.casefold()))


def _locate(request, quote):
    """The shortest run of inner blocks that holds the words, as (result, start, end)."""
    wanted = "".join(quote.split())
    passages = [["".join(block["text"].split()) for block in passage["content"]] for passage in request.passages]
    runs = (
        (index, start, start + length)
        for length in range(1, max(map(len, passages), default=0) + 1)
        for index, texts in enumerate(passages)
        for start in range(len(texts) - length + 1)
        if wanted in "".join(texts[start : start + length])
    )
    found = next(runs, None)
    require(found, f"script: no search_result holds {quote!r}")
    return found


def _cited(request, claim, places, wrong):
    citations = []
    for index, start, end in places:
        passage = request.passages[index]
        if (passage.get("citations") or {}).get("enabled"):
            citation = {"type": "search_result_location", "source": passage["source"], "title": passage["title"]}
            citation["cited_text"] = "".join(block["text"] for block in passage["content"][start:end])
            citation |= {"search_result_index": index, "start_block_index": start, "end_block_index": end}
            citations.append(citation | wrong)
    return _text(claim, request) | ({"citations": citations} if citations else {})


def _searched(request, query, result):
    offered = request.tools.get("web_search", {}).get("type", "").startswith("web_search_")
    require(offered and not request.local, "script: web search was not offered")
    use_id = f"srvtoolu_{next(_serial):06}"
    return [
        {"type": "server_tool_use", "id": use_id, "name": "web_search", "input": {"query": query}},
        {"type": "web_search_tool_result", "tool_use_id": use_id, "content": result},
    ]
