"""Asks what becomes of a suspended answer, and takes the reply: Keep, Update or Retire."""

from uuid import UUID

from bot.chat import audiences
from bot.chat.cards import Button, Card, Note, TextInput
from bot.chat.features.reviews import phrases
from bot.chat.features.reviews.cards import signed_note
from bot.chat.features.reviews.reviewers import (
    find_owner,
    find_owners,
    find_reviewers,
    may_manage,
    place_of,
    policy_for,
)
from bot.chat.features.reviews.verified_cards import answer_card, entered_upkeep, source_buttons, update_input
from bot.chat.features.reviews.verified_doubts import what_changed
from bot.chat.features.reviews.writing import Change, end_reuse
from bot.chat.features.topics.store import topic_of_verified
from bot.chat.queue import outbox
from bot.chat.queue.exchange import Exchange
from bot.chat.queue.outbox import Address, Envelope, Message
from bot.chat.requests import Click, Conversation
from bot.services import Services
from rag_engine.audience import COMPANY, Identity, Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge import (
    Verified,
    find_verified,
    index_verified,
    serving_index,
    suspend_aged,
)
from rag_engine.store import fetch_one

_NOWHERE = Identity(platform="", tenant="", id="")
_MARK_NOTIFIED = "UPDATE verified SET notified = true WHERE id = %s AND NOT notified RETURNING id"


class Suspension(Message):
    """Asks the reviewers what becomes of a suspended answer."""

    kind = "lapse"
    verified: UUID
    verified_at: str
    """Tells one suspension of an answer from the next."""

    @property
    def subject(self) -> UUID:
        return self.verified

    async def render(self, services: Services, envelope: Envelope) -> Card:
        viewer = await audiences.viewer_in(services, envelope.address.person, envelope.address.conversation)
        verified = await find_verified(services.db, viewer, str(self.verified))
        if not verified or COMPANY not in viewer.audiences:
            return Card(text=phrases.ANSWER_GONE)
        if verified.state == "retired":
            return Card(text=phrases.RETIRED.format(question=verified.question))
        if not verified.needs_check:
            card = answer_card(verified, "Verified")
            by = Identity.from_key(verified.verified_by) if verified.verified_by else None
            is_renewed = verified.verified_at.timestamp() >= float(self.verified_at)
            again = signed_note("Verified again by", by, mention=False)
            card.notes.append(again if is_renewed else Note(text=phrases.UNDISPUTED))
            card.buttons = source_buttons(verified)
            return card
        if self.verified_at != _timestamp(verified):
            return Card(text=phrases.NEWER_CARD)
        card = answer_card(verified, "Suspended" if verified.suspended else "Please check the verified")
        changes = await what_changed(services.db, viewer, verified)
        card.notes = [Note(text=line) for line in changes[:15]]
        if verified.state == "changed" and not (verified.markdown or verified.by_person):
            card.notes.append(Note(text=phrases.KEEP_QUOTES_ANEW))
        target = str(verified.id)
        if verified.text:
            card.buttons.append(Button(action="keep", label="Keep", target=target, style="primary"))
        card.buttons.append(Button(action="update", label="Update", target=target, asks=update_input(verified)))
        card.buttons.append(Button(action="retire", label="Retire", target=target, style="danger"))
        return card


async def index_questions(services: Services) -> None:
    """So that no question waits for this, such as the first one after an upgrade."""
    if await services.db.one("SELECT id FROM embedders WHERE serving AND EXISTS (SELECT FROM verified)"):
        index = await serving_index(services.db, services.settings.search.embedding_model)
        await index_verified(services.db, index, Viewer.everything())


async def announce_suspensions(services: Services) -> None:
    await suspend_aged(services.db, services.settings.answers.verified_days)
    for row in await services.db.all("SELECT * FROM verified WHERE NOT notified"):
        await _announce(services, Verified(**row))


async def _announce(services: Services, verified: Verified) -> None:
    # With no owner and no reviewers' channel it goes to whoever verified it.
    met_in = Conversation(place=place_of(verified) or _NOWHERE)
    addresses = await _readers(services, verified, await find_owner(services, _with_owner(verified), met_in))
    addresses = [address for address in addresses if await may_manage(services, address.person, verified)]
    if not addresses:
        owners = await find_owners(services, await topic_of_verified(services.db, verified.id), met_in)
        addresses = await _readers(services, verified, owners)
        addresses = [address for address in addresses if address.person.key == verified.verified_by] or addresses
    if not addresses:
        policy = policy_for(services.settings, place_of(verified))
        reviewers = await find_reviewers(services, policy, met_in, preferred=[verified.verified_by or ""])
        addresses = await _readers(services, verified, reviewers)
    message = Suspension(verified=verified.id, verified_at=_timestamp(verified))
    async with services.db.transaction() as connection:
        if not await fetch_one(connection, _MARK_NOTIFIED, [verified.id]):
            return
        await outbox.refresh(connection, services.jobs, verified.id)
        for address in addresses if verified.needs_check else ():
            once = f"{address.conversation.key}:{message.verified_at}"
            await outbox.announce(connection, services.jobs, address, message, once)


def _with_owner(verified: Verified) -> Verified:
    """While it stays in use, a check is one person's job, and whoever verified it stands in for an owner."""
    if verified.owner or verified.suspended:
        return verified
    return verified.model_copy(update={"owner": verified.verified_by})


async def _readers(services: Services, verified: Verified, among: list[tuple[Address, Viewer]]) -> list[Address]:
    return [address for address, viewer in among if await find_verified(services.db, viewer, str(verified.id))]


async def update_form(services: Services, click: Click) -> TextInput:
    return update_input(await _clicked(services, click))


async def on_click(exchange: Exchange, click: Click) -> None:
    verified = await _clicked(exchange.services, click)
    services = exchange.services
    if click.action == "retire":
        async with exchange.closing() as connection:
            await end_reuse(connection, services, verified)
        return
    if click.action == "keep":
        change = await Change.keep(services, verified)
    else:
        change = await Change.edit(services, verified, click.text, entered_upkeep(click, update_input(verified)))
    async with exchange.closing() as connection:
        await change.apply(connection, click.person)


async def clicked_verified(services: Services, click: Click) -> Verified:
    viewer = await audiences.viewer_in(services, click.person, click.conversation)
    verified = await find_verified(services.db, viewer, click.target.partition(":")[0])
    if not verified or verified.state == "retired":
        raise VouchError(phrases.ANSWER_GONE)
    if not await may_manage(services, click.person, verified):
        raise VouchError(phrases.ONLY_REVIEWERS)
    return verified


async def _clicked(services: Services, click: Click) -> Verified:
    verified = await clicked_verified(services, click)
    if not verified.needs_check:
        raise VouchError(phrases.ALREADY_DECIDED)
    return verified


def _timestamp(verified: Verified) -> str:
    return str(verified.last_event.timestamp())
