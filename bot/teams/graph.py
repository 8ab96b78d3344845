"""What only Microsoft Graph says: whether a team is public, and who is in a shared channel.

Answers never wait for Graph. Where it fails, or a team has not granted the permission, the narrowest is assumed.
"""

import asyncio
import logging
from functools import partial
from typing import Any

from async_lru import alru_cache
from yarl import URL

from bot.chat.platform import Undeliverable
from bot.teams.connector import TOKEN_SECONDS, Connector, request, sign_in
from bot.teams.records import Place
from rag_engine.store import RetryLater

log = logging.getLogger(__name__)
_TIMEOUT_SECONDS = 5


class Graph:
    def __init__(self, connector: Connector) -> None:
        self._connector, self._settings = connector, connector.settings
        self._base = URL(self._settings.graph_url)
        resource = str(self._base).rstrip("/")
        self._token = alru_cache(ttl=TOKEN_SECONDS)(partial(sign_in, self._settings, connector.session, resource))

    async def team_is_public(self, channel: Place) -> bool:
        pages = await self._read(channel, "TeamSettings.Read.Group", "its questions count as private")
        return bool(pages) and str(pages[0].get("visibility")).lower() == "public"

    async def roster(self, channel: Place) -> dict[str, bool]:
        """Whether each reader of a shared channel is a full member of the company."""
        path = "channels", channel.id, "allMembers"
        pages = await self._read(channel, "ChannelMember.Read.Group", "a shared channel's members are unknown", *path)
        return {
            str(member.get("userId")).lower(): self._is_inside(member)
            for page in pages
            for member in page.get("value") or []
        }

    def _is_inside(self, member: dict[str, Any]) -> bool:
        ours = str(member.get("tenantId")).lower() == self._connector.records.tenant
        return ours and "guest" not in (member.get("roles") or [])

    async def _read(self, channel: Place, permission: str, effect: str, *path: str) -> list[dict[str, Any]]:
        """Every page of `/teams/GROUP/PATH` for the channel's team, or none."""
        if self._settings.development or not channel.team:
            return []
        try:
            team = await self._connector.call(channel.id, "GET", "teams", channel.team)
            if not (group := team.get("aadGroupId")):
                raise Undeliverable("Teams named no Entra group")
            return await self._pages(self._base.joinpath("v1.0", "teams", str(group), *path))
        except Undeliverable as error:
            cure = f"Upload a new `vouch teams package`, and have the team's owner grant {permission}"
            log.warning("Team %s could not be read (%s), so %s. %s", channel.team, error, effect, cure)
        except RetryLater as error:
            cure = "If this goes on, check the network and MICROSOFT_GRAPH_URL"
            log.warning("Team %s could not be read (%s), so %s. %s", channel.team, error, effect, cure)
        return []

    async def _pages(self, url: URL) -> list[dict[str, Any]]:
        pages = [await self._get(url)]
        while following := pages[-1].get("@odata.nextLink"):
            # Only its query is taken, so that the bearer can go nowhere else.
            pages.append(await self._get(url.with_query(URL(following).query)))
        return pages

    async def _get(self, url: URL) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {await self._token()}"}
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                status, reply = await request(self._connector.session, "GET", url, headers=headers)
        except TimeoutError:
            raise RetryLater("Graph did not answer in time") from None
        if status == 401:
            self._token.cache_clear()
            raise RetryLater("Graph refused the token")
        if status >= 300:
            raise Undeliverable(f"Graph answered {status}")
        return reply
