"""`POST /mcp`, which checks the API token and hands the request to the SDK."""

import asyncio
import logging
from typing import TYPE_CHECKING

from aiohttp import web

from bot.http.access import error_reply, require_api_token
from bot.services import Services

if TYPE_CHECKING:
    from bot.mcp.bridge import Bridge

log = logging.getLogger(__name__)


class McpEndpoint:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._bridge: Bridge | None = None
        self._loading = asyncio.Lock()

    def register(self, server: web.Application) -> None:
        server.router.add_post("/mcp", self.receive)

    async def receive(self, request: web.Request) -> web.Response:
        reply = await self._respond(request)
        log.info("Served an MCP call", extra={"facts": {"route": request.path, "http_status": reply.status}})
        return reply

    async def _respond(self, request: web.Request) -> web.Response:
        if (refusal := require_api_token(request, self._services.settings.api.token)) is not None:
            return refusal
        try:
            body = await request.read()
        except web.HTTPRequestEntityTooLarge:
            return error_reply(413, "The body is too large. Send a shorter question.")
        async with self._loading:
            if not self._bridge:
                self._bridge = await asyncio.to_thread(self._load)  # Meanwhile, chat events are acknowledged.
        return await self._bridge.forward(request, body)

    def _load(self) -> "Bridge":
        from bot.mcp.bridge import Bridge

        return Bridge(self._services)
