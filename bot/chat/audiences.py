"""Works out what a conversation, or one person in private, may read."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import compress

from bot.chat.requests import Conversation, Request
from bot.services import Services
from bot.settings.people import is_listed
from rag_engine.audience import COMPANY, Identity, Kind, Viewer
from rag_engine.store import Database

_IsIn = Callable[[Identity, Identity], Awaitable[bool]]
# Each viewer goes in whole: an address, for one, opens nothing without the audience of the document.
_READS_MORE = """
SELECT id FROM readable_documents(%(private)s::text[])
EXCEPT SELECT id FROM readable_documents(%(here)s::text[])
LIMIT 1
"""


async def viewer_in(services: Services, person: Identity, conversation: Conversation) -> Viewer:
    """For a reply that everyone in the conversation sees."""
    if conversation.direct:
        return await private_viewer(services, person, conversation)
    if conversation.shared or not await is_member(services, person, conversation):
        return Viewer().including("channel", conversation.place)
    return await channel_viewer(services, conversation)


async def channel_viewer(services: Services, conversation: Conversation) -> Viewer:
    """For a reply to a full member in a channel."""
    directory = services.platform(conversation.place.platform).directory
    viewer = Viewer.company() if await directory.only_members_in(conversation) else Viewer()
    return viewer.including("channel", conversation.place)


async def private_viewer(services: Services, person: Identity, conversation: Conversation) -> Viewer:
    """For a reply that only this person sees."""
    viewer = Viewer()
    if await is_member(services, person, conversation):
        viewer = await _members_viewer(services, person, conversation)
    if not conversation.direct:
        viewer = viewer.including("channel", conversation.place)
    return viewer.including("user", person)


async def viewer_for(services: Services, request: Request) -> Viewer:
    """For a reply that is as private as the request was."""
    if request.ephemeral_handle:
        return await private_viewer(services, request.person, request.conversation)
    return await viewer_in(services, request.person, request.conversation)


async def reads_more_in_private(services: Services, person: Identity, conversation: Conversation, here: Viewer) -> bool:
    """Whether a member has documents beyond this conversation's. It is the same for every question."""
    if conversation.direct or not await is_member(services, person, conversation):
        return False
    private = await private_viewer(services, person, conversation)
    return await services.db.one(_READS_MORE, {"private": private.sql, "here": here.sql}) is not None


async def is_member(services: Services, person: Identity, conversation: Conversation) -> bool:
    return (await services.platform(person.platform).directory.standing(person, conversation)).member


async def is_admin(services: Services, person: Identity, conversation: Conversation) -> bool:
    directory = services.platform(person.platform).directory
    return is_listed(person, services.settings.access.admins) or (await directory.standing(person, conversation)).admin


async def may_publish(services: Services, person: Identity, conversation: Conversation) -> bool:
    if services.settings.access.anyone_may_publish and await is_member(services, person, conversation):
        return True
    return await is_admin(services, person, conversation)


def describe_audience(audience: str) -> str:
    if audience == COMPANY:
        return "the whole company"
    if audience.startswith("user:"):
        return "only you"
    if audience.startswith("group:"):
        return "its group"
    return "its channel"


async def _members_viewer(services: Services, person: Identity, conversation: Conversation) -> Viewer:
    directory = services.platform(person.platform).directory
    viewer = Viewer.company()
    if email := await directory.email_of(person, conversation):
        viewer = viewer.known_as(email)
    checks: dict[Kind, _IsIn] = {"channel": directory.belongs_to, "group": directory.in_group}
    for kind, is_in in checks.items():
        candidates = await _with_documents(services.db, kind, person.platform)
        memberships = await asyncio.gather(*(is_in(person, candidate) for candidate in candidates))
        for candidate in compress(candidates, memberships):
            viewer = viewer.including(kind, candidate)
    return viewer


async def _with_documents(db: Database, kind: Kind, platform: str) -> list[Identity]:
    rows = await db.all(
        "SELECT DISTINCT audience FROM documents WHERE starts_with(audience, %s)", [f"{kind}:{platform}:"]
    )
    return [Identity.from_key(row["audience"].removeprefix(f"{kind}:")) for row in rows]
