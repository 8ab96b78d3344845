"""A person's own page, on a platform that has one: their open reviews and their documents."""

import logging
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from bot.chat import audiences
from bot.chat.feature import CommandHandler, Feature
from bot.chat.features.reviews.open_reviews import OpenReviews, open_reviews_of
from bot.chat.platform import Undeliverable
from bot.chat.queue.exchange import Exchange
from bot.chat.requests import Command
from rag_engine.audience import Identity, format_audience
from rag_engine.knowledge import Document, list_documents

log = logging.getLogger(__name__)
HOME = "home"


@dataclass(frozen=True)
class Overview:
    reviews: OpenReviews
    documents: list[Document]


@runtime_checkable
class HasHome(Protocol):
    async def show_home(self, person: Identity, overview: Overview) -> None: ...


async def publish_home(exchange: Exchange, command: Command) -> None:
    services = exchange.services
    person = command.person
    platform = exchange.platform
    if isinstance(platform, HasHome):
        viewer = await audiences.private_viewer(services, person, command.conversation)
        own = [
            document
            for document in await list_documents(services.db, viewer)
            if document.owner == person.key or format_audience(document.audience) == f"user:{person.id}"
        ]
        own.sort(key=lambda document: document.updated_at, reverse=True)
        try:
            await platform.show_home(person, Overview(await open_reviews_of(services, person, viewer), own))
        except Undeliverable as error:  # They only opened a tab, so a message about it would come from nowhere.
            log.warning("A home page was not shown: %s", error)
    await exchange.close()


FEATURE = Feature(commands=[CommandHandler(HOME, publish_home, typed=False)])
