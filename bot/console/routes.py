"""What a page declares. Paths are below `/console`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import ClassVar

from aiohttp import web

from bot.console.visit import Visit


@dataclass(frozen=True)
class Route:
    method: ClassVar[str]
    path: str
    handle: Callable[[Visit], Awaitable[web.Response]]
    admin: bool = False
    """A reviewer is refused."""


class Page(Route):
    """It changes nothing."""

    method = "GET"


class Action(Route):
    """It takes a form. After a `VouchError`, the form's page is shown again with the message and what was typed."""

    method = "POST"
