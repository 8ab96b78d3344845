"""Carrying a payload to the bot, as signed HTTP or as a Socket Mode envelope, and waiting for the acknowledgement."""

import asyncio
import hashlib
import hmac
import json
import time
from dataclasses import dataclass, field
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from tests.fakes.slack.server import SlackServer


@dataclass
class Ack:
    status: int | None  # None: no answer came. Over a socket, an acknowledgement counts as 200.
    body: dict
    latency: float
    kind: str
    payload: dict = field(repr=False)
    errors: dict = field(default_factory=dict)  # of a submitted modal, by field label


class Delivery(SlackServer):
    ack_timeout = 10  # Slack allows 3 s, but a busy test machine is not the bot's fault; see Ack.latency.

    def __init__(self, scopes=None):
        super().__init__(scopes)
        self.sockets, self._waiting, self._bot_url = [], {}, None

    def routes(self):
        return [*super().routes(), web.get("/socket", self._on_socket)]

    async def __aexit__(self, *details):
        for socket in list(self.sockets):
            await socket.close()
        await super().__aexit__(*details)

    def deliver_to(self, url):
        """Use HTTP. Without this call, deliveries wait for the bot to open a socket."""
        self._bot_url = url

    async def refresh_socket(self):
        """Ask the bot to reconnect, as Slack does every few hours."""
        await self.sockets.pop().send_json({"type": "disconnect", "reason": "refresh_requested"})

    async def deliver(self, kind, payload, *, retry=0, team=None, sibling=None, bad_signature=False, stale=False):
        """`kind` is the envelope type: events_api, slash_commands or interactive.

        `team` is another workspace's installation. `sibling` is the workspace of the same organisation that the
        person acted in, through a channel that the two share.
        """
        if sibling and kind == "interactive":
            payload = payload | {"team": {"id": sibling}, "enterprise": {"id": self.enterprise}}
        elif sibling:
            payload = payload | {"team_id": sibling, "enterprise_id": self.enterprise}
        if team:
            payload = json.loads(json.dumps(payload).replace(self.team_id, team))
        if self._bot_url:
            sending = self._post(kind, payload, retry, bad_signature, stale)
        else:
            assert not (bad_signature or stale), "Socket Mode envelopes are not signed"
            await self.until(lambda: self.sockets)
            sending = self._push(kind, payload, retry)
        started = time.monotonic()
        try:
            status, body = await asyncio.wait_for(sending, self.ack_timeout)
        except (TimeoutError, ConnectionError, aiohttp.ClientError):
            status, body = None, {}
        return Ack(status, body, time.monotonic() - started, kind, payload)

    async def _post(self, kind, payload, retry, bad_signature, stale):
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            form = {"payload": json.dumps(payload)} if kind == "interactive" else payload
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        timestamp = str(int(time.time()) - (600 if stale else 0))
        secret = "another-secret" if bad_signature else self.signing_secret
        digest = hmac.new(secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256).hexdigest()
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": timestamp,
            "X-Slack-Signature": f"v0={digest}",
        }
        if retry:
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"}
        async with aiohttp.request("POST", self._bot_url, data=body.encode(), headers=headers) as response:
            text = await response.text()
            if text and response.content_type == "application/json":
                return response.status, json.loads(text)
            return response.status, {"text": text} if text else {}

    async def _push(self, kind, payload, retry):
        envelope_id = self.new_id("E")
        envelope = {"envelope_id": envelope_id, "type": kind, "accepts_response_payload": kind != "events_api"}
        if kind == "events_api":
            envelope |= {"retry_attempt": retry, "retry_reason": "timeout" if retry else ""}
        acknowledged = self._waiting[envelope_id] = asyncio.get_running_loop().create_future()
        await self.sockets[-1].send_json(envelope | {"payload": payload})
        return 200, await acknowledged

    async def _on_socket(self, request):
        socket = web.WebSocketResponse(timeout=0.5)
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets.append(socket)
        try:
            async for frame in socket:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    reply = frame.json()
                    waiting = self._waiting.pop(reply.get("envelope_id"), None)
                    if waiting and not waiting.done():
                        waiting.set_result(reply.get("payload") or {})
        finally:
            if socket in self.sockets:
                self.sockets.remove(socket)
        return socket
