"""Who is a member or a guest, what their address is, and who is in which channel, chat or Entra group."""

import logging
from collections.abc import Awaitable, Collection
from typing import Any, NamedTuple, TypeVar

from async_lru import alru_cache
from pydantic import ValidationError

from bot.chat.platform import Standing, Undeliverable
from bot.chat.requests import Conversation
from bot.teams.activities import Account, Reference
from bot.teams.connector import Connector
from bot.teams.graph import Graph, Member
from bot.teams.graph_api import GraphApi
from bot.teams.groups import EntraGroups
from bot.teams.records import Place
from rag_engine.audience import Identity
from rag_engine.store import RetryLater

log = logging.getLogger(__name__)
T = TypeVar("T")
MEMBERSHIP_SECONDS = 45
_CACHE_SIZE = 100_000
Roster = dict[str, bool]
"""Whether each person is a full member of the company."""


class _Listing(NamedTuple):
    accounts: dict[str, Account]
    roster: Roster


class TeamsDirectory:
    def __init__(self, connector: Connector) -> None:
        self._connector, self._records = connector, connector.records
        api = GraphApi(connector.settings, connector.session)
        graph = Graph(connector, api)
        # None of these is filled from another, which would add their lifetimes up.
        cached = alru_cache(_CACHE_SIZE, ttl=MEMBERSHIP_SECONDS)
        cached_by_id = alru_cache(_CACHE_SIZE, ttl=MEMBERSHIP_SECONDS, key=lambda place: place.id)
        cached_by_team = alru_cache(_CACHE_SIZE, ttl=MEMBERSHIP_SECONDS, key=lambda place: place.team)
        cached_by_conversation = alru_cache(_CACHE_SIZE, ttl=MEMBERSHIP_SECONDS, key=lambda _, listed: listed)
        self._member = cached(self._fetch_member)
        groups = EntraGroups(api)
        self._groups_of = cached(groups.of)
        self._group_members = cached(groups.members)
        self._listing = cached_by_conversation(self._fetch_listing)
        self._channels = cached_by_team(self._fetch_channels)
        self._team = cached_by_team(self._fetch_team)
        self._team_is_public = cached_by_team(graph.team_is_public)
        self._shared_roster = cached_by_id(graph.roster)  # The Connector refuses to say who is in a shared channel.

    async def standing(self, person: Identity, conversation: Conversation) -> Standing:
        """Teams does not tell a bot who its admins are, so only VOUCH_ADMINS are."""
        member = await self._as_met(person, conversation)
        return Standing(member=bool(member and member.inside))

    async def locale_of(self, person: Identity) -> str | None:
        known = await self._records.person(person.id)
        return known.locale if known else None

    async def email_of(self, person: Identity, conversation: Conversation) -> str | None:
        """Never the sign-in name, which looks like an address but may be somebody else's."""
        member = await self._as_met(person, conversation)
        return member.email if member else None

    async def in_group(self, person: Identity, group: Identity) -> bool:
        if self._connector.settings.development:  # It has no credentials for Graph.
            return False
        return group.id.lower() in await self._groups_of(person.id.lower())

    async def group_members(self, group: Identity) -> frozenset[str]:
        if self._connector.settings.development:
            return frozenset()
        return await self._group_members(group.id.lower())

    async def knows(self, person: Identity) -> bool:
        return await self.account_of(person) is not None

    async def name_of(self, named: Identity) -> str | None:
        if person := await self._records.person(named.id):
            return person.name
        place = await self._records.place(named.id)
        if place and place.team and (channel := (await self._channels(place) or {}).get(place.id)):
            name = channel.name or "General"  # Teams leaves that one's name out.
            team = await self._team(place)
            return f"{name} ({team.name})" if team and team.name else name
        return None

    async def channels(self, member: Identity | None) -> dict[Identity, str]:
        found = {}
        for channel in await self._records.channels():
            if (not member or await self.belongs_to(member, channel)) and (name := await self.name_of(channel)):
                found[channel] = name
        return found

    async def find(self, name: str) -> dict[Identity, str]:
        """Only among those whom Teams has told us of."""
        return await self._records.people_called(name)

    async def only_members_in(self, conversation: Conversation) -> bool:
        place = await self._records.place(conversation.place.id)
        if not place:
            return False
        kind = await self._kind(place)
        if kind == "standard":
            roster = await self._roster(place, place.team)
        elif kind in ("private", "chat"):
            roster = await self._roster(place, place.id)
        else:
            # A shared channel may be opened to another company at any time, and a meeting's chat to whoever joins.
            return False
        return bool(roster and all(roster.values()))

    async def is_public(self, conversation: Conversation) -> bool:
        place = await self._records.place(conversation.place.id)
        if not (place and place.team and await self._kind(place) == "standard"):
            return False
        # A local client has no Graph to ask, and no private teams.
        return self._connector.settings.development or await self._team_is_public(place)

    async def is_standard_channel(self, channel: Identity) -> bool:
        place = await self._records.place(channel.id)
        return bool(place and place.team and await self._kind(place) == "standard")

    async def belongs_to(self, person: Identity, place: Identity) -> bool:
        known = await self._records.place(place.id)
        try:
            return known is not None and person.id in await self._people_in(known)
        except RetryLater as error:
            if error.seconds is not None:
                raise
            log.warning("A channel's documents are left out: %s", error)  # Or it would hold up every personal chat.
            return False

    async def account_of(self, person: Identity) -> str | None:
        """The id that Teams gives this person for this bot. Until they write to it, only a team's roster has that."""
        if known := await self._records.person(person.id):
            return known.account
        for channel in await self._records.one_channel_of_each_team():
            listing = await self._listing(channel, channel.team or channel.id)
            if listing and (account := listing.accounts.get(person.id)):
                await self._records.save_person(account)
                return account.id
        return None

    async def _as_met(self, person: Identity, conversation: Conversation) -> Member | None:
        place = kind = member = None
        if not conversation.direct:
            place = await self._records.place(conversation.place.id)
        if place:
            kind = await self._kind(place)
        if kind != "shared":
            member = await self._member(conversation.place.id, person.id)
        if member is None and place and kind in ("shared", None):  # One of no known type may be shared.
            roster = await self._shared_roster(place)
            member = roster.get(person.id)
        return member

    async def _people_in(self, place: Place) -> Collection[str]:
        kind = await self._kind(place)
        if kind == "shared":
            return await self._shared_roster(place)
        if kind == "standard":
            return await self._roster(place, place.team) or {}
        roster = await self._roster(place, place.id) or {}
        # The whole team's roster in answer for a channel that is not the whole team's says nothing about the channel.
        if place.team and roster == await self._roster(place, place.team):
            return {}
        return roster

    async def _kind(self, place: Place) -> str | None:
        if place.kind or not place.team:
            return place.kind
        if place.id == place.team:  # The General channel.
            return "standard"
        if not (channel := (await self._channels(place) or {}).get(place.id)):
            return None
        # A local client need not give types, and has no outsiders to keep anything from.
        return channel.type.lower() or ("standard" if self._connector.settings.development else None)

    async def _roster(self, place: Place, conversation: str | None) -> Roster | None:
        listing = await self._listing(place, conversation or place.id)
        if listing is None:
            return None
        return listing.roster

    async def _fetch_member(self, place: str, person: str) -> Member | None:
        async def look_up() -> Member:
            known = await self._records.person(person)
            account = known.account if known else person
            reply = await self._connector.call(place, "GET", "conversations", place, "members", account)
            found = Account.model_validate(reply)
            return Member(self._is_inside(found), found.email or None)

        return await _or_unknown(look_up())

    async def _fetch_team(self, place: Place) -> Reference | None:
        async def look_up() -> Reference:
            return Reference.model_validate(await self._connector.call(place.id, "GET", "teams", str(place.team)))

        return await _or_unknown(look_up())

    async def _fetch_channels(self, place: Place) -> dict[str, Reference] | None:
        """Each channel in the place's team."""

        async def look_up() -> dict[str, Reference]:
            listed = await self._connector.call(place.id, "GET", "teams", str(place.team), "conversations")
            channels = map(Reference.model_validate, listed.get("conversations") or [])
            return {channel.id: channel for channel in channels}

        return await _or_unknown(look_up())

    async def _fetch_listing(self, place: Place, conversation: str) -> _Listing | None:
        """Everyone in the conversation, which is the place or its team."""

        async def look_up() -> _Listing:
            people: dict[str, Account] = {}
            query: dict[str, Any] = {"pageSize": "500"}
            while True:
                page = await self._connector.call(
                    place.id, "GET", "conversations", conversation, "pagedmembers", **query
                )
                accounts = map(Account.model_validate, page.get("members") or [])
                people |= {account.person: account for account in accounts if not account.is_bot}
                if not page.get("continuationToken"):
                    return _Listing(people, {person: self._is_inside(account) for person, account in people.items()})
                query["continuationToken"] = page["continuationToken"]

        return await _or_unknown(look_up())

    def _is_inside(self, account: Account) -> bool:
        """Guests and anonymous people carry our tenant's id too, so the role has to say that they are neither."""
        role = account.user_role.lower()
        if self._connector.settings.development:
            return role in ("user", "")
        invited = "#ext#" in account.user_principal_name.lower()
        return role == "user" and account.tenant_id.lower() == self._records.tenant and not invited


async def _or_unknown(look_up: Awaitable[T]) -> T | None:
    """None if Teams will not say. While it is down or rate limited, the request waits instead."""
    try:
        return await look_up
    except Undeliverable as error:
        log.warning("%s, so the narrowest audience is assumed", error)
    except ValidationError:
        log.warning("Teams described a member in an unknown form, so the narrowest audience is assumed")
    return None
