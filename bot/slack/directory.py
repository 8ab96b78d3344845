"""Who is a member, a guest or an admin, what their address is, and who is in which channel or user group."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from async_lru import alru_cache

from bot.chat.platform import Standing
from bot.chat.requests import Conversation
from bot.slack import roster
from bot.slack.api import Api, Refused
from bot.slack.groups import UserGroups
from bot.slack.installation import Installation
from rag_engine.audience import Identity
from rag_engine.store import Database, RetryLater

log = logging.getLogger(__name__)
T = TypeVar("T")
MEMBERSHIP_SECONDS = 45
_CACHE_SIZE = 100_000
_PAUSES = (0, 0.1, 0.2, 0.4, 0.8)  # Before each try. Giving up on a few stray errors would withhold an answer.
_FEW = 10  # More members than this are found in the list of users.
_MANY = 40  # Asking about more than this every minute would pass Slack's rate limit.


def _is_app(native: str) -> bool:
    """An app or a workflow is known by its bot id."""
    return native.startswith("B")


class SlackDirectory:
    def __init__(self, api: Api, home: Installation, db: Database) -> None:
        self._api, self._home, self._db = api, home, db
        self._roster = roster.Roster(api, home)
        self._user_groups = UserGroups(api)
        cached = alru_cache(_CACHE_SIZE, ttl=MEMBERSHIP_SECONDS)
        self._user = cached(self._fetch_user)
        self._channel = cached(self._fetch_channel)
        self._members_of = cached(self._fetch_members)
        self._groups = cached(self._fetch_groups)
        self._channels_of = cached(self._fetch_channels)
        self._confirm_member = alru_cache(_CACHE_SIZE, ttl=roster.LARGE_WORKSPACE_SECONDS)(self._require_full_member)

    async def standing(self, person: Identity, conversation: Conversation) -> Standing:
        if _is_app(person.id):  # Only the channel's readers decide what it is told.
            return Standing(member=not conversation.direct)
        user = await self._user(person.id)
        if not user or user.get("deleted") or not self._home.has_full_member(user):
            return Standing()
        return Standing(member=True, admin=bool(user.get("is_admin") or user.get("is_owner")))

    async def only_members_in(self, conversation: Conversation) -> bool:
        channel = conversation.place.id
        info = await self._channel(channel)
        if not info or info.get("is_ext_shared") or info.get("is_pending_ext_shared"):
            return False
        members = await self._members_of(channel)
        if members is None:
            return False
        return await self._are_full_members(members - {self._home.bot_user})

    async def is_public(self, conversation: Conversation) -> bool:
        info = await self._channel(conversation.place.id)
        return info is not None and not any(info.get(flag) for flag in ("is_private", "is_mpim", "is_im"))

    async def belongs_to(self, person: Identity, place: Identity) -> bool:
        return person.id in (await self._members_of(place.id) or ())

    async def locale_of(self, person: Identity) -> str | None:
        return (await self._user(person.id) or {}).get("locale")

    async def email_of(self, person: Identity, conversation: Conversation) -> str | None:
        """Without the scope users:read.email a profile has none. Anyone could have typed an unconfirmed one."""
        user = await self._user(person.id)
        if not user or not user.get("is_email_confirmed"):
            return None
        return (user.get("profile") or {}).get("email") or None

    async def in_group(self, person: Identity, group: Identity) -> bool:
        return person.id in await self.group_members(group)

    async def group_members(self, group: Identity) -> frozenset[str]:
        return (await self._groups()).get(group.id.upper(), frozenset())

    async def knows(self, person: Identity) -> bool:
        return await self._user(person.id) is not None

    async def name(self, user: str) -> str:
        found = await self._user(user) or {}
        profile = found.get("profile") or {}
        return str(profile.get("real_name") or profile.get("display_name") or found.get("name") or "Someone")

    async def name_of(self, named: Identity) -> str | None:
        if named.id.startswith(("U", "W")):
            return await self.name(named.id) if await self.knows(named) else None
        if named.id.startswith(("C", "G")) and (name := (await self._channel(named.id) or {}).get("name")):
            return f"#{name}"
        if named.id.startswith("S") and named.id in await self._groups():
            return self._user_groups.names[named.id]
        return None

    async def channels(self, member: Identity | None) -> dict[Identity, str]:
        own = await self._channels_of(self._home.bot_user)
        shared = await self._channels_of(member.id) if member else own
        return {self._identity(channel): f"#{name}" for channel, name in own.items() if channel in shared}

    async def find(self, name: str) -> dict[Identity, str]:
        wanted = name.casefold()
        found = await self._roster.find(wanted)
        names = {group: self._user_groups.names[group] for group in await self._groups()}
        found |= {group: called for group, called in names.items() if wanted in called.casefold()}
        return {self._identity(native): called for native, called in found.items()}

    def _identity(self, native: str) -> Identity:
        return Identity(platform="slack", tenant=self._home.team, id=native)

    async def _are_full_members(self, users: frozenset[str]) -> bool:
        if len(users) <= _FEW:
            return all([await self._is_full_member(user) for user in users])
        listed = await self._roster.get()
        changed = users & await roster.recent_guests(self._db)
        if not all(listed.get(user, True) for user in users - changed):
            return False
        # The list lacks newcomers, and people from the organisation's other workspaces.
        unlisted = users - changed - listed.keys()
        answers = [await self._is_full_member(user) for user in changed]
        if len(unlisted) <= _MANY:
            answers += [await self._is_full_member(user) for user in unlisted]
        else:
            answers += [await self._was_lately_full_member(user) for user in unlisted]
        return all(answers)

    async def _is_full_member(self, user: str) -> bool:
        found = await self._user(user)
        return found is not None and self._home.has_full_member(found)

    async def _was_lately_full_member(self, user: str) -> bool:
        try:
            await self._confirm_member(user)
        except LookupError:
            return False
        return True

    async def _require_full_member(self, user: str) -> None:
        if not await self._is_full_member(user):
            raise LookupError  # A failure is not cached, so not knowing is not kept for long.

    async def _fetch_user(self, user: str) -> dict[str, Any] | None:
        if _is_app(user):
            return None
        reply = await self._or_unknown(lambda: self._api.call("users.info", user=user, include_locale="true"))
        if reply is None:
            return None
        return dict(reply["user"])

    async def _fetch_channel(self, channel: str) -> dict[str, Any] | None:
        reply = await self._or_unknown(lambda: self._api.call("conversations.info", channel=channel))
        if reply is None:
            return None
        return dict(reply["channel"])

    async def _fetch_channels(self, user: str) -> dict[str, str]:
        async def look_up() -> dict[str, str]:
            kinds = "public_channel,private_channel"
            listed = self._api.each("users.conversations", "channels", user=user, types=kinds, limit=999)
            return {channel["id"]: channel["name"] async for channel in listed if not channel.get("is_archived")}

        return await self._or_unknown(look_up) or {}

    async def _fetch_members(self, channel: str) -> frozenset[str] | None:
        async def look_up() -> frozenset[str]:
            members = self._api.each("conversations.members", "members", channel=channel, limit=1000)
            return frozenset([member async for member in members])

        return await self._or_unknown(look_up)

    async def _fetch_groups(self) -> dict[str, frozenset[str]]:
        return await self._or_unknown(self._user_groups.members) or {}

    async def _or_unknown(self, look_up: Callable[[], Awaitable[T]]) -> T | None:
        """None if Slack is up but will not say. While it is down or rate limited, the request waits instead."""
        for pause in _PAUSES:
            if pause:
                await asyncio.sleep(pause)
                await self._api.call("auth.test")  # So that failures during an outage are not counted.
            try:
                return await look_up()
            except Refused as error:
                log.warning("%s, so the narrowest audience is assumed", error)
                return None
            except RetryLater as error:
                if error.seconds is not None:
                    raise
        log.warning("Slack keeps failing to say who is there, so the narrowest audience is assumed")
        return None
