"""Which of a workspace's users are full members, for channels with too many people to ask about each."""

import asyncio
import logging
import time
from typing import Any, NamedTuple

from bot.slack.api import Api, Refused
from bot.slack.installation import Installation
from rag_engine.store import Connection, Database, RetryLater

log = logging.getLogger(__name__)
SMALL_WORKSPACE = 2000
"""So many users can be listed every minute within Slack's rate limit. A larger workspace relies on events."""
SMALL_WORKSPACE_SECONDS = 45
LARGE_WORKSPACE_SECONDS = 600
_WAIT_SECONDS = 10  # How long a question holds a worker while the list is read.


class _Person(NamedTuple):
    name: str
    email: str | None


class Roster:
    def __init__(self, api: Api, home: Installation) -> None:
        self._api, self._home = api, home
        self._is_full_member: dict[str, bool] = {}
        self._people: dict[str, _Person] = {}
        self._read_at = float("-inf")
        self._reading: asyncio.Task[RetryLater | None] | None = None

    async def get(self) -> dict[str, bool]:
        """Whether each user is a full member. It is empty if Slack will not say."""
        large = len(self._is_full_member) > SMALL_WORKSPACE
        lifetime = LARGE_WORKSPACE_SECONDS if large else SMALL_WORKSPACE_SECONDS
        age = time.monotonic() - self._read_at
        if age >= lifetime:
            await self._wait_for(self._start_reading())
        elif large and age >= lifetime / 2:
            self._start_reading()  # It can take minutes, so it begins before anyone has to wait for it.
        return self._is_full_member

    async def find(self, wanted: str) -> dict[str, str]:
        """The names of the full members who have this address, or these letters in their name."""
        await self.get()
        people = self._people.items()
        return {user: one.name for user, one in people if wanted == one.email or wanted in one.name.casefold()}

    def _start_reading(self) -> asyncio.Task[RetryLater | None]:
        if not self._reading or self._reading.done():
            self._reading = asyncio.create_task(self._read())
        return self._reading

    async def _wait_for(self, reading: asyncio.Task[RetryLater | None]) -> None:
        await asyncio.wait([reading], timeout=_WAIT_SECONDS)
        if not reading.done():
            raise RetryLater("the list of users is still being read", _WAIT_SECONDS)
        if failure := reading.result():
            raise failure

    async def _read(self) -> RetryLater | None:
        """A failure is returned, because there may be nobody waiting to catch it."""
        users = self._api.each("users.list", "members", limit=1000)
        is_full_member: dict[str, bool] = {}
        people: dict[str, _Person] = {}
        try:
            async for user in users:
                is_full_member[user["id"]] = self._home.has_full_member(user)
                if is_full_member[user["id"]] and not (user.get("deleted") or user.get("is_bot")):
                    people[user["id"]] = _person(user)
        except Refused as error:
            log.warning("%s, so users are looked up one by one", error)
            is_full_member, people = {}, {}
        except RetryLater as error:
            return error
        self._is_full_member, self._people = is_full_member, people
        self._read_at = time.monotonic()
        return None


def _person(user: dict[str, Any]) -> _Person:
    """Anyone could have typed an unconfirmed address."""
    profile = user.get("profile") or {}
    email = profile.get("email") if user.get("is_email_confirmed") else None
    return _Person(profile.get("real_name") or user.get("name") or user["id"], email and email.casefold())


async def record_guest(connection: Connection, user: str) -> None:
    """Only one process hears of it, and each has a list of its own."""
    await connection.execute("DELETE FROM slack_guests WHERE id = %s OR reported_at < now() - interval '1 day'", [user])
    await connection.execute("INSERT INTO slack_guests (id) VALUES (%s) ON CONFLICT DO NOTHING", [user])


async def recent_guests(db: Database) -> set[str]:
    return {row["id"] for row in await db.all("SELECT id FROM slack_guests")}
