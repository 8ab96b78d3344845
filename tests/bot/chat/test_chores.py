import asyncio
from dataclasses import replace
from types import SimpleNamespace

from bot.chat.feature import Chore
from bot.chat.queue import worker
from tests.bot.driver import until


async def test_a_chore_rests_until_something_is_written_unless_it_has_work_left(services, monkeypatch):
    monkeypatch.setattr("rag_engine.store.jobs._CHORE_PAUSE", 0.05)
    monkeypatch.setattr("rag_engine.store.jobs._IDLE_POLL", 0)
    monkeypatch.setattr("rag_engine.store.jobs._HEARTBEAT", 0)
    monkeypatch.setattr(worker, "_IDLE_CHORE_SECONDS", 3600)
    runs = {"finished": 0, "waiting": 0}

    def chore(name):
        async def run(_):
            runs[name] += 1
            return name == "waiting"

        return Chore(run)

    async def rests():
        runs.update(finished=0, waiting=0)
        await until(lambda: has_run("waiting", 12))
        return not runs["finished"]

    async def has_run(name, times):
        return runs[name] >= times

    features = SimpleNamespace(queues={}, chores=[chore("finished"), chore("waiting")])
    working = asyncio.create_task(worker.work(replace(services, features=features)))
    try:
        await until(rests)
        await services.db.execute("INSERT INTO muted (person) VALUES ('ana'); SELECT pg_stat_force_next_flush()")
        await until(lambda: has_run("finished", 1))
    finally:
        working.cancel()
        await asyncio.wait([working])
