"""Who is a member, a guest or an admin, and who is in which channel."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from bot.chat.platform import Standing
from bot.chat.requests import Conversation
from bot.slack.api import Api, Refused
from rag_engine.audience import Identity
from rag_engine.expiring import Expiring
from rag_engine.store.jobs import RetryLater

log = logging.getLogger(__name__)
T = TypeVar("T")
MEMBERSHIP_SECONDS = 45
# Whether a channel's other members are guests changes rarely, and asking every minute would pass Slack's rate limits.
_BYSTANDER_SECONDS = 600
_ONE_BY_ONE = 40


@dataclass(frozen=True)
class Installation:
    team: str
    enterprise: str | None
    bot_user: str
    bot: str | None


class SlackDirectory:
    def __init__(self, api: Api, home: Installation) -> None:
        self._api, self._home = api, home
        self._users = Expiring[dict[str, Any] | None](MEMBERSHIP_SECONDS)
        self._members = Expiring[frozenset[str] | None](MEMBERSHIP_SECONDS)
        self._channels = Expiring[dict[str, Any] | None](MEMBERSHIP_SECONDS)
        self._bystanders = Expiring[bool](_BYSTANDER_SECONDS)
        self._everyone = Expiring[dict[str, bool] | None](_BYSTANDER_SECONDS)

    async def standing(self, person: Identity, conversation: Conversation) -> Standing:
        user = await self._user(person.id)
        if not user or user.get("deleted") or not self._is_inside(user):
            return Standing()
        return Standing(member=True, admin=bool(user.get("is_admin") or user.get("is_owner")))

    async def only_members_in(self, conversation: Conversation) -> bool:
        channel = conversation.place.id
        info = await self._channel(channel)
        internal = info and not (info.get("is_ext_shared") or info.get("is_pending_ext_shared"))
        if not internal or (members := await self._members_of(channel)) is None:
            return False
        known = await self._everyone.get("", self._list_everyone) if len(members) > _ONE_BY_ONE else None
        for member in members - {self._home.bot_user}:
            if not (known[member] if known and member in known else await self._bystander_is_inside(member)):
                return False
        return True

    async def is_public(self, conversation: Conversation) -> bool:
        info = await self._channel(conversation.place.id)
        return info is not None and not any(info.get(flag) for flag in ("is_private", "is_mpim", "is_im"))

    async def belongs_to(self, person: Identity, place: Identity) -> bool:
        return person.id in (await self._members_of(place.id) or ())

    async def name(self, user: str) -> str:
        found = await self._user(user) or {}
        profile = found.get("profile") or {}
        return str(profile.get("real_name") or profile.get("display_name") or found.get("name") or "Someone")

    def _is_inside(self, user: dict[str, Any]) -> bool:
        enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
        ours = user.get("team_id", self._home.team) == self._home.team or (
            enterprise is not None and enterprise == self._home.enterprise
        )
        return ours and not any(user.get(flag) for flag in ("is_restricted", "is_ultra_restricted", "is_stranger"))

    async def _channel(self, channel: str) -> dict[str, Any] | None:
        async def look_up() -> dict[str, Any]:
            return dict((await self._api.call("conversations.info", channel=channel))["channel"])

        return await self._channels.get(channel, lambda: self._or_unknown(look_up))

    async def _user(self, user: str) -> dict[str, Any] | None:
        async def look_up() -> dict[str, Any]:
            return dict((await self._api.call("users.info", user=user))["user"])

        return await self._users.get(user, lambda: self._or_unknown(look_up))

    async def _bystander_is_inside(self, member: str) -> bool:
        async def look_up() -> bool:
            if (user := await self._user(member)) is None:
                raise LookupError  # Raised so that not knowing is not kept for long.
            return self._is_inside(user)

        try:
            return await self._bystanders.get(member, look_up)
        except LookupError:
            return False

    async def _list_everyone(self) -> dict[str, bool] | None:
        async def look_up() -> dict[str, bool]:
            users = self._api.each("users.list", "members", limit=1000)
            return {user["id"]: self._is_inside(user) async for user in users}

        return await self._or_unknown(look_up)

    async def _members_of(self, channel: str) -> frozenset[str] | None:
        async def look_up() -> frozenset[str]:
            members = self._api.each("conversations.members", "members", channel=channel, limit=1000)
            return frozenset([member async for member in members])

        return await self._members.get(channel, lambda: self._or_unknown(look_up))

    async def _or_unknown(self, look_up: Callable[[], Awaitable[T]]) -> T | None:
        """None if Slack is up but will not say. While it is down or rate limited, the request waits instead."""
        for pause in (0.3, 1, None):
            try:
                return await look_up()
            except Refused as error:
                log.warning("%s, so the narrowest audience is assumed", error)
                return None
            except RetryLater as error:
                if error.seconds is not None:
                    raise
                if pause:
                    await asyncio.sleep(pause)
        await self._api.call("auth.test")
        return None
