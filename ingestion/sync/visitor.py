"""Fetches from a website as its robots.txt asks, under the same guards as a single link."""

import asyncio
import time
from dataclasses import dataclass, field

from protego import Protego
from yarl import URL

from ingestion.settings import FileSettings
from ingestion.sources import signin, url
from ingestion.sources.credentials import without_credentials
from ingestion.sync.listing import SyncState
from rag_engine.errors import VouchError

_LONGEST_DELAY = 10  # Seconds. Some sites ask for an hour.
_ROBOTS_BYTES = 500 * 1024  # As much as RFC 9309 requires.


@dataclass
class Visitor:
    settings: FileSettings
    from_chat: bool
    _rules: dict[URL, Protego] = field(default_factory=dict)
    _last_visit: float = 0

    async def rules(self, address: str) -> Protego:
        """A robots.txt that is missing allows everything. One that is down allows nothing, and raises."""
        origin = URL(address).origin()
        if origin not in self._rules:
            robots = f"{origin}/robots.txt"
            try:
                reply = await self._request(robots, SyncState(), follow=True)
                data = reply.raw.data if reply.raw else b""
            except (url.Declined, signin.SignInNeeded):
                data = b""
            except VouchError as error:
                # The user gave the site's address, and would be puzzled to be told to check this one.
                site = f"The site of {without_credentials(address)}"
                raise VouchError(str(error).replace(without_credentials(robots), site)) from None
            self._rules[origin] = Protego.parse(data[:_ROBOTS_BYTES].decode("utf-8-sig", "replace"))
        return self._rules[origin]

    async def may_visit(self, address: str) -> bool:
        return (await self.rules(address)).can_fetch(address, url.AGENT)

    async def visit(self, address: str, state: SyncState | None = None, *, follow: bool = False) -> url.Reply:
        delay = min(_LONGEST_DELAY, (await self.rules(address)).crawl_delay(url.AGENT) or 0)
        await asyncio.sleep(max(0, self._last_visit + delay - time.monotonic()))
        return await self._request(address, state or SyncState(), follow=follow)

    async def _request(self, address: str, state: SyncState, *, follow: bool) -> url.Reply:
        conditions = {"If-None-Match": state.etag, "If-Modified-Since": state.last_modified}
        try:
            return await url.request(
                address,
                max_bytes=self.settings.max_file_bytes,
                timeout=self.settings.fetch_timeout,
                allowed_private_hosts=self.settings.allowed_private_hosts if self.from_chat else None,
                conditions={name: value for name, value in conditions.items() if value},
                follow=follow,
                refresh=not follow,  # A page in place of robots.txt or a sitemap means that the site has none.
            )
        finally:
            self._last_visit = time.monotonic()
