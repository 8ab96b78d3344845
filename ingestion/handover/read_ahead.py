"""Keeps a few files ahead of the one that is being stored, so that other workers can read them meanwhile.

Nothing depends on those workers. A file that none has begun when its turn comes is taken back, and read here.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar
from uuid import UUID, uuid4

import psycopg

from ingestion.content import Content, RawDocument, Scanned
from ingestion.handover import files
from ingestion.sandbox import parse
from ingestion.settings import IngestionSettings
from rag_engine.errors import VouchError
from rag_engine.store.database import Database
from rag_engine.store.jobs import Jobs

T = TypeVar("T")
FetchContent = Callable[[], Awaitable[Content | None]]
"""Gives what was read ahead, or None if the caller is to read the file after all."""
BATCH_FILES, _BATCH_BYTES = 8, 4 * 2**20
_AHEAD_ENTRIES, _AHEAD_BYTES = 32, 64 * 2**20
_WAIT_SECONDS, _RECOUNT_SECONDS, _SPARE_SECONDS = 0.05, 2, 30
_LIVE_WORKERS = "SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > now() - interval '10 seconds'"


@dataclass(frozen=True)
class Workers:
    db: Database
    jobs: Jobs
    own: int
    """How many of them are this process's. procrastinate counts one for each queue that a process serves."""

    async def any_elsewhere(self) -> bool:
        [row] = await self.db.all(_LIVE_WORKERS)
        return bool(row["count"] > self.own)


@dataclass
class _File:
    raw: RawDocument
    id: UUID = field(default_factory=uuid4)
    content: Content | None = None
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class ReadAhead:
    """For one command or sync."""

    def __init__(self, db: Database, settings: IngestionSettings, workers: Workers | None) -> None:
        self._db, self._settings, self._workers = db, settings, workers
        self._batch: dict[UUID, _File] = {}
        self._handed: dict[UUID, _File] = {}
        self._loaded_bytes = 0
        self._is_helped, self._counted_at = False, -math.inf

    async def over(self, entries: AsyncIterator[T], prepare: Callable[[T], Awaitable[T]]) -> AsyncGenerator[T]:
        """The entries in their order. While there are other workers, each is prepared some time before it is given."""
        held: deque[tuple[T, int]] = deque()  # Each with the bytes that had been loaded before it.
        try:
            async for entry in entries:
                loaded, is_helped = self._loaded_bytes, await self._has_help()
                held.append((await prepare(entry) if is_helped else entry, loaded))
                while held and (
                    not is_helped or len(held) > _AHEAD_ENTRIES or self._loaded_bytes - held[0][1] > _AHEAD_BYTES
                ):
                    yield held.popleft()[0]
        except VouchError:  # What was listed before a source failed is still stored.
            while held:
                yield held.popleft()[0]
            raise
        while held:
            yield held.popleft()[0]

    def hold(self, raw: RawDocument) -> None:
        """Count a loaded file against the memory that reading ahead may take."""
        self._loaded_bytes += len(raw.data)

    async def offer(self, raw: RawDocument) -> FetchContent | None:
        """It is handed over once its batch is full, so a few small files never are."""
        if not self._workers or len(raw.data) > _AHEAD_BYTES // 2:
            return None
        file = _File(raw)
        self._batch[file.id] = file
        batch = {key: one.raw for key, one in self._batch.items()}
        if len(batch) >= BATCH_FILES or sum(len(one.data) for one in batch.values()) >= _BATCH_BYTES:
            sent, self._batch = self._batch, {}
            await files.hand_over(self._db, self._workers.jobs, self._settings, batch)
            self._handed |= sent
        return partial(self._content, file)

    async def aclose(self) -> None:
        if self._handed:
            with suppress(psycopg.OperationalError):  # Workers erase what is abandoned.
                await files.erase(self._db, list(self._handed))

    async def _content(self, file: _File) -> Content | None:
        self._batch.pop(file.id, None)
        deadline = time.monotonic() + self._settings.files.parse_seconds + _SPARE_SECONDS
        async with file.turn:
            while file.id in self._handed and not await self._take_back(file):
                if time.monotonic() > deadline or not await self._has_help():
                    break
                if not await self._read_another():
                    await asyncio.sleep(_WAIT_SECONDS)
        return file.content

    async def _take_back(self, file: _File) -> bool:
        is_back, file.content = await files.take_back(self._db, file.id)
        if is_back:
            del self._handed[file.id]
        return is_back

    async def _read_another(self) -> bool:
        """Rather than wait for a worker, read the file that the workers would come to last."""
        for file in reversed(list(self._handed.values())):
            if file.turn.locked():
                continue
            async with file.turn:
                if file.id in self._handed and await self._take_back(file) and not file.content:
                    with suppress(VouchError, Scanned):  # It is dealt with when its turn comes.
                        file.content = await parse(file.raw, self._settings.files, self._settings.privacy.mask)
                    return True
        return False

    async def _has_help(self) -> bool:
        if self._workers and time.monotonic() > self._counted_at + _RECOUNT_SECONDS:
            self._is_helped, self._counted_at = await self._workers.any_elsewhere(), time.monotonic()
        return self._is_helped
