"""The reviews that wait for a person, or that they wait for."""

from dataclasses import dataclass
from typing import Any

from bot.chat import audiences
from bot.chat.cards import Card
from bot.chat.features.reviews.remit import IN_REMIT, Remit
from bot.chat.platform import HasPermalinks, Platform
from bot.chat.queue.exchange import Exchange
from bot.chat.queue.outbox import Address
from bot.chat.requests import Command
from bot.services import Services
from rag_engine.audience import Identity, Viewer
from rag_engine.language import shorten

_LISTED = 20
NO_REVIEWS = "Nothing waits for you."

# A question that has joined another has no card.
_OPEN = f"""
SELECT a.standalone, a.asker = %(person)s AS own, {IN_REMIT} AS reviewing, r.reason, asked.address, asked.posted,
    card.address AS card_address, card.posted AS card_posted, count(*) OVER () AS count
FROM readable_answers(%(viewer)s::text[]) a JOIN reviews r ON r.answer_id = a.id AND r.state = 'open'
JOIN outbox asked ON asked.answer_id = a.id
LEFT JOIN LATERAL (
    SELECT address, posted FROM outbox WHERE subject = a.id AND kind = 'review' AND posted <> '{{}}'
    ORDER BY address #>> '{{person,id}}' = %(id)s DESC, created_at LIMIT 1
) card ON true
WHERE a.asker = %(person)s OR (r.joined_to IS NULL AND {IN_REMIT})
ORDER BY a.created_at DESC LIMIT {_LISTED}
"""


@dataclass(frozen=True)
class OpenReview:
    question: str
    role: str
    url: str | None


@dataclass
class OpenReviews:
    newest: list[OpenReview]
    count: int


async def list_reviews(exchange: Exchange, command: Command) -> None:
    viewer = await audiences.private_viewer(exchange.services, command.person, command.conversation)
    card = Card(text=_listing(await open_reviews_of(exchange.services, command.person, viewer)))
    if command.ephemeral_handle or command.conversation.direct:
        await exchange.close(card)
    else:  # It may name private questions, so it is never posted for a group.
        await exchange.close(card, exchange.address("direct"))


async def open_reviews_of(services: Services, person: Identity, viewer: Viewer) -> OpenReviews:
    remit = await Remit.of(services, person, viewer)
    rows = await services.db.all(_OPEN, remit.sql | {"id": person.id})
    reviews = OpenReviews(newest=[], count=rows[0]["count"] if rows else 0)
    for row in rows:
        address = Address(**row["address"])
        posted = row["posted"]
        if row["reviewing"] and row["card_address"]:
            address = Address(**row["card_address"])
            posted = row["card_posted"]
        url = None
        if posted and address.conversation.place.platform == person.platform:
            url = await _link(services.platform(person.platform), address, posted[0])
        question = shorten(" ".join(row["standalone"].split()), 150)
        reviews.newest.append(OpenReview(question, _role(row), url))
    return reviews


async def _link(platform: Platform, address: Address, message: str) -> str | None:
    if isinstance(platform, HasPermalinks):
        return await platform.link_to(address.conversation, message)
    return None


def _role(row: dict[str, Any]) -> str:
    if not row["own"]:
        return "for you to review"
    if row["reason"]:
        return "with the reviewers"
    return "your draft"


def _listing(reviews: OpenReviews) -> str:
    if not reviews.count:
        return NO_REVIEWS
    lines = [f"Open reviews: {reviews.count}"]
    lines += [f"• {review.question} ({review.role}) {review.url or ''}".rstrip() for review in reviews.newest]
    if older := reviews.count - len(reviews.newest):
        lines.append(f"…and {older} older.")
    return "\n".join(lines)
