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
            task = asyncio.create_task(look_up())
            # A callback, because every caller may have left by the time that it fails.
            task.add_done_callback(lambda done: self._forget_if_failed(key, done))
            self._entries[key] = now, task
        return await asyncio.shield(self._entries[key][1])

    def _forget_if_failed(self, key: str, task: asyncio.Task[T]) -> None:
        if (task.cancelled() or task.exception()) and key in self._entries and self._entries[key][1] is task:
            del self._entries[key]
