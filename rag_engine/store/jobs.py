"""The job queue. This is the only module that runs procrastinate, so that it can be replaced."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import psycopg

from rag_engine.store.database import Connection, Database, fetch_one

if TYPE_CHECKING:
    import procrastinate

log = logging.getLogger(__name__)
Handler = Callable[[str], Awaitable[None]]
_HEARTBEAT, _STALLED, _SWEEP, _DRAIN = 4, 20, 5, 15  # Seconds.
_POLL = 0.25  # Releasing a lock sends no notification, so the next job of a thread waits for a poll.
_MAX_BACKOFF = 30


class RetryLater(Exception):
    """Raised by a handler to have its job run again, after `seconds` if it knows how long to wait."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class Jobs:
    """A job is the key of a row in one of our tables, and runs at least once. Each queue has one handler."""

    def __init__(self, db: Database) -> None:
        self._db = db

    @cached_property
    def _app(self) -> "procrastinate.App":
        import procrastinate

        logging.getLogger("procrastinate.blueprints").setLevel(logging.ERROR)
        return procrastinate.App(connector=procrastinate.PsycopgConnector())

    async def enqueue(self, connection: Connection, queue: str, key: str, lock: str) -> None:
        """Add a job in the caller's transaction. Jobs with the same lock run one at a time, in order."""
        await self._app.configure_task(queue, queue=queue, lock=f"{queue}:{lock}", connection=connection).defer_async(
            key=key
        )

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
        async with asyncio.TaskGroup() as tasks:
            for chore in (self._sweep, *chores):
                tasks.create_task(_keep_running(chore, _SWEEP))
            for queue, (handler, concurrency) in queues.items():
                self._app.task(name=queue, queue=queue, retry=_retry_strategy())(_taking_key(handler))
                tasks.create_task(_keep_running(self._worker(queue, concurrency), 1))

    def _worker(self, queue: str, concurrency: int) -> Callable[[], Awaitable[None]]:
        return lambda: self._app.run_worker_async(
            queues=[queue],
            concurrency=concurrency,
            fetch_job_polling_interval=_POLL,
            update_heartbeat_interval=_HEARTBEAT,
            stalled_worker_timeout=_STALLED,
            shutdown_graceful_timeout=_DRAIN,
            install_signal_handlers=False,
            delete_jobs="successful",
        )

    async def _sweep(self) -> None:
        """Requeue the jobs of dead workers, which would otherwise block their conversations for good."""
        # One statement, so two sweepers cannot requeue a job that a third worker has taken in between.
        await self._db.execute(
            "UPDATE procrastinate_jobs j SET status = 'todo', attempts = attempts + 1, worker_id = NULL "
            "WHERE id IN (SELECT id FROM procrastinate_jobs s WHERE status = 'doing' AND NOT EXISTS ("
            "  SELECT FROM procrastinate_workers w WHERE w.id = s.worker_id "
            "  AND last_heartbeat > now() - make_interval(secs => %s)) FOR UPDATE SKIP LOCKED)",
            [_STALLED],
        )


def _taking_key(handler: Handler) -> Handler:
    """procrastinate passes arguments by name, and a handler may call its own anything."""

    async def run(key: str) -> None:
        await handler(key)

    return run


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
            passing = isinstance(exception, RetryLater | psycopg.OperationalError | asyncio.CancelledError)
            if not passing and job.attempts >= 5:
                return None
            asked = exception.seconds if isinstance(exception, RetryLater) else None
            wait = asked if asked is not None else min(_MAX_BACKOFF, 0.5 * 2 ** min(job.attempts, 10))
            return RetryDecision(retry_in={"milliseconds": int(1000 * wait)})

    return Backoff()
