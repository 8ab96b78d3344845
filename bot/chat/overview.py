"""A person's open reviews and documents, for the `reviews` command and for a platform's home page."""

import logging
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from bot.chat import audiences, outbox
from bot.chat.cards import Card
from bot.chat.exchange import Exchange
from bot.chat.panels import panel_for
from bot.chat.platform import Undeliverable
from bot.chat.requests import Command, Conversation
from rag_engine.audience import COMPANY, Identity, Viewer, format_audience
from rag_engine.knowledge.documents import Document, list_documents
from rag_engine.language.text import shorten

log = logging.getLogger(__name__)
LISTED = 20
NO_REVIEWS = "Nothing waits for you."

# Until its asker refers it, a private question is nobody else's business. One that has joined another has no card.
_OPEN = """
SELECT a.standalone, a.asker = %(person)s AS own, r.reason, asked.address, asked.posted,
    card.address AS card_address, card.posted AS card_posted
FROM readable_answers(%(viewer)s::text[]) a JOIN reviews r ON r.answer_id = a.id AND r.state = 'open'
JOIN outbox asked ON asked.answer_id = a.id
LEFT JOIN LATERAL (
    SELECT address, posted FROM outbox WHERE subject = a.id AND topic = 'review' AND posted <> '{}'
    ORDER BY address #>> '{person,id}' = %(id)s DESC, created_at LIMIT 1
) card ON true
WHERE a.asker = %(person)s OR (r.joined_to IS NULL AND (r.reason IS NOT NULL OR NOT a.private))
ORDER BY a.created_at DESC
"""


@dataclass(frozen=True)
class Waiting:
    question: str
    role: str
    url: str | None


@dataclass(frozen=True)
class Overview:
    reviews: list[Waiting]
    """The newest."""
    open_reviews: int
    documents: list[Document]


@runtime_checkable
class HasHome(Protocol):
    """A platform that has a page for each person, and links to messages."""

    async def link_to(self, conversation: Conversation, message: str) -> str | None: ...

    async def show_home(self, person: Identity, overview: Overview) -> None: ...


async def list_reviews(exchange: Exchange, command: Command) -> None:
    viewer = await audiences.private_viewer(exchange.services, command.person, command.conversation)
    reviews, count = await _waiting(exchange, command.person, viewer)
    lines = [f"• {one.question} ({one.role}) {one.url or ''}".rstrip() for one in reviews]
    more = [f"…and {count - len(reviews)} older."] if count > len(reviews) else []
    # It may name private questions, so it is never posted for a group.
    private = command.whisper_to or command.conversation.direct
    card = Card(text="\n".join([f"Open reviews: {count}", *lines, *more]) if count else NO_REVIEWS)
    await exchange.close(card, None if private else exchange.address("direct"))


async def publish_home(exchange: Exchange, command: Command) -> None:
    services, person, platform = exchange.services, command.person, exchange.platform
    if isinstance(platform, HasHome):
        viewer = await audiences.private_viewer(services, person, command.conversation)
        own = [
            document
            for document in await list_documents(services.db, viewer)
            if document.owner == person.key or format_audience(document.audience) == f"user:{person.id}"
        ]
        own.sort(key=lambda document: document.updated_at, reverse=True)
        try:
            await platform.show_home(person, Overview(*await _waiting(exchange, person, viewer), own))
        except Undeliverable as error:  # They only opened a tab, so a message about it would come from nowhere.
            log.warning("A home page was not shown: %s", error)
    await exchange.close()


async def _waiting(exchange: Exchange, person: Identity, viewer: Viewer) -> tuple[list[Waiting], int]:
    services, platform = exchange.services, exchange.platform
    reviews: list[Waiting] = []
    count = 0
    for row in await services.db.all(_OPEN, {"person": person.key, "id": person.id, "viewer": viewer.sql}):
        address, posted = outbox.Address(**row["address"]), row["posted"]
        reviewing = COMPANY in viewer.audiences and panel_for(services, address.conversation.place).includes(person)
        if not (row["own"] or reviewing):
            continue
        if (count := count + 1) > LISTED:
            continue
        if reviewing and row["card_address"]:
            address, posted = outbox.Address(**row["card_address"]), row["card_posted"]
        url = None
        if posted and isinstance(platform, HasHome) and address.conversation.place.platform == person.platform:
            url = await platform.link_to(address.conversation, posted[0])
        role = "for you to review" if not row["own"] else "with the reviewers" if row["reason"] else "your draft"
        reviews.append(Waiting(shorten(" ".join(row["standalone"].split()), 150), role, url))
    return reviews, count
