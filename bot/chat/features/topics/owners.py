"""Who owns a topic, with its groups' members as they are now."""

import re

from bot.chat.features.topics.store import GROUP, Topic, routed_topics
from bot.services import Services
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.language import shorten
from rag_engine.store import RetryLater

_MOST_OWNERS = 25  # A group of the whole company, named by mistake, must not get a message each.
_ID = re.compile(r"(?:group:)?(?:teams:\S+|(?:slack:)?[UWS](?=.*\d)[A-Z0-9_]+)")


async def owners_of(services: Services, topic: Topic) -> list[Identity]:
    """On the platforms that this process serves."""
    platforms = services.platforms
    people = [platforms[one.platform].identity(one.id) for one in topic.people if one.platform in platforms]
    for group in topic.groups:
        if platform := platforms.get(group.platform):
            people += map(platform.identity, sorted(await platform.directory.group_members(group)))
    return list(dict.fromkeys(people))[:_MOST_OWNERS]


def named_owners(services: Services, topic: Topic) -> dict[str, Identity]:
    """Each person or group, by the id that the topic has for them."""
    named = {owner: Identity.from_setting(owner.removeprefix(GROUP)) for owner in topic.owners}
    platforms = services.platforms
    return {
        owner: platforms[one.platform].identity(one.id) if one.platform in platforms else one
        for owner, one in named.items()
    }


def owner_id(person: Identity) -> str:
    return person.id if person.platform == "slack" else f"{person.platform}:{person.id}"


async def find_owner(services: Services, name: str) -> str:
    """The id of the one person or user group with this name or address. An id is taken as it is."""
    name = name.removeprefix("@")
    if _ID.fullmatch(name):
        return name
    found: dict[Identity, str] = {}
    try:
        for platform in services.platforms.values():
            found |= await platform.directory.find(name)
    except RetryLater:
        raise VouchError("The list of people cannot be read just now. Try again in a minute.") from None
    exact = [one for one in found if found[one].casefold() == name.casefold()]
    if len(exact or found) == 1:
        return owner_id(next(iter(exact or found)))
    if found:
        names = shorten(", ".join(sorted(found.values())), 200)
        raise VouchError(f"“{name}” could be {names}. Give the full name, an e-mail address or a member ID.")
    raise VouchError(
        f"Vouch knows nobody called “{shorten(name, 60)}”. Check the spelling, or give their Slack member ID. "
        "In Teams, they must have written to Vouch once."
    )


async def owns(services: Services, person: Identity, topic: Topic | None) -> bool:
    if not topic:
        return False
    if any(named.names(person) for named in topic.people):
        return True
    directory = services.platform(person.platform).directory
    return any([await directory.in_group(person, group) for group in topic.groups if group.platform == person.platform])


async def may_own_any(services: Services, person: Identity) -> bool:
    """It asks no platform, so anyone may be in a group."""
    topics = await routed_topics(services.db)
    return any(topic.groups or any(named.names(person) for named in topic.people) for topic in topics)
