"""Lets callers who come at the same moment share one write."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import Context
from typing import Generic, TypeVar

import psycopg

T = TypeVar("T")


class Batcher(Generic[T]):
    """Nobody waits for company: a batch is whatever came while the one before it was being written."""

    def __init__(self, write: Callable[[list[T]], Awaitable[None]]) -> None:
        self._write = write
        self._waiting: list[tuple[T, asyncio.Future[None]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def add(self, item: T) -> None:
        """Returns once the item is written."""
        written = asyncio.get_running_loop().create_future()
        self._waiting.append((item, written))
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._drain(), context=Context())
        await written

    async def _drain(self) -> None:
        while self._waiting:
            batch = self._waiting
            self._waiting = []
            await self._settle(batch)

    async def _settle(self, batch: list[tuple[T, asyncio.Future[None]]]) -> None:
        failure = None
        try:
            await self._write([item for item, _ in batch])
        except Exception as error:
            if len(batch) > 1 and not isinstance(error, psycopg.OperationalError):
                for one in batch:  # One bad item must not take its neighbours with it.
                    await self._settle([one])
                return
            failure = error
        for _, written in batch:
            if written.done():
                continue
            if failure:
                written.set_exception(failure)
            else:
                written.set_result(None)
