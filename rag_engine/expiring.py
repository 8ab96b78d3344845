"""A short-lived cache for lookups."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Expiring(Generic[T]):
    """Callers who want the same key at once share one lookup. A failed lookup is not kept."""

    def __init__(self, seconds: float, size: int = 100_000) -> None:
        self.seconds, self._size = seconds, size
        self._entries: dict[str, tuple[float, asyncio.Task[T]]] = {}

    async def get(self, key: str, look_up: Callable[[], Coroutine[Any, Any, T]]) -> T:
        now = time.monotonic()
        while self._entries:
            oldest, (since, _) = next(iter(self._entries.items()))
            if now - since < self.seconds and len(self._entries) <= self._size:
                break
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
