"""Works out what a conversation, or one person in private, may read."""

import asyncio

from bot.chat.requests import Conversation
from bot.services import Services
from bot.settings.people import is_listed
from rag_engine.audience import Identity, Viewer


async def viewer_in(services: Services, person: Identity, conversation: Conversation) -> Viewer:
    """For a reply that everyone in the conversation sees."""
    if conversation.direct:
        return await private_viewer(services, person, conversation)
    directory = services.platform(person.platform).directory
    inside = (
        not conversation.shared
        and await is_member(services, person, conversation)
        and await directory.only_members_in(conversation)
    )
    return (Viewer.company() if inside else Viewer()).including("channel", conversation.place)


async def private_viewer(services: Services, person: Identity, conversation: Conversation) -> Viewer:
    """For a reply that only this person sees."""
    member = await is_member(services, person, conversation)
    viewer = (Viewer.company() if member else Viewer()).including("user", person)
    places = [] if conversation.direct else [conversation.place]
    if member:
        directory = services.platform(person.platform).directory
        candidates = await _channels_with_documents(services, person.platform)
        belongs = await asyncio.gather(*(directory.belongs_to(person, place) for place in candidates))
        places += [place for place, yes in zip(candidates, belongs, strict=True) if yes]
    for place in places:
        viewer = viewer.including("channel", place)
    return viewer


async def reads_more_in_private(services: Services, person: Identity, conversation: Conversation, here: Viewer) -> bool:
    """Whether a member has documents beyond this conversation's. It is the same for every question."""
    if conversation.direct or not await is_member(services, person, conversation):
        return False
    beyond = (await private_viewer(services, person, conversation)).audiences - here.audiences
    return await services.db.one("SELECT 1 FROM readable_documents(%s::text[]) LIMIT 1", [list(beyond)]) is not None


async def is_member(services: Services, person: Identity, conversation: Conversation) -> bool:
    return (await services.platform(person.platform).directory.standing(person, conversation)).member


async def is_admin(services: Services, person: Identity, conversation: Conversation) -> bool:
    directory = services.platform(person.platform).directory
    return is_listed(person, services.settings.access.admins) or (await directory.standing(person, conversation)).admin


async def may_publish(services: Services, person: Identity, conversation: Conversation) -> bool:
    if services.settings.access.anyone_may_publish and await is_member(services, person, conversation):
        return True
    return await is_admin(services, person, conversation)


async def _channels_with_documents(services: Services, platform: str) -> list[Identity]:
    rows = await services.db.all(
        "SELECT DISTINCT audience FROM documents WHERE starts_with(audience, %s)", [f"channel:{platform}:"]
    )
    return [Identity.from_key(row["audience"].removeprefix("channel:")) for row in rows]
