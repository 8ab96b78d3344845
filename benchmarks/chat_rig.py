"""Vouch's processes between the stand-ins for Slack and Claude, and people who wait for their answers."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.fault_rig import Server
from bot.chat import phrases
from tests.fakes.claude import FakeClaude
from tests.fakes.claude.roles import GREETER, agreeable
from tests.fakes.slack import FakeSlack
from tests.fakes.slack.workspace import Message

CLAUDE_SECONDS = 0.6
_PATIENCE = 300
_APOLOGIES = [phrase.partition("{")[0] for phrase in (phrases.FAILED, phrases.TOO_BUSY, phrases.TOO_FAST)]


@dataclass(frozen=True)
class Asked:
    message: Message
    seconds: float | None
    """Until the finished answer showed. None if it never did, or if an apology came in its place."""


class BusySlack(FakeSlack):
    page_size = 1000

    def new_ts(self) -> str:
        self._epoch = int(time.time())  # Vouch looks for a message by its time, and a run is long.
        return super().new_ts()

    async def ask(self, question: str, user, channel=None) -> Asked:
        """Mention Vouch in the channel, or else write to it directly."""
        started = time.monotonic()
        message = await (
            self.mention(question, user=user, channel=channel) if channel else self.dm(question, user=user)
        )
        while time.monotonic() - started < _PATIENCE:
            await asyncio.sleep(0.25)
            # An answer that is still growing is an open stream in a thread, and has no blocks elsewhere.
            if finished := [reply for reply in self.replies(message) if reply.blocks and reply.stream != "open"]:
                apology = any(words in finished[0].text for words in _APOLOGIES)
                return Asked(message, None if apology else time.monotonic() - started)
        return Asked(message, None)


@asynccontextmanager
async def slow_claude() -> AsyncIterator[FakeClaude]:
    async with FakeClaude() as claude:
        claude.delay = CLAUDE_SECONDS
        claude.on(GREETER, {"questions": []})  # A question that is taken for a plea gets the help, with examples.
        yield agreeable(claude)
        if claude.refusals:  # Vouch would have quoted instead, which is quicker.
            raise RuntimeError(f"The stand-in for Claude refused a call: {claude.refusals[0]}")


@asynccontextmanager
async def serving(
    settings: dict[str, str], logs: Path, processes: int
) -> AsyncIterator[tuple[BusySlack, list[Server]]]:
    """One `vouch serve`, and `vouch worker` for the rest."""
    async with AsyncExitStack() as stack:
        claude, slack = await stack.enter_async_context(slow_claude()), await stack.enter_async_context(BusySlack())
        servers = [Server(logs / f"process{number}.log", worker=number > 1) for number in range(1, processes + 1)]
        for server in servers:
            stack.push_async_callback(server.kill)
        async with asyncio.TaskGroup() as tasks:
            for server in servers:
                tasks.create_task(server.start(settings | claude.env() | slack.env()))
        slack.deliver_to(f"http://127.0.0.1:{servers[0].port}/slack/events")
        yield slack, servers
