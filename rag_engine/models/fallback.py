"""Lets Vouch go on without a reranker or a reader that has failed."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from rag_engine.errors import VouchError
from rag_engine.models.encoders import Reranker
from rag_engine.models.files import Kind

log = logging.getLogger(__name__)
Model = TypeVar("Model")
PAUSE_SECONDS = 60


class NoReranker(Reranker):
    """It reads no script, so every caller does what it does for a question that the reranker cannot read."""

    def __init__(self) -> None:
        pass

    def reads(self, text: str) -> bool:
        return False


class OptionalModel(Generic[Model]):
    def __init__(self, kind: Kind, load: Callable[[], Model]) -> None:
        self._kind = kind
        self._load = load
        self._tried = False
        self._loaded: Model | None = None
        self._loading = asyncio.Lock()
        self._paused_until = 0.0

    async def get(self) -> Model | None:
        """Loading is tried once, because a download that fails can take a minute, and each question would wait."""
        async with self._loading:
            if not self._tried:
                try:
                    self._loaded = await asyncio.to_thread(self._load)
                except VouchError as error:
                    log.warning("Vouch answers without the %s until it is started again. %s", self._kind, error)
                self._tried = True
        if time.monotonic() < self._paused_until:
            return None
        return self._loaded

    def pause(self, error: VouchError) -> None:
        log.warning("Vouch answers without the %s for %s seconds. %s", self._kind, PAUSE_SECONDS, error)
        self._paused_until = time.monotonic() + PAUSE_SECONDS
