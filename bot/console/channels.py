"""The channels that someone in the console may choose from."""

from collections.abc import Iterable

from bot.console.visit import Visit
from rag_engine.audience import Identity
from rag_engine.errors import VouchError


async def channels_of(visit: Visit) -> dict[Identity, str]:
    """Those that both they and Vouch are in, with their names. The terminal's link gets all of Vouch's."""
    person = visit.operator.person
    found: dict[Identity, str] = {}
    for name, platform in visit.services.platforms.items():
        if not person or person.platform == name:
            found |= await platform.directory.channels(person)
    return dict(sorted(found.items(), key=lambda channel: channel[1].casefold()))


def chosen_channel(key: str, offered: Iterable[Identity]) -> Identity:
    if channel := next((one for one in offered if one.key == key), None):
        return channel
    raise VouchError("You and Vouch are not both in that channel. Choose one from the list.")
