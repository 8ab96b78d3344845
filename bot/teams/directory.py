"""Who is a member or a guest, and who is in which channel or chat."""

import logging
from collections.abc import Awaitable
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from bot.chat.platform import Standing, Undeliverable
from bot.chat.requests import Conversation
from bot.teams.activities import Account, Reference
from bot.teams.connector import Connector
from bot.teams.graph import Graph
from bot.teams.records import Place
from rag_engine.audience import Identity
from rag_engine.expiring import Expiring
from rag_engine.store.jobs import RetryLater

log = logging.getLogger(__name__)
T = TypeVar("T")
MEMBERSHIP_SECONDS = 45
Roster = dict[str, bool]
"""Whether each person is a full member of the company."""


class _Listing(NamedTuple):
    accounts: dict[str, Account]
    roster: Roster


class TeamsDirectory:
    def __init__(self, connector: Connector) -> None:
        self._connector, self._records = connector, connector.records
        self._members = Expiring[bool | None](MEMBERSHIP_SECONDS)
        self._graph = Graph(connector)
        # None of these is filled from another, which would add their lifetimes up.
        self._listings = Expiring[_Listing | None](MEMBERSHIP_SECONDS)
        self._shared = Expiring[Roster](MEMBERSHIP_SECONDS)
        self._public = Expiring[bool](MEMBERSHIP_SECONDS)
        self._channels = Expiring[dict[str, str | None] | None](MEMBERSHIP_SECONDS)

    async def standing(self, person: Identity, conversation: Conversation) -> Standing:
        """Teams does not tell a bot who its admins are, so only VOUCH_ADMINS are."""
        place = conversation.place.id
        here = None if conversation.direct else await self._records.place(place)
        kind = await self._kind(here) if here else None

        async def look_up() -> bool:
            known = await self._records.person(person.id)
            path = "conversations", place, "members", known.account if known else person.id
            return self._is_inside(Account.model_validate(await self._connector.call(place, "GET", *path)))

        member = None
        if kind != "shared":
            member = await self._members.get(f"{place} {person.id}", lambda: _or_unknown(look_up()))
        if member is None and here and kind in ("shared", None):  # One of no known type may be shared.
            member = (await self._shared_roster(here)).get(person.id)
        return Standing(member=bool(member))

    async def only_members_in(self, conversation: Conversation) -> bool:
        place = await self._records.place(conversation.place.id)
        # A shared channel may be opened to another company at any time, and a meeting's chat to whoever joins.
        if not place or (kind := await self._kind(place)) not in ("standard", "private", "chat"):
            return False
        roster = await self._roster(place, place.team if kind == "standard" else place.id)
        return bool(roster and all(roster.values()))

    async def is_public(self, conversation: Conversation) -> bool:
        place = await self._records.place(conversation.place.id)
        if not (place and place.team and await self._kind(place) == "standard"):
            return False
        return await self._public.get(place.team, lambda: self._graph.team_is_public(place))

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
            listing = await self._listing(channel, channel.team)
            if listing and (account := listing.accounts.get(person.id)):
                await self._records.save_person(account)
                return account.id
        return None

    async def _people_in(self, place: Place) -> Roster:
        if (kind := await self._kind(place)) == "shared":
            return await self._shared_roster(place)
        if kind == "standard":
            return await self._roster(place, place.team) or {}
        roster = await self._roster(place, place.id) or {}
        # The whole team's roster in answer for a channel that is not the whole team's says nothing about the channel.
        return {} if place.team and roster == await self._roster(place, place.team) else roster

    async def _shared_roster(self, channel: Place) -> Roster:
        """The Connector refuses to say who is in a shared channel."""
        return await self._shared.get(channel.id, lambda: self._graph.roster(channel))

    async def _kind(self, place: Place) -> str | None:
        if place.kind or not (team := place.team):
            return place.kind
        if place.id == team:  # The General channel.
            return "standard"

        async def look_up() -> dict[str, str | None]:
            listed = await self._connector.call(place.id, "GET", "teams", team, "conversations")
            channels = map(Reference.model_validate, listed.get("conversations") or [])
            # A local client need not give types, and has no outsiders to keep anything from.
            untyped = "standard" if self._connector.settings.development else None
            return {channel.id: channel.type.lower() or untyped for channel in channels}

        return (await self._channels.get(team, lambda: _or_unknown(look_up())) or {}).get(place.id)

    async def _roster(self, place: Place, of: str | None) -> Roster | None:
        listing = await self._listing(place, of)
        return listing.roster if listing else None

    async def _listing(self, place: Place, of: str | None) -> _Listing | None:
        conversation = of or place.id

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
                    return _Listing(people, {person: self._is_inside(one) for person, one in people.items()})
                query["continuationToken"] = page["continuationToken"]

        return await self._listings.get(conversation, lambda: _or_unknown(look_up()))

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
