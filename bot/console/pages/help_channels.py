"""Set-up: help channels."""

from aiohttp import web

from bot.chat.features import listening
from bot.chat.requests import Conversation
from bot.console.channels import channels_of, chosen_channel
from bot.console.routes import Action, Page
from bot.console.visit import Visit
from rag_engine.audience import Identity


async def index(visit: Visit) -> web.Response:
    names, paging = await _channels(visit), visit.paging
    words = visit.query.get("q", "").strip().casefold()
    found = await listening.help_channels(visit.services, [one for one in names if words in names[one].casefold()])
    found.sort(key=lambda channel: not channel.listening)
    shown = paging.of(found[paging.offset : paging.offset + paging.limit])
    return await visit.render("setup/channels.html", channels=shown, names=names)


async def switch(visit: Visit) -> web.Response:
    names = await _channels(visit)
    place, on = chosen_channel(visit.form.get("channel", ""), names), visit.form.get("listen") == "on"
    await listening.switch_help_channel(visit.services, place, listening=on)
    when = "without a mention, when it is sure" if on else "only when it is mentioned"
    return await visit.done(
        f"Turned a help channel {'on' if on else 'off'}",
        subject=names[place] if await _is_public(visit, place) else "A private channel",
        link="/console/setup/channels",
        message=f"Vouch now answers in {names[place]} {when}.",
    )


async def _channels(visit: Visit) -> dict[Identity, str]:
    """Their own, and the other help channels that are no secret from them."""
    names = await channels_of(visit)
    for place in await listening.listened_to(visit.services):
        if place not in names and (not visit.operator.person or await _is_public(visit, place)):
            names[place] = await visit.names.of(place)
    return names


async def _is_public(visit: Visit, place: Identity) -> bool:
    platform = visit.services.platforms.get(place.platform)
    return platform is not None and await platform.directory.is_public(Conversation(place=place))


ROUTES = [Page("/setup/channels", index), Action("/setup/channels/switch", switch, admin=True)]
