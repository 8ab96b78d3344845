"""Calls Microsoft Graph as the app, and does not wait long for it."""

import asyncio
from collections.abc import Mapping
from functools import partial
from typing import Any

import aiohttp
from async_lru import alru_cache
from yarl import URL

from bot.chat.platform import Undeliverable
from bot.settings.platforms import TeamsSettings
from bot.teams.connector import TOKEN_SECONDS, Connector, request, sign_in
from bot.teams.records import Place
from rag_engine.store import RetryLater

_TIMEOUT_SECONDS = 5


class Forbidden(Undeliverable):
    """The app lacks a permission."""


class NotFound(Undeliverable):
    pass


class GraphDown(RetryLater):
    """Unlike the Connector, Graph may be blocked for good, so no answer waits long for it."""


async def entra_group(connector: Connector, channel: Place) -> str:
    """Graph's id for the channel's team."""
    team = await connector.call(channel.id, "GET", "teams", channel.team or "")
    if not (group := team.get("aadGroupId")):
        raise Undeliverable("Teams named no Entra group")
    return str(group)


class GraphApi:
    def __init__(self, settings: TeamsSettings, session: aiohttp.ClientSession) -> None:
        self._session, self._base = session, URL(settings.graph_url)
        self._token = alru_cache(ttl=TOKEN_SECONDS)(partial(sign_in, settings, session, str(self._base).rstrip("/")))

    async def pages(self, *path: str, params: Mapping[str, str] | None = None) -> list[dict[str, Any]]:
        pages = [await self.call("GET", *path, params=params)]
        while following := pages[-1].get("@odata.nextLink"):
            # Only its query is taken, so that the bearer can go nowhere else.
            pages.append(await self.call("GET", *path, params=URL(following).query))
        return pages

    async def call(self, method: str, *path: str, **options: Any) -> dict[str, Any]:
        url = self._base.joinpath("v1.0", *path)
        try:
            headers = {"Authorization": f"Bearer {await self._token()}"}
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                status, reply = await request(self._session, method, url, headers=headers, **options)
        except TimeoutError:
            raise GraphDown("Graph did not answer in time") from None
        except RetryLater as error:
            raise GraphDown(str(error), error.seconds) from None
        if status == 401:
            self.forget_token()
            raise GraphDown("Graph refused the token")
        if status == 403:
            raise Forbidden("Graph answered 403")
        if status == 404:
            raise NotFound("Graph answered 404")
        if status >= 300:
            raise Undeliverable(f"Graph answered {status}")
        return reply

    def forget_token(self) -> None:
        self._token.cache_clear()
