"""The names of people and channels, which Vouch stores only by id."""

import asyncio
from contextlib import suppress

from async_lru import alru_cache

from bot.services import Services
from rag_engine.audience import COMPANY, FORGOTTEN, Identity
from rag_engine.store import RetryLater

_KEPT_SECONDS = 3600
_PATIENCE_SECONDS = 0.5


class Names:
    def __init__(self, services: Services) -> None:
        self._platforms = services.platforms
        self._look_up = alru_cache(10_000, ttl=_KEPT_SECONDS)(self._fetch)
        self._slow: set[asyncio.Task[str]] = set()

    async def of(self, named: Identity | str | None) -> str:
        """It takes an identity, its key or an audience. None is the terminal."""
        if named is None:
            return "The terminal"
        if named == COMPANY:
            return "The whole company"
        if isinstance(named, str):
            kind, _, key = named.partition(":")
            named = Identity.from_key(key if kind in ("channel", "group", "user") else named)
        if named.platform not in self._platforms:
            return "A colleague" if named == FORGOTTEN else named.id
        # While the platform is slow, a page shows ids, and the look-ups go on for the next one.
        task = asyncio.create_task(self._name_or_id(named))
        await asyncio.wait([task], timeout=0.005 if self._slow else _PATIENCE_SECONDS)
        if task.done():
            return task.result()
        self._slow.add(task)
        task.add_done_callback(self._slow.discard)
        return named.id

    async def _name_or_id(self, named: Identity) -> str:
        with suppress(RetryLater):
            return await self._look_up(named) or named.id
        return named.id

    async def _fetch(self, named: Identity) -> str | None:
        return await self._platforms[named.platform].directory.name_of(named)
