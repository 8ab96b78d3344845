"""Who reviews a channel's answers, where, and how strictly."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from bot.chat import audiences
from bot.chat.outbox import Address
from bot.chat.platform import Undeliverable
from bot.chat.requests import Conversation
from bot.services import Services
from bot.settings.people import ChannelSettings, is_listed
from rag_engine.audience import COMPANY, Identity, Viewer
from rag_engine.settings import ReviewMode

log = logging.getLogger(__name__)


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
    named = (
        own for name, own in settings.reviews.channels.items() if place and Identity.from_setting(name).names(place)
    )
    own = next(named, ChannelSettings())
    reviewers = settings.reviews.reviewers if own.reviewers is None else own.reviewers
    channel = own.review_channel or settings.reviews.review_channel if reviewers else None
    return Panel(reviewers, channel, own.review_mode or settings.answers.review_mode, own.tags)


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
            elsewhere = met_in.model_copy(update={"direct": False})
            try:
                chat = await services.platform(person.platform).direct(person, elsewhere)
                addresses.append(Address(conversation=chat, person=person))
            except Undeliverable:
                log.warning("Reviewer %s gets nothing: no direct chat opens. Check the id, and their apps", person.key)
    found = []
    for address in addresses:
        viewer = await audiences.viewer_in(services, address.person, address.conversation)
        if COMPANY in viewer.audiences:  # Where outsiders read along, not even the question is shown.
            found.append((address, viewer))
        elif address.conversation.direct:
            log.warning("Reviewer %s gets nothing: they must be a full member of the company", address.person.key)
        else:
            log.warning(
                "The reviewers' channel %s gets nothing. It must hold Vouch, reviewer %s and no outsider. "
                "If Vouch is new to it in Teams, mention it there once",
                address.conversation.place.key,
                address.person.key,
            )
    return found
