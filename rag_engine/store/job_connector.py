"""procrastinate's way to the database: Vouch's pool, and no LISTEN, which a pooler would lose."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import Any, LiteralString

import psycopg
from procrastinate import PsycopgConnector, sql
from procrastinate.connector import Notify
from procrastinate.manager import get_channel_for_queues

_JOB_INSERTED = json.dumps({"type": "job_inserted"})


class Connector(PsycopgConnector):
    def __init__(
        self, turn: Callable[[], AbstractAsyncContextManager[None]], queued: Mapping[str, asyncio.Event]
    ) -> None:
        super().__init__()
        self._turn, self._queued = turn, queued
        self._notices = Counter[str]()

    async def execute_query_one_async(self, query: LiteralString, **arguments: Any) -> Any:
        """A worker forgets a notice that comes while it fetches, so a fetch that found nothing is then repeated."""
        if query != sql.queries["fetch_job"]:
            return await super().execute_query_one_async(query, **arguments)
        [channel] = get_channel_for_queues(arguments["queues"])
        while True:
            notices = self._notices[channel]
            job = await super().execute_query_one_async(query, **arguments)
            if job["id"] or notices == self._notices[channel]:
                return job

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
            self._notices[channel] += 1
            await on_notification(channel=channel, payload=_JOB_INSERTED)
