"""`vouch serve` as a real process."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.bot.chat.scenery import HANDBOOK, LEAVE
from tests.bot.driver import free_port
from tests.bot.slack.driver import workspace


@pytest.mark.parametrize(("transport", "stop"), [("socket", signal.SIGTERM), ("http", signal.SIGINT)])
async def test_the_server_starts_answers_and_stops_cleanly(library, tmp_path, transport, stop):
    await library.add("leave.md", HANDBOOK)
    port, log = free_port(), tmp_path / "log"
    async with workspace() as slack:
        with log.open("w") as output:
            server = await asyncio.create_subprocess_exec(
                *(Path(sys.executable).with_name("vouch"), "serve", "--port", str(port)),
                env=os.environ | slack.env(transport),
                stderr=output,
            )
        try:
            await slack.until(lambda: "Vouch is ready" in log.read_text() or server.returncode is not None, 300)
            assert server.returncode is None, log.read_text()
            if transport == "http":
                slack.deliver_to(f"http://127.0.0.1:{port}/slack/events")
            question = await slack.mention(LEAVE)
            [reply] = await slack.until(lambda: slack.replies(question))
            server.send_signal(stop)
            assert await asyncio.wait_for(server.wait(), 60) == 0
        finally:
            if server.returncode is None:
                server.kill()
                await server.wait()
    assert "25 days" in reply.text and question.reactions == {} and slack.refusals == []
    assert [line for line in log.read_text().splitlines() if " INFO " not in line] == []
    assert "annual leave" not in log.read_text()
    assert await library.db.all("SELECT id FROM procrastinate_workers") == []
