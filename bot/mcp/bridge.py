"""Runs the SDK's ASGI application for one aiohttp request. Nothing is kept, so any server can take the next."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import httpx2
from aiohttp import web
from mcp.server.transport_security import TransportSecuritySettings

from bot.mcp.server import build_server
from bot.services import Services

T = TypeVar("T")
_NOT_FORWARDED = {b"authorization", b"content-encoding", b"content-length", b"transfer-encoding"}


class Bridge:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._server = build_server(self._with_services)
        own_origin = services.settings.console.public_url
        # A proxy may send any Host. Checking it guards against DNS rebinding, which cannot supply the token.
        self._security = TransportSecuritySettings(
            validate_host=False, allowed_origins=[own_origin] if own_origin else []
        )

    async def forward(self, request: web.Request, body: bytes) -> web.Response:
        app = self._server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=self._security
        )
        headers = [(name, value) for name, value in request.raw_headers if name.lower() not in _NOT_FORWARDED]
        forwarded = httpx2.Request("POST", "http://vouch/mcp", headers=headers, content=body)
        async with self._server.session_manager.run():  # Each application has its own, which runs once.
            reply = await httpx2.ASGITransport(app).handle_async_request(forwarded)
        return web.Response(status=reply.status_code, headers=reply.headers.multi_items(), body=await reply.aread())

    async def _with_services(self, work: Callable[[Services], Awaitable[T]]) -> T:
        task = asyncio.ensure_future(work(self._services))
        try:
            return await asyncio.shield(task)
        finally:
            task.cancel()
