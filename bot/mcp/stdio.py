"""MCP on standard input and output.

The database and the models are opened by the first tool call, on another thread, so the protocol never waits for them.
"""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, redirect_stdout
from typing import TypeVar

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from bot.mcp.server import build_server
from bot.python import background
from bot.services import Services
from rag_engine.errors import VouchError

log = logging.getLogger(__name__)
T = TypeVar("T")


def serve() -> None:
    """Until standard input closes."""
    build_server(_with_services, _lifespan).run()


async def _with_services(work: Callable[[Services], Awaitable[T]]) -> T:
    try:
        return await background.in_background(work)
    except VouchError as error:
        log.error("%s", error)  # It may name a folder or a host, which is not for the assistant.
        raise ToolError("Vouch cannot open its database. Run `vouch doctor` for the cause and the cure.") from None


@asynccontextmanager
async def _lifespan(_: MCPServer[None]) -> AsyncIterator[None]:
    # The SDK diverts the file descriptor only while it serves, so what a library left in Python's buffer would follow.
    with redirect_stdout(sys.stderr):
        try:
            yield
        finally:
            await asyncio.to_thread(background.close)
