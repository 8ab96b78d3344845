"""procrastinate's way to the database: Vouch's pool, and no LISTEN, which a pooler would lose."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import Any

import psycopg
from procrastinate import PsycopgConnector
from procrastinate.connector import Notify
from procrastinate.manager import get_channel_for_queues

_JOB_INSERTED = json.dumps({"type": "job_inserted"})


class Connector(PsycopgConnector):
    def __init__(
        self, turn: Callable[[], AbstractAsyncContextManager[None]], queued: Mapping[str, asyncio.Event]
    ) -> None:
        super().__init__()
        self._turn, self._queued = turn, queued

    @asynccontextmanager
    async def _get_cursor(self, connection: psycopg.AsyncConnection[Any] | None = None) -> AsyncIterator[Any]:
        turn = nullcontext() if connection else self._turn()
        async with turn, super()._get_cursor(connection) as cursor:
            yield cursor

    async def listen_notify(self, on_notification: Notify, channels: Iterable[str]) -> None:
        """Tells a queue's worker of the jobs that this process has queued, or has found when it polled."""
        [channel] = channels
        [queued] = [event for queue, event in self._queued.items() if channel in get_channel_for_queues([queue])]
        while await queued.wait():
            queued.clear()
            await on_notification(channel=channel, payload=_JOB_INSERTED)
