"""The parts of the fault run: server processes, the path that requests take to them, and unreliable platforms."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

import aiohttp
from aiohttp import web
from aiohttp.test_utils import unused_port

from benchmarks.processes import VOUCH, environment
from bot.teams.messages import BUTTONS_ONLY
from tests.fakes.loopback import LoopbackServer
from tests.fakes.slack import FakeSlack
from tests.fakes.slack.api import METHODS
from tests.fakes.teams import FakeTeams
from tests.fakes.teams.tenant import User

RETRY_PAUSES = (0, 6, 30)  # Slack retries at once, after a minute and after five. This is ten times as fast.
FAULT_RATE = 0.1


class Server:
    """One `vouch serve`, or one `vouch worker`, as a child process."""

    def __init__(self, log: Path, *, worker: bool = False) -> None:
        self.log, self.port = log, unused_port()
        self.command = ["worker"] if worker else ["serve", "--port", str(self.port)]
        self.process: asyncio.subprocess.Process | None = None
        self.up = False

    async def start(self, settings: dict[str, str]) -> None:
        with self.log.open("a") as output:
            earlier = output.tell()
            self.process = await asyncio.create_subprocess_exec(
                VOUCH, *self.command, env=environment(settings), cwd=self.log.parent, stderr=output
            )
        async with asyncio.timeout(300):
            while b"Vouch is ready" not in self._logged_after(earlier):
                if self.process.returncode is not None:
                    raise RuntimeError(f"A server did not start:\n{self.log.read_text()[-2000:]}")
                await asyncio.sleep(0.1)
        self.up = True

    async def kill(self) -> None:
        self.up = False
        if self.process and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()

    def _logged_after(self, position: int) -> bytes:
        with self.log.open("rb") as log:
            log.seek(position)
            return log.read()


class Courier(LoopbackServer):
    """Takes a platform's signed request, delivers it twice to random servers, and retries if neither acknowledges."""

    def __init__(self, servers: list[Server], random: Random) -> None:
        self.servers, self.random = servers, random
        self.deliveries: list[asyncio.Task[None]] = []
        self.waits: list[float] = []
        """How long each response took, refusals included, from a server that stayed up."""
        self.counts = Counter[str]()
        self.retrying = 0

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/{path:.*}", self._take)]

    async def _take(self, request: web.Request) -> web.Response:
        headers = {name: value for name, value in request.headers.items() if name != "Host"}
        self.deliveries.append(asyncio.create_task(self._deliver(request.path, headers, await request.read())))
        return web.Response()

    async def _deliver(self, path: str, headers: dict[str, str], body: bytes) -> None:
        async def after(pause: float) -> bool:
            await asyncio.sleep(pause)
            return await self._send(path, headers, body)

        if any(await asyncio.gather(after(0), after(self.random.choice([0, 2 * self.random.random()])))):
            return
        self.retrying += 1
        for pause in RETRY_PAUSES:
            self.counts["redelivered"] += 1
            if await after(pause):
                break
        else:
            self.counts["never acknowledged"] += 1
        self.retrying -= 1

    async def _send(self, path: str, headers: dict[str, str], body: bytes) -> bool:
        server = self.random.choice([server for server in self.servers if server.up])
        url, started, acknowledged = f"http://127.0.0.1:{server.port}{path}", time.monotonic(), False
        try:
            async with asyncio.timeout(20), aiohttp.request("POST", url, data=body, headers=headers) as response:
                acknowledged = response.ok
        except (aiohttp.ClientError, TimeoutError):
            if not server.up:
                return False
        self.waits.append(time.monotonic() - started)
        return acknowledged


@dataclass
class Post:
    text: str
    part: str = "answer"
    blind_in: str | None = None
    """Its conversation, if the platform cannot be asked for this post afterwards."""


class UnreliableSlack(FakeSlack):
    page_size = 1000

    def __init__(self, random: Random) -> None:
        super().__init__()
        self.random, self.faults_made = random, Counter[str]()

    def connect(self, url: str) -> None:
        self.deliver_to(f"{url}/slack/events")

    def new_ts(self) -> str:
        self._epoch = int(time.time())  # Vouch looks for a message by its time, and a run is long.
        return super().new_ts()

    async def _on_api(self, request: web.Request) -> web.StreamResponse:
        method = request.match_info["method"]
        if method in METHODS and not self.outage and self.random.random() < FAULT_RATE:
            how = self.random.choice([429, 500, 503, "drop"])
            self.faults_made[str(how)] += 1
            self.fail(method, how)
        response = await super()._on_api(request)
        # The call has taken effect and Vouch does not know yet, which is the worst moment for a kill.
        await asyncio.sleep(0.3 * self.random.random())
        return response

    def new_person(self, number: int):
        return self.add_user(f"person{number}")

    def listed(self, user_or_channel) -> str:
        return user_or_channel.id

    def replies_to(self, asked) -> list[Post]:
        return [Post(reply.text) for reply in self.replies(asked)]

    def sent_to(self, person) -> list[Post]:
        return [Post(message.text) for message in self.dms(person)]


class UnreliableTeams(FakeTeams):
    outage = False

    def __init__(self, random: Random) -> None:
        super().__init__(consent=("ChannelMessage.Read.Group", "TeamSettings.Read.Group"))
        self.random, self.faults_made = random, Counter[str]()

    def connect(self, url: str) -> None:
        self.endpoint = f"{url}/api/messages"

    def _guarded(self, route, handler):
        handle = super()._guarded(route, handler)

        async def unreliably(request: web.Request) -> web.StreamResponse:
            if "/v3/" not in request.path:
                return await handle(request)
            if self.outage:
                return web.Response(status=503)
            if self.random.random() < FAULT_RATE:
                how = self.random.choice([429, 500, 503, "drop"])
                self.faults_made[str(how)] += 1
                if how != "drop":
                    return web.Response(status=how, headers={"Retry-After": "1"} if how == 429 else {})
                # In a chat, a drop after the call has taken effect would double the message every time.
                if ";messageid=" in request.match_info.get("conversation", "") and self.random.random() < 0.5:
                    await handle(request)
                if request.transport:
                    request.transport.abort()
                return web.Response()
            response = await handle(request)
            await asyncio.sleep(0.3 * self.random.random())
            return response

        return unreliably

    def new_person(self, number: int) -> User:
        return User(f"Person {number}")

    def listed(self, user_or_channel) -> str:
        return f"teams:{user_or_channel.id}"

    def replies_to(self, asked) -> list[Post]:
        return self._posts(asked.place, asked.root)

    def sent_to(self, person: User) -> list[Post]:
        return self._posts(self.dm_channel(person), None)

    def _posts(self, place, root: str | None) -> list[Post]:
        blind_in = None if place.team else place.id
        return [
            Post(m.text, "buttons" if m.activity.get("summary") == BUTTONS_ONLY else "answer", blind_in)
            for m in self.messages
            if (m.user, m.place, m.root, m.deleted) == (self.bot, place, root, False)
        ]
