"""The Messages endpoint: check the request, pick the scripted reply, send it whole or as a stream."""

import asyncio
import contextlib
import inspect
import json
import time
from dataclasses import replace

from aiohttp import web

from tests.fakes.claude import images, llama, rules, stream
from tests.fakes.claude.models import MODELS
from tests.fakes.claude.replies import best_sentence, to_reply, truncated
from tests.fakes.claude.request import Refused, Request, require, tokens
from tests.fakes.loopback import LoopbackServer

VERSIONS = ("2023-06-01", "2026-10-21")
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
THOUGHT = "Let me work out what is being asked."


def error_body(status, message, code=None):
    error = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
    return {"type": "error", "error": error | ({"details": {"error_code": code}} if code else {})}


def matches(matcher, request):
    return matcher in request.system if isinstance(matcher, str) else matcher(request)


class FakeClaude(LoopbackServer):
    api_key = "sk-ant-test"
    delay = 0  # Seconds before every reply.
    context = 8192  # Tokens that a local server has room for.

    def __init__(self, local_server=False):
        """`local_server` imitates llama-server: see `llama`."""
        self.local_server = local_server
        self.requests, self.refusals = [], []
        self._scripts, self._thoughtful_calls = [], set()

    def routes(self):
        return [
            web.post("/v1/messages", self._on_message),
            web.get("/v1/models/{id}", self._on_model),
            web.post("/{elsewhere:.*}", self._on_wrong_path),
        ]

    def env(self):
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": self.api_key}

    def on(self, matcher, *replies):
        """Answer matching requests with these replies in turn, repeating the last. The newest script wins.

        The matcher is part of the system prompt ("" for any) or a predicate. A reply may be a function, plain or
        async, of the request.
        """
        assert replies, "Give at least one reply"
        self._scripts.insert(0, (matcher, list(replies)))

    def asked(self, matcher):
        return [request for request in self.requests if matches(matcher, request)]

    async def _on_wrong_path(self, _):
        return self._refuse(Refused("File Not Found" if self.local_server else "Not found", 404))

    async def _on_model(self, http):
        name = http.match_info["id"]
        try:
            self._authenticate(http.headers)
            require(name in MODELS and not self.local_server, f"model: {name}", 404)
        except Refused as refusal:
            return self._refuse(refusal)
        info = {"type": "model", "id": name, "display_name": name, "created_at": "2026-01-01T00:00:00Z"}
        limits = {"max_input_tokens": MODELS[name].max_input, "max_tokens": MODELS[name].max_output}
        return web.json_response(info | limits | {"lifecycle": "active", "retires_at": None})

    async def _on_message(self, http):
        request = Request(await http.json(), self.local_server)
        self.requests.append(request)
        try:
            self._authenticate(http.headers)
            if self.local_server:
                llama.check(request, self.context)
            else:
                rules.check(request, self._thoughtful_calls)
            reply = await self._reply_to(request)
            await asyncio.sleep(self.delay + reply.delay)
            return await self._send(http, request, reply)
        except Refused as refusal:
            return self._refuse(refusal)
        finally:
            request.finished = time.monotonic()

    def _authenticate(self, headers):
        if not self.local_server:
            key = headers.get("x-api-key") or headers.get("Authorization", "").removeprefix("Bearer ")
            require(key == self.api_key, "invalid API key", 401)
            require(headers.get("anthropic-version") in VERSIONS, "anthropic-version: header is missing or unknown")

    def _refuse(self, refusal):
        self.refusals.append(str(refusal))
        return self._error(refusal.status, str(refusal))

    def _error(self, status, message, code=None, retry_after=None):
        if self.local_server:
            return web.json_response(llama.error_body(status, message), status=status)
        headers = self._headers() | ({} if retry_after is None else {"retry-after": str(retry_after)})
        body = error_body(status, message, code) | {"request_id": headers["request-id"]}
        return web.json_response(body, status=status, headers=headers)

    def _headers(self):
        return {} if self.local_server else {"request-id": f"req_{len(self.requests):06}"}

    async def _reply_to(self, request):
        replies = next((replies for matcher, replies in self._scripts if matches(matcher, request)), None)
        if replies is None:
            require(request.passages, f"script: no reply for the system prompt {request.system[:120]!r}")
            return best_sentence(request)
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply = reply(request) if callable(reply) else reply
        return to_reply(await reply if inspect.isawaitable(reply) else reply)

    async def _send(self, http, request, reply):
        streaming = request.body.get("stream")
        if reply.breaks == "error" and not streaming:
            reply = replace(reply, status=529, message="Overloaded")
        if reply.status != 200:
            return self._error(reply.status, reply.message, reply.error_code, reply.retry_after)
        message = self._message(request, reply)
        if streaming:
            return await self._stream(http, request, reply, message)
        if reply.breaks:
            http.transport.close()
        elif any(block["type"] == "text" for block in message["content"]):
            request.first_text = time.monotonic()
        return web.json_response(llama.message(message) if self.local_server else message, headers=self._headers())

    async def _stream(self, http, request, reply, message):
        events = list(llama.events(message) if self.local_server else stream.events(message))
        if reply.breaks:
            events = stream.first_half(events) + ([error_body(529, "Overloaded")] if reply.breaks == "error" else [])
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"} | self._headers())
        with contextlib.suppress(ConnectionError):  # The client may have given up.
            await response.prepare(http)
            for event in events:
                await response.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
                if stream.is_text(event):
                    request.first_text = request.first_text or time.monotonic()
                    await asyncio.sleep(reply.gap)
        return response

    def _message(self, request, reply):
        body, blocks = request.body, reply.blocks(request)
        calls = {block["id"] for block in blocks if block["type"] == "tool_use"}
        stop_reason = reply.stop_reason or ("tool_use" if calls else "end_turn")
        thinks = bool(blocks) and self._thinks(request)
        spent = tokens([block.get("text") or block.get("input") for block in blocks]) + thinks * tokens(THOUGHT)
        if spent > body["max_tokens"]:
            blocks, stop_reason = truncated(blocks, body["max_tokens"] / spent), "max_tokens"
        if thinks:
            blocks = [{"type": "thinking", "thinking": THOUGHT, "signature": request.signature(THOUGHT)}, *blocks]
            self._thoughtful_calls |= calls
        request.usage = {
            "input_tokens": tokens([request.text, body.get("tools"), request.schema]) + images.tokens(request.images),
            "output_tokens": min(spent, body["max_tokens"]),
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
        }
        results = [block["content"] for block in blocks if block["type"] == "web_search_tool_result"]
        if results:
            searches = sum(isinstance(result, list) for result in results)  # A failed search is not billed.
            request.usage["server_tool_use"] = {"web_search_requests": searches, "web_fetch_requests": 0}
        return {
            "type": "message",
            "id": f"msg_{self.requests.index(request):06}",
            "role": "assistant",
            "model": request.model,
            "content": blocks,
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "stop_details": reply.stop_details,
            "usage": request.usage,
        }

    def _thinks(self, request):
        if self.local_server or request.body.get("tool_choice", {}).get("type") in ("any", "tool"):
            return False
        setting = request.body.get("thinking", {}).get("type")
        if setting == "between_tools":
            return bool(request.tool_results)
        return setting != "disabled" if setting else MODELS[request.model].thinks_by_default
