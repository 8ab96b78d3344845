"""Asks questions of two servers while they, their database and the platforms fail, and counts the replies.

python -m benchmarks.faults [--questions 1000] [--per-second 4] [--seed 0] [--logs FOLDER]
"""

import argparse
import asyncio
import json
import math
import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import psycopg

from benchmarks.fault_rig import Courier, Post, Server, UnreliableSlack, UnreliableTeams
from benchmarks.fault_ways import CODES, HOTLINE, WAYS, Expected, Office
from bot.app import open_services
from bot.chat.features.topics.store import checked_topic, save_topic
from bot.settings import load_settings
from ingestion.index import Placement
from rag_engine.store import cluster

SLOW_SECONDS = 3
_PATIENCE = 240
_QUESTIONS_A_KILL, _QUESTIONS_AN_OUTAGE = 1000 / 12, 1000
_LONGEST_QUEUE, _MOST_RETRYING = 100, 30  # Beyond these the servers are not keeping up, and the next question waits.
_POSTING = """
SELECT coalesce(address #>> '{conversation,thread}', address #>> '{conversation,place,id}')
FROM vouch.outbox WHERE posting
"""


@dataclass(frozen=True)
class Plan:
    questions: int = 1000
    per_second: float = 4
    """At most."""
    kills: int = 12
    outages: int = 1
    """Of the database, and of the platforms."""
    database_down: float = 5
    platform_down: float = 15
    seed: int = 0


class Run:
    def __init__(self, plan: Plan, home: Path, logs: Path) -> None:
        self.plan, self.home, self.random = plan, home, Random(plan.seed)
        self.servers = [Server(logs / f"server{number}.log") for number in (1, 2)]
        self.courier = Courier(self.servers, self.random)
        self.platforms = {"slack": UnreliableSlack(self.random), "teams": UnreliableTeams(self.random)}
        self.offices = {name: Office(platform) for name, platform in self.platforms.items()}
        self.asked: list[tuple[str, str, Expected]] = []
        """With the platform and the way."""
        self.cut_off = Counter[str]()
        """For each conversation, how many kills came between starting to post there and recording that."""
        self.pickups: list[float] = []
        self.queued = 0
        self.may_ask = plan.questions
        """The questions wait for the faults, so that a slow restart does not leave the faults until after them."""

    async def run(self) -> dict[str, Any]:
        async with AsyncExitStack() as stack:
            stack.callback(cluster.stop, self.home)
            await self.set_up(stack)
            started = time.monotonic()
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self.ask())
                tasks.create_task(self.watch_the_queue())
                tasks.create_task(self.break_the_servers(tasks))
                tasks.create_task(self.break_the_platforms())
            await asyncio.gather(*self.courier.deliveries)
            with suppress(TimeoutError):  # What is still unanswered then counts as lost.
                async with asyncio.timeout(_PATIENCE):
                    while await self.jobs("status IN ('todo', 'doing')"):
                        await asyncio.sleep(0.2)
            seconds = round(time.monotonic() - started)
            return self.figures() | {"seconds": seconds, "jobs_left": len(await self.jobs("true"))}

    async def set_up(self, stack: AsyncExitStack) -> None:
        self.database = await asyncio.to_thread(cluster.start, self.home)
        await stack.enter_async_context(self.courier)
        self.settings = {"VOUCH_DATABASE_URL": self.database, "VOUCH_HOME": str(self.home)}
        # Still counted, but out of reach: every question must get its answer.
        self.settings |= {f"VOUCH_{who}_QUESTIONS_PER_MINUTE": "1000000" for who in ("USER", "WORKSPACE")}
        offices = self.offices.values()
        self.settings["VOUCH_REVIEWERS"] = ",".join(office.platform.listed(office.reviewer) for office in offices)
        self.settings["VOUCH_CHANNELS"] = json.dumps(
            {
                o.platform.listed(o.help_channel): {"listen": True, "reviewers": [o.platform.listed(o.reviewer)]}
                for o in offices
            }
        )
        for platform in self.platforms.values():
            await stack.enter_async_context(platform)
            self.settings |= platform.env()
            platform.connect(self.courier.url)
        for server in self.servers:
            stack.push_async_callback(server.kill)
        async with asyncio.TaskGroup() as tasks:
            for server in self.servers:
                tasks.create_task(server.start(self.settings))
            async with open_services(load_settings(database_url=self.database, ANTHROPIC_API_KEY=None)) as services:
                for one in services.ingester.from_terminal(self.write_documents()):
                    await services.ingester._store(one, Placement())
                async with services.db.transaction() as connection:
                    await save_topic(connection, checked_topic("Harassment", sensitive=True, reply=HOTLINE))

    def write_documents(self) -> list[str]:
        paths = []
        for room, code in CODES.items():
            path = self.home / f"{room}.md"
            path.write_text(f"# The {room}\n\nThe code for the {room} is {code}.")
            paths.append(str(path))
        return paths

    async def ask(self) -> None:
        due = time.monotonic()
        for number in range(self.plan.questions):
            await asyncio.sleep(due - time.monotonic())
            async with asyncio.timeout(2 * _PATIENCE):  # Or servers that are stuck would hang the run.
                await _until(self.has_room)
            due = time.monotonic() + 1 / self.plan.per_second
            name, room = self.random.choice(list(self.platforms)), self.random.choice(list(CODES))
            [way] = self.random.choices(list(WAYS), list(WAYS.values()))
            self.asked.append((name, way, await self.offices[name].ask(way, number, room)))

    def has_room(self) -> bool:
        keeping_up = self.queued < _LONGEST_QUEUE and self.courier.retrying < _MOST_RETRYING
        return keeping_up and len(self.asked) < self.may_ask

    async def watch_the_queue(self) -> None:
        """Also tells how far the run has come. Questions go on while this waits for the database."""
        told = 0
        while len(self.asked) < self.plan.questions:
            self.queued = len(await self.jobs("status = 'todo' AND queue_name = 'questions'"))
            if len(self.asked) >= told + 500:
                told += 500
                print(f"{told} questions, {len(self.pickups)} kills, {self.queued} queued", file=sys.stderr)
            await asyncio.sleep(1)

    async def after_share(self, share: float) -> None:
        await _until(lambda: len(self.asked) >= share * self.plan.questions)

    async def break_the_servers(self, tasks: asyncio.TaskGroup) -> None:
        """One at a time, because a server does not start while its database is down."""
        steps = self.plan.kills + self.plan.outages
        outages = {int((number + 0.5) * (steps - 1) / self.plan.outages) for number in range(self.plan.outages)}
        for step in range(steps):
            self.may_ask = math.ceil((step + 2) * self.plan.questions / steps)
            await self.after_share((step + self.random.random() / 2) / steps)
            if step in outages:
                await asyncio.to_thread(cluster.stop, self.home)
                await asyncio.sleep(self.plan.database_down)
                await asyncio.to_thread(cluster.start, self.home)
            else:
                victim = self.random.choice(self.servers)
                await victim.kill()
                killed = time.monotonic()
                self.cut_off.update(conversation for (conversation,) in await self.rows(_POSTING))
                tasks.create_task(self.time_the_pickup(killed, await self.jobs("status = 'doing'")))
                await victim.start(self.settings)

    async def break_the_platforms(self) -> None:
        for number in range(self.plan.outages):
            await self.after_share((number + self.random.uniform(0.2, 0.8)) / self.plan.outages)
            for down, pause in ((True, self.plan.platform_down), (False, 0)):
                for platform in self.platforms.values():
                    platform.outage = down
                await asyncio.sleep(pause)

    async def time_the_pickup(self, killed: float, held: dict[int, int]) -> None:
        """Until every job that was running at the kill has ended or been taken again."""
        while held and time.monotonic() - killed < _PATIENCE:
            await asyncio.sleep(0.5)
            # Putting a job back adds an attempt. It has a time only if it has run and asked to wait.
            waiting = await self.jobs("status = 'todo' AND coalesce(scheduled_at <= now(), true)")
            running = await self.jobs("status = 'doing'")
            held = {job: n for job, n in held.items() if running.get(job) == n or waiting.get(job) == n + 1}
        self.pickups.append(time.monotonic() - killed)

    async def jobs(self, condition: str) -> dict[int, int]:
        """The attempts of each such job."""
        return dict(await self.rows(f"SELECT id, attempts FROM vouch.procrastinate_jobs WHERE {condition}"))

    async def rows(self, query: str) -> list[Any]:
        """Waits for the database."""
        async with asyncio.timeout(_PATIENCE):
            while True:
                with suppress(psycopg.OperationalError):
                    async with await psycopg.AsyncConnection.connect(self.database) as connection:
                        return await (await connection.execute(query)).fetchall()
                await asyncio.sleep(0.2)

    def is_doubled(self, posts: list[Post]) -> bool:
        """Beyond one copy for each kill that came while it was being posted where nobody can look for it."""
        return bool(posts) and _copies(posts) > self.cut_off[posts[0].blind_in or ""]

    def figures(self) -> dict[str, Any]:
        platforms, repeated = {}, 0
        for name, platform in self.platforms.items():
            answers = [(way, each.words, each.posts()) for asked_on, way, each in self.asked if asked_on == name]
            lost = Counter(way for way, words, posts in answers if not any(words in post.text for post in posts))
            repeated += sum(_copies(posts) > 0 for *_, posts in answers)
            platforms[name] = {
                "questions": len(answers),
                "lost": lost.total(),
                "lost_by_way": dict(lost),
                "doubled": sum(self.is_doubled(posts) for *_, posts in answers),
                "faults": dict(platform.faults_made),
            }
        waits = self.courier.waits
        totals = {name: sum(each[name] for each in platforms.values()) for name in ("questions", "lost", "doubled")}
        return {
            **totals,
            "doubled_by_a_kill_while_posting_to_a_teams_chat": repeated - totals["doubled"],
            "slow_acknowledgements": sum(wait > SLOW_SECONDS for wait in waits),
            "slowest_acknowledgement": round(max(waits), 2),
            "requests": len(waits),
            **self.courier.counts,
            "kills": len(self.pickups),
            "outages": self.plan.outages,
            "median_pickup": round(statistics.median(self.pickups), 1),
            "longest_pickup": round(max(self.pickups), 1),
            "load_average": round(os.getloadavg()[1], 1),
            "platforms": platforms,
        }


async def _until(condition: Callable[[], bool]) -> None:
    while True:
        if condition():
            return
        await asyncio.sleep(0.05)


def _copies(posts: list[Post]) -> int:
    return len(posts) - len({post.part for post in posts})


async def fault_run(plan: Plan, logs: Path | None = None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="vouch-faults-") as home:
        return await Run(plan, Path(home), logs or Path(home)).run()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=Plan.questions)
    parser.add_argument("--per-second", type=float, default=Plan.per_second, help="the most questions a second")
    parser.add_argument("--seed", type=int, default=Plan.seed)
    parser.add_argument("--logs", type=Path, help="a folder in which to keep the servers' logs")
    options = parser.parse_args()
    if options.questions < 1 or options.per_second <= 0:
        parser.error("--questions and --per-second must be above 0")
    if options.logs:
        options.logs.mkdir(parents=True, exist_ok=True)
    kills, outages = (max(1, round(options.questions / each)) for each in (_QUESTIONS_A_KILL, _QUESTIONS_AN_OUTAGE))
    plan = Plan(options.questions, options.per_second, kills, outages, seed=options.seed)
    figures = asyncio.run(fault_run(plan, options.logs))
    print(json.dumps(figures, indent=2))
    sys.exit(any(figures[name] for name in ("lost", "doubled", "slow_acknowledgements")))


if __name__ == "__main__":
    main()
