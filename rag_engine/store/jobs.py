"""The job queue. Only this module and its connector run procrastinate, so that it can be replaced."""

import asyncio
import logging
import math
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import psycopg

from rag_engine.request_id import request_id, usable_id
from rag_engine.store.database import Connection, Database, fetch_one
from rag_engine.store.job_poll import poll

if TYPE_CHECKING:
    import procrastinate
    from procrastinate.worker import Worker

log = logging.getLogger(__name__)
Handler = Callable[[str], Awaitable[None]]
_HEARTBEAT, _STALLED, _CHORE_PAUSE, _DRAIN = 3, 20, 5, 15  # Seconds.
_BUSY_POLL, _IDLE_POLL = 0.25, 1  # Seconds between looks for the jobs that other processes queued, and for retries.
# Workers start together and chores fall due together, which would otherwise open a connection for each.
_FETCHES_AT_ONCE, _CHORES_AT_ONCE = 3, 2
_MAX_BACKOFF = 30
_LOGGED_ATTEMPTS = (2, 10, 100, 1000)


class RetryLater(Exception):
    """Raised by a handler to have its job run again, after `seconds` if it knows how long to wait."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


@dataclass(frozen=True)
class Backlog:
    queue: str
    waiting: int
    running: int
    failed: int
    oldest_seconds: float
    """Since the oldest waiting job was first queued, so a retry does not make it young again."""


async def backlogs(db: Database, queues: list[str]) -> list[Backlog]:
    rows = await db.all(
        "SELECT queue, count(*) FILTER (WHERE status = 'todo') AS waiting, "
        "count(*) FILTER (WHERE status = 'doing') AS running, count(*) FILTER (WHERE status = 'failed') AS failed, "
        "greatest(extract(epoch FROM now() - min(e.at) FILTER (WHERE status = 'todo')), 0)::float8 AS oldest_seconds "
        "FROM unnest(%s::text[]) queue LEFT JOIN procrastinate_jobs j ON j.queue_name = queue "
        "LEFT JOIN procrastinate_events e ON e.job_id = j.id AND e.type = 'deferred' GROUP BY queue",
        [queues],
    )
    return [Backlog(**row) for row in rows]


class NewJob(NamedTuple):
    queue: str
    key: str
    lock: str
    request_id: str


class Jobs:
    """A job is the key of a row in one of our tables, and runs at least once. Each queue has one handler."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._unrecorded: set[tuple[int, int]] = set()
        """Jobs, by id and attempt, that ended while the database could not be told."""
        self._queued = defaultdict[str, asyncio.Event](asyncio.Event)
        self._fetches = asyncio.Semaphore(_FETCHES_AT_ONCE)
        self.running = Counter[str]()
        """How many jobs this process is running, by queue."""
        self._workers: set[Worker] = set()
        self._busy = asyncio.Event()
        self._rows_written: int | None = None
        self.changed_at = -math.inf
        """When, by `time.monotonic`, this process last saw a job, or saw that any process had written something."""

    @cached_property
    def _app(self) -> "procrastinate.App":
        import procrastinate

        from rag_engine.store.job_connector import Connector

        logging.getLogger("procrastinate.blueprints").setLevel(logging.ERROR)
        return procrastinate.App(connector=Connector(self._turn, self._queued))

    def _turn(self) -> AbstractAsyncContextManager[None]:
        """While a job runs nothing is held back."""
        if self.running.total():
            return nullcontext()
        return self._fetches

    def wake(self, queue: str) -> None:
        """Have this process's worker look for a job without waiting for its next poll."""
        self._queued[queue].set()
        self._busy.set()
        self.changed_at = time.monotonic()

    async def enqueue(self, connection: Connection, queue: str, key: str, lock: str) -> None:
        """Add a job in the caller's transaction. Jobs with the same lock run one at a time, in order."""
        await self.enqueue_all(connection, [NewJob(queue, key, lock, usable_id(request_id.get()))])

    async def enqueue_all(
        self, connection: Connection, jobs: Sequence[NewJob], not_before: datetime | None = None
    ) -> None:
        from procrastinate.exceptions import ConnectorException
        from procrastinate.jobs import Job

        deferred = [
            Job(
                task_name=queue,
                queue=queue,
                lock=f"{queue}:{lock}",
                queueing_lock=None,
                scheduled_at=not_before,
                task_kwargs={"key": key, "request": request},
            )
            for queue, key, lock, request in jobs
        ]
        try:
            await self._app.job_manager.batch_defer_jobs_async(deferred, connection)
        except ConnectorException as error:  # Callers know a lost database, which will pass, by the driver's error.
            raise error.__cause__ or error from None
        connection.after_commit += [partial(self.wake, queue) for queue in {job.queue for job in jobs}]

    async def is_queued(self, connection: Connection, queue: str, lock: str) -> bool:
        """Whether a job with this lock is waiting or running."""
        query = "SELECT 1 FROM procrastinate_jobs WHERE lock = %s AND status IN ('todo', 'doing') LIMIT 1"
        return await fetch_one(connection, query, [f"{queue}:{lock}"]) is not None

    async def work(
        self, queues: dict[str, tuple[Handler, int]], chores: Iterable[Callable[[], Awaitable[None]]] = ()
    ) -> None:
        """Run each queue's handler, so many jobs at once, until cancelled. Running jobs then get time to finish.

        Each chore is run every few seconds.
        """
        await self._app.open_async(self._db.pool)
        self._queued.update({queue: asyncio.Event() for queue in queues})
        turns = asyncio.Semaphore(_CHORES_AT_ONCE)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_keep_running(partial(self._keep_polling, queues), 1))
            for chore in chores:
                tasks.create_task(_keep_running(partial(_in_turn, turns, chore), _CHORE_PAUSE))
            for queue, (handler, concurrency) in queues.items():
                self._app.task(name=queue, queue=queue, retry=_retry_strategy())(_as_task(queue, handler))
                tasks.create_task(_keep_running(partial(self._run_worker, queue, concurrency), 1))

    async def _run_worker(self, queue: str, concurrency: int) -> None:
        from procrastinate.worker import Worker

        worker = Worker(
            self._app,
            queues=[queue],
            concurrency=concurrency,
            # `_keep_polling` does both for all the queues at once.
            fetch_job_polling_interval=math.inf,
            update_heartbeat_interval=math.inf,
            stalled_worker_timeout=_STALLED,
            shutdown_graceful_timeout=_DRAIN,
            install_signal_handlers=False,
            delete_jobs="successful",
            worker_middleware=[self._watch],
        )
        running = asyncio.create_task(worker.run())  # type: ignore[no-untyped-call]
        self._workers.add(worker)
        running.add_done_callback(lambda _: self._workers.remove(worker))
        try:
            await asyncio.wait([running])
        finally:
            # A worker can swallow a cancel, so it is repeated. One that has started first gets time to drain.
            if worker.run_task and not running.done():
                worker.stop()  # type: ignore[no-untyped-call]
                await asyncio.wait([running], timeout=_DRAIN + 5)
            while running.cancel():
                await asyncio.wait([running], timeout=1)
        running.result()

    async def _watch(self, run: Callable[[], Awaitable[Any]], context: "procrastinate.JobContext", _: object) -> Any:
        """A job's task fails only if its result was not recorded, and procrastinate then leaves it `doing`."""

        def ended(task: asyncio.Task[Any]) -> None:
            self.running[context.job.queue] -= 1
            if not task.cancelled() and task.exception() and context.job.id:
                self._unrecorded.add((context.job.id, context.job.attempts))
            self.wake(context.job.queue)  # Another job may have waited for its lock.

        if task := asyncio.current_task():
            self.running[context.job.queue] += 1
            task.add_done_callback(ended)
        return await run()

    async def _keep_polling(self, queues: Collection[str]) -> None:
        """Often while jobs come and go, and seldom otherwise."""
        task = asyncio.current_task()
        while task and not task.cancelling():
            self._busy.clear()
            next_retry = await self._poll(queues)
            await asyncio.sleep(_BUSY_POLL)
            with suppress(TimeoutError):
                async with asyncio.timeout(min(_IDLE_POLL, next_retry or math.inf) - _BUSY_POLL):
                    await self._busy.wait()

    async def _poll(self, queues: Collection[str]) -> float | None:
        """Returns the seconds until the next retry."""
        workers = [worker.worker_id for worker in self._workers if worker.worker_id]
        unrecorded = set(self._unrecorded)
        found = await poll(self._db, queues, workers, unrecorded, heartbeat=_HEARTBEAT, stalled=_STALLED)
        self._unrecorded -= unrecorded
        for queue in found.due:
            self.wake(queue)
        if self._rows_written not in (None, found.rows_written):
            self.changed_at = time.monotonic()
        self._rows_written = found.rows_written
        return found.next_retry


def _as_task(queue: str, handler: Handler) -> Handler:
    """procrastinate passes arguments by name, and a handler may call its own anything."""

    async def run(key: str, request: str | None = None) -> None:
        # Each job has its own task. The id stays set, for what is logged about a failure after this returns.
        request_id.set(usable_id(request))
        started = time.monotonic()
        await handler(key)
        log.info("Finished a job", extra={"facts": {"queue": queue, "seconds": round(time.monotonic() - started, 3)}})

    return run


async def _in_turn(turns: asyncio.Semaphore, run: Callable[[], Awaitable[None]]) -> None:
    async with turns:
        await run()


async def _keep_running(run: Callable[[], Awaitable[None]], pause: float) -> None:
    """A procrastinate worker stops when it loses the database, so start it again."""
    from procrastinate.exceptions import ConnectorException

    task = asyncio.current_task()
    while task and not task.cancelling():
        try:
            await run()
        except (ConnectorException, psycopg.Error) as error:
            log.warning("The job queue lost the database (%s) and will retry", type(error).__name__)
        if not task.cancelling():
            await asyncio.sleep(pause)


def _retry_strategy() -> Any:
    from procrastinate import BaseRetryStrategy, RetryDecision
    from procrastinate.jobs import Job

    class Backoff(BaseRetryStrategy):
        def get_retry_decision(self, *, exception: BaseException, job: Job) -> RetryDecision | None:
            seconds = _retry_delay(exception, job.queue, job.attempts)
            if seconds is None:
                return None
            return RetryDecision(retry_in={"milliseconds": int(1000 * seconds)})

    return Backoff()


def _retry_delay(error: BaseException, queue: str, attempts: int) -> float | None:
    """Seconds until a failed job runs again, or None if it is given up."""
    if isinstance(error, RetryLater) and error.seconds is not None:
        return error.seconds
    transient = isinstance(error, RetryLater | psycopg.OperationalError | asyncio.CancelledError)
    if not transient and attempts >= 5:
        return None
    if attempts in _LOGGED_ATTEMPTS:
        cause = error if isinstance(error, RetryLater) else type(error).__name__
        log.warning("A job in %s has failed %s times (%s), and will run again", queue, attempts + 1, cause)
    return min(_MAX_BACKOFF, 0.5 * 2.0 ** min(attempts, 10))
