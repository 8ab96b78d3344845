"""The one statement with which a process keeps in touch with the job queue, however many queues it serves."""

from collections.abc import Collection
from dataclasses import dataclass

from rag_engine.store.database import Database

# The jobs of a dead worker, and those whose end was not recorded, would block their conversations for good. They are
# found and requeued in one statement, so two processes cannot requeue a job that a third has taken in between.
_POLL = """
WITH heartbeat AS (
    UPDATE procrastinate_workers SET last_heartbeat = now()
    WHERE id = ANY (%(workers)s::bigint[]) AND last_heartbeat < now() - make_interval(secs => %(heartbeat)s)
), requeued AS (
    UPDATE procrastinate_jobs SET status = 'todo', attempts = attempts + 1, worker_id = NULL
    WHERE status = 'doing' AND (
        (id, attempts) IN (SELECT * FROM unnest(%(jobs)s::bigint[], %(attempts)s::int[]))
        OR id IN (
            SELECT id FROM procrastinate_jobs j WHERE status = 'doing' AND NOT EXISTS (
                SELECT FROM procrastinate_workers w WHERE w.id = j.worker_id
                AND (w.id = ANY (%(workers)s::bigint[]) OR last_heartbeat > now() - make_interval(secs => %(stalled)s))
            ) FOR UPDATE SKIP LOCKED
        )
    )
    RETURNING queue_name
)
SELECT
    ARRAY(
        SELECT queue FROM unnest(%(queues)s::text[]) queue WHERE queue IN (SELECT queue_name FROM requeued) OR (
            SELECT true FROM procrastinate_jobs
            WHERE queue_name = queue AND status = 'todo' AND coalesce(scheduled_at <= now(), true) LIMIT 1
        )
    ) AS due,
    (
        SELECT extract(epoch FROM min(scheduled_at) - now())::float8 FROM procrastinate_jobs
        WHERE status = 'todo' AND scheduled_at > now()
    ) AS next_retry,
    (
        SELECT sum(pg_stat_get_tuples_inserted(oid) + pg_stat_get_tuples_updated(oid) + pg_stat_get_tuples_deleted(oid))
        FROM pg_class WHERE relkind = 'r' AND relname <> 'procrastinate_workers'
        AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'procrastinate_jobs'::regclass)
    )::bigint AS rows_written
"""


@dataclass(frozen=True)
class Poll:
    due: list[str]
    """The queues in which a job is due. It may still have to wait for its lock."""
    next_retry: float | None
    """Seconds until the next job that is not due yet."""
    rows_written: int
    """To Vouch's tables by any process, heartbeats aside. Postgres's statistics can be ten seconds behind."""


async def poll(
    db: Database,
    queues: Collection[str],
    workers: Collection[int],
    unrecorded: Collection[tuple[int, int]],
    *,
    heartbeat: float,
    stalled: float,
) -> Poll:
    """Also sends these workers' heartbeats, and requeues dead workers' jobs and the unrecorded (id, attempt) pairs."""
    given = {
        "queues": list(queues),
        "workers": list(workers),
        "jobs": [job for job, _ in unrecorded],
        "attempts": [attempt for _, attempt in unrecorded],
        "heartbeat": heartbeat,
        "stalled": stalled,
    }
    [row] = await db.all(_POLL, given)
    return Poll(**row)
