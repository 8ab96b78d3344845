"""Lets search go on without a reranker that has failed."""

import asyncio
import logging
import time

from rag_engine.errors import VouchError
from rag_engine.models.encoders import Reranker, load_reranker

log = logging.getLogger(__name__)
PAUSE_SECONDS = 60


class NoReranker(Reranker):
    """It reads no script, so every caller does what it does for a question that the reranker cannot read."""

    def __init__(self) -> None:
        pass

    def reads(self, text: str) -> bool:
        return False


class OptionalReranker:
    def __init__(self, name: str) -> None:
        self._name = name
        self._loaded: Reranker | None = None
        self._loading = asyncio.Lock()
        self._paused_until = 0.0

    async def get(self) -> Reranker:
        async with self._loading:
            self._loaded = self._loaded or await self._load()
        if time.monotonic() < self._paused_until:
            return NoReranker()
        return self._loaded

    def pause(self, error: VouchError) -> None:
        log.warning("Vouch answers without the reranker for %s seconds. %s", PAUSE_SECONDS, error)
        self._paused_until = time.monotonic() + PAUSE_SECONDS

    async def _load(self) -> Reranker:
        """Tried once, because a download that fails can take a minute, and a question would wait for each."""
        try:
            return await asyncio.to_thread(load_reranker, self._name)
        except VouchError as error:
            log.warning("Vouch answers without the reranker until it is started again. %s", error)
            return NoReranker()
