"""A short-lived cache for what a platform says about people and places."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Expiring(Generic[T]):
    """Callers who want the same key at once share one lookup. A failed lookup is not kept."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._entries: dict[str, tuple[float, asyncio.Task[T]]] = {}

    async def get(self, key: str, look_up: Callable[[], Coroutine[Any, Any, T]]) -> T:
        now = time.monotonic()
        while self._entries and now - self._entries[oldest := next(iter(self._entries))][0] >= self.seconds:
            del self._entries[oldest]
        if key not in self._entries:
            self._entries[key] = now, asyncio.create_task(look_up())
        entry = self._entries[key]
        try:
            return await asyncio.shield(entry[1])
        except Exception:
            if self._entries.get(key) is entry:
                del self._entries[key]
            raise
