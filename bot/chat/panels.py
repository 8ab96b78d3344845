"""Who reviews a channel's answers, where, and how strictly."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from bot.chat import audiences
from bot.chat.outbox import Address
from bot.chat.platform import Undeliverable
from bot.chat.requests import Conversation
from bot.chat.services import Services
from bot.settings import ChannelSettings, is_listed
from rag_engine.audience import COMPANY, Identity, Viewer
from rag_engine.settings import ReviewMode


@dataclass(frozen=True)
class Panel:
    reviewers: frozenset[str]
    channel: str | None
    mode: ReviewMode
    tags: Mapping[str, str]

    def includes(self, person: Identity) -> bool:
        return is_listed(person, self.reviewers)


def panel_for(services: Services, place: Identity | None) -> Panel:
    settings = services.settings
    named = (own for name, own in settings.channels.items() if place and Identity.from_setting(name).names(place))
    own = next(named, ChannelSettings())
    reviewers = settings.reviewers if own.reviewers is None else own.reviewers
    channel = own.review_channel or settings.review_channel if reviewers else None
    return Panel(reviewers, channel, own.review_mode or settings.review_mode, own.tags)


async def desks(
    services: Services, panel: Panel, met_in: Conversation, only: Collection[str] | None = None
) -> list[tuple[Address, Viewer]]:
    """Where the reviewers are reached, and what may be shown there: their channel, or else each one's own chat."""
    people = [
        services.platforms[named.platform].identity(named.id)
        for named in map(Identity.from_setting, sorted(panel.reviewers))
        if named.platform in services.platforms
    ]
    addresses = []
    if panel.channel:
        named = Identity.from_setting(panel.channel)
        if person := next((person for person in people if person.platform == named.platform), None):
            place = services.platform(named.platform).identity(named.id)
            addresses.append(Address(conversation=Conversation(place=place), person=person))
    else:
        for person in [person for person in people if only and person.key in only] or people:
            with suppress(Undeliverable):
                elsewhere = met_in.model_copy(update={"direct": False})
                chat = await services.platform(person.platform).direct(person, elsewhere)
                addresses.append(Address(conversation=chat, person=person))
    viewers = [await audiences.viewer_in(services, address.person, address.conversation) for address in addresses]
    # Where outsiders read along, not even the question is shown.
    return [
        (address, viewer) for address, viewer in zip(addresses, viewers, strict=True) if COMPANY in viewer.audiences
    ]
