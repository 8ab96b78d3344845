import asyncio
from contextlib import asynccontextmanager, suppress

import psycopg
import pytest
from procrastinate import PsycopgConnector
from procrastinate.manager import JobManager

from rag_engine.store.jobs import Jobs, RetryLater
from tests.bot.driver import until


async def enqueue(services, *keys):
    """A key's first letter is its lock."""
    async with services.db.transaction() as connection:
        for key in keys:
            await services.jobs.enqueue(connection, "queue", key, key[0])


@asynccontextmanager
async def working(services, handler, jobs=None):
    task = asyncio.create_task((jobs or Jobs(services.db)).work({"queue": (handler, 4)}))
    try:
        async with asyncio.timeout(60):
            yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def take(queue, count):
    return [await queue.get() for _ in range(count)]


async def test_a_rollback_takes_its_job_along(services):
    with pytest.raises(psycopg.DataError):
        async with services.db.transaction() as connection:
            await services.jobs.enqueue(connection, "queue", "a1", "a")
            await connection.execute("SELECT 1 / 0")
    await enqueue(services, "a2")
    assert await services.db.all("SELECT args ->> 'key' AS key FROM procrastinate_jobs") == [{"key": "a2"}]


async def test_a_job_of_this_process_and_the_next_with_its_lock_wait_for_no_poll(services, monkeypatch):
    done, idle, fetch = asyncio.Queue(), asyncio.Event(), JobManager.fetch_job

    async def watched(self, **options):
        job = await fetch(self, **options)
        idle.set()
        return job

    monkeypatch.setattr("rag_engine.store.jobs._BUSY_POLL", 3600)
    monkeypatch.setattr(JobManager, "fetch_job", watched)
    async with working(services, done.put, services.jobs):
        await idle.wait()
        await enqueue(services, "a1", "a2")
        assert await take(done, 2) == ["a1", "a2"]


async def test_a_job_that_is_queued_during_a_fetch_waits_for_no_poll(services, monkeypatch):
    done, late, execute = asyncio.Queue(), ["a1"], PsycopgConnector.execute_query_one_async

    async def overtaken(self, query, **arguments):
        row = await execute(self, query, **arguments)
        if late and "queues" in arguments:
            await enqueue(services, late.pop())
            await asyncio.sleep(0.05)
        return row

    monkeypatch.setattr(Jobs, "_keep_polling", lambda *_: asyncio.Event().wait())
    monkeypatch.setattr(PsycopgConnector, "execute_query_one_async", overtaken)
    async with working(services, done.put, services.jobs):
        assert await take(done, 1) == ["a1"]


async def test_a_conversation_keeps_its_order_through_a_retry_and_holds_up_no_other(services):
    done, other_ran, tries = asyncio.Queue(), asyncio.Event(), []

    async def handle(key):
        tries.append(key)
        if key == "a1":
            await other_ran.wait()
            if tries.count(key) == 1:
                raise RetryLater("busy", 0.1)
        done.put_nowait(key)
        if key == "b1":
            other_ran.set()

    await enqueue(services, "a1", "a2", "a3", "b1")
    async with working(services, handle), working(services, handle):
        assert await take(done, 4) == ["b1", "a1", "a2", "a3"]
    assert await services.db.all("SELECT id FROM procrastinate_jobs") == []


async def test_a_dead_workers_job_runs_again_and_a_live_workers_does_not(services):
    await enqueue(services, "a1", "a2", "b1")
    for key, silence in [("a1", "1 minute"), ("b1", "0")]:
        await services.db.execute(
            "WITH w AS (INSERT INTO procrastinate_workers (last_heartbeat) VALUES (now() - %s::interval) RETURNING id) "
            "UPDATE procrastinate_jobs SET status = 'doing', worker_id = (SELECT id FROM w) WHERE args ->> 'key' = %s",
            [silence, key],
        )
    done = asyncio.Queue()
    async with working(services, done.put):
        assert await take(done, 2) == ["a1", "a2"]
    assert await services.db.all("SELECT status FROM procrastinate_jobs") == [{"status": "doing"}]


async def test_a_job_that_runs_for_long_is_kept_by_its_workers_heartbeat(services, monkeypatch):
    done, beats = asyncio.Event(), set()
    monkeypatch.setattr("rag_engine.store.jobs._HEARTBEAT", 0)

    async def handle(key):
        await until(has_beaten)
        done.set()

    async def has_beaten():
        query = "SELECT last_heartbeat FROM procrastinate_workers w JOIN procrastinate_jobs ON worker_id = w.id"
        beats.add((await services.db.one(query))["last_heartbeat"])
        return len(beats) > 1

    await enqueue(services, "a1")
    async with working(services, handle):
        await done.wait()
    assert len(beats) == 2


async def test_work_goes_on_after_the_connections_are_lost(services):
    done = asyncio.Queue()
    async with working(services, done.put):
        await enqueue(services, "a1")
        await done.get()
        await services.db.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        await enqueue(services, "b1")
        assert await done.get() == "b1" or await done.get() == "b1"  # a1 may run twice.


async def test_stopping_lets_a_running_job_finish(services):
    started, done = asyncio.Event(), []

    async def handle(key):
        started.set()
        await asyncio.sleep(0.3)
        done.append(key)

    await enqueue(services, "a1")
    async with working(services, handle):
        await started.wait()
    assert done == ["a1"]


async def test_stopping_ends_a_worker_that_swallows_the_cancel_while_it_registers(services, monkeypatch):
    registering, register = asyncio.Event(), JobManager.register_worker

    async def deaf(self):
        registering.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Future()
        return await register(self)

    monkeypatch.setattr(JobManager, "register_worker", deaf)
    task = asyncio.create_task(Jobs(services.db).work({"queue": (asyncio.Queue().put, 1)}))
    await registering.wait()
    task.cancel()
    await asyncio.wait([task], timeout=30)
    assert task.cancelled()


async def test_a_job_whose_result_was_not_recorded_does_not_block_its_conversation(services, monkeypatch):
    done = asyncio.Queue()
    with monkeypatch.context() as once:

        async def lost(*_, **__):
            once.undo()
            raise psycopg.OperationalError

        once.setattr(JobManager, "finish_job", lost)
        await enqueue(services, "a1", "a2")
        async with working(services, done.put):
            assert await take(done, 3) == ["a1", "a1", "a2"]


async def test_enqueueing_on_a_lost_connection_fails_as_any_statement_does(services):
    with pytest.raises(psycopg.OperationalError):
        async with services.db.transaction() as connection:
            await services.db.execute("SELECT pg_terminate_backend(%s, 5000)", [connection.info.backend_pid])
            await services.jobs.enqueue(connection, "queue", "a1", "a")
