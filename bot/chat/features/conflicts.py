"""Asks an uploader which of two disagreeing statements holds."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from uuid import UUID

from bot.chat import audiences
from bot.chat.cards import Button, Card, Note
from bot.chat.feature import ButtonHandler, Erasure, Feature
from bot.chat.queue import outbox
from bot.chat.queue.exchange import Exchange
from bot.chat.queue.limits import budget_notice, spend
from bot.chat.queue.outbox import Address, Envelope, Message
from bot.chat.requests import Click, Conversation
from bot.choices import OUTCOMES, THE_REST_STAYS, Effect, closed_because, effects_of, located
from bot.services import Services
from ingestion.pipeline import Receipt
from rag_engine.answer import Usage
from rag_engine.audience import Identity, Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge import list_documents
from rag_engine.knowledge.conflicts import (
    SHORT_ID,
    Conflict,
    FoundConflict,
    Keep,
    NotAllowed,
    check_allowed,
    choose,
    load_conflicts,
    overlapping,
    reader_of,
    undo_choice,
)
from rag_engine.retrieval import survey_conflict
from rag_engine.store import Connection, Jobs

log = logging.getLogger(__name__)
GONE = "This conflict is gone: one of its documents was removed, or can no longer be read here."
_LISTED = 12
_CHOICES: dict[str, Keep] = {"keep_new": "new", "keep_old": "old", "keep_both": "both"}


class ConflictMessage(Message):
    kind = "conflict"
    conflict: UUID
    place: str | None
    """The key of the channel where the document was added."""

    async def render(self, services: Services, envelope: Envelope) -> Card:
        address = envelope.address
        viewer = await self.viewer(services, address, address.person, address.conversation)
        found = await load_conflicts(services.db, viewer, str(self.conflict))
        if not found:
            return Card(text=GONE)
        return _card(found[0])

    async def viewer(
        self, services: Services, address: Address, person: Identity, conversation: Conversation
    ) -> Viewer:
        if address.route == "direct":
            return await audiences.private_viewer(services, person, conversation)
        viewer = await audiences.viewer_in(services, person, conversation)
        # A guest reads no channel's documents in private, but may decide on what they added to one that they are in.
        if conversation.direct and self.place:
            place = Identity.from_key(self.place)
            if await services.platform(person.platform).directory.belongs_to(person, place):
                return viewer.including("channel", place)
        return viewer


async def close_with_receipt(exchange: Exchange, card: Card, address: Address, receipts: Sequence[Receipt]) -> None:
    """Send the receipt, and after it a card for each conflict, by direct message unless all here may read it."""
    services = exchange.services
    conversation = address.conversation
    found = [conflict for receipt in reversed(receipts) for conflict in receipt.conflicts]
    readable_here = set[UUID]()
    if found and address.route == "here":
        here = await audiences.viewer_in(services, address.person, conversation)
        readable_here = {document.id for document in await list_documents(services.db, here)}
    place = None if conversation.direct else conversation.place.key
    async with exchange.closing() as connection:
        await exchange.reply(connection, card, address)
        for conflict in found:
            to = Address(conversation=conversation, person=address.person, route="direct")
            if {conflict.new.document_id, conflict.old.document_id} <= readable_here:
                to.route = "here"
            await send_card(connection, services.jobs, conflict.id, to, place)


async def send_card(connection: Connection, jobs: Jobs, conflict: UUID, to: Address, place: str | None = None) -> None:
    """Does nothing if the conflict has its card."""
    await outbox.send_once(connection, jobs, _key(conflict), to, ConflictMessage(conflict=conflict, place=place))


async def decide(exchange: Exchange, click: Click) -> None:
    services, person = exchange.services, click.person
    target, _, choice = click.target.partition(":")
    conflict, viewer = await _clicked(services, click, target)
    keep = _CHOICES.get(click.action)
    admin = await audiences.is_admin(services, person, click.conversation)
    seen = int(choice) if choice.isdecimal() else 0  # Release 1's buttons name no choice.
    try:
        await settle(services, viewer, conflict, keep, person, admin=admin, seen=seen, transaction=exchange.closing)
    except NotAllowed as refusal:
        await exchange.close(_refusal(conflict, refusal, person))


async def settle(
    services: Services,
    viewer: Viewer,
    conflict: Conflict,
    keep: Keep | None,
    by: Identity | None = None,
    *,
    admin: bool = False,
    seen: int | None = None,
    spare: Collection[int] = (),
    transaction: Callable[[], AbstractAsyncContextManager[Connection]] | None = None,
) -> None:
    """Make a choice, or with None undo the one that was `seen`."""
    check_allowed(conflict, keep, by, admin=admin)
    if keep and conflict.is_open:
        await look_for_repeats(services, viewer, conflict.id)
    async with (transaction or services.db.transaction)() as connection:
        if keep:
            await choose(connection, viewer, conflict.id, keep, by, admin=admin, spare=spare)
        else:
            await undo_choice(connection, viewer, conflict.id, by, admin=admin, choice=seen)
        await refresh(connection, services.jobs, conflict.id)


async def look_for_repeats(services: Services, viewer: Viewer, conflict: UUID) -> None:
    """Called again before a choice, since documents may have come, and the chooser may read more."""
    engine, usage = services.engine, Usage()
    try:
        judge = await engine.judge(usage, local=bool(await budget_notice(services.db, services.settings)))
        await survey_conflict(await engine.search_context(), judge, viewer, conflict)
    except VouchError as error:
        log.warning("A conflict's repeats could not be looked for: %s", error)
    finally:
        await spend(services.db, usage)


async def _checked(services: Services, _document: UUID, found: Sequence[FoundConflict]) -> None:
    for conflict in found:
        await look_for_repeats(services, await reader_of(services.db, conflict.id), conflict.id)


async def refresh(connection: Connection, jobs: Jobs, conflict: UUID) -> None:
    """Bring the conflict's card up to date, and the cards of those that its choice closes or opens again."""
    for each in (conflict, *await overlapping(connection, conflict)):
        await outbox.redraw(connection, jobs, _key(each))


async def _clicked(services: Services, click: Click, conflict: str) -> tuple[Conflict, Viewer]:
    entry = await outbox.by_key(services.db, _key(conflict))
    message = entry.read(ConflictMessage) if entry else None
    if not entry or not message or entry.address.conversation.place.id != click.conversation.place.id:
        raise VouchError(GONE)
    viewer = await message.viewer(services, entry.address, click.person, click.conversation)
    found = await load_conflicts(services.db, viewer, str(message.conflict))
    if not found:
        raise VouchError(GONE)
    return found[0], viewer


def _card(conflict: Conflict) -> Card:
    target = str(conflict.id)
    sides = [f"{side.name.title()}, in {located(side)}:\n“{side.statement}”" for side in (conflict.new, conflict.old)]
    effects = [_listed(effect) for effect in effects_of(conflict)]
    if conflict.is_open:
        buttons = [
            Button(action="keep_new", label="The new one holds", target=target),
            Button(action="keep_old", label="The old one holds", target=target),
            Button(action="keep_both", label="Both hold", target=target),
        ]
        text = "\n\n".join(["Two documents disagree. Which holds?", *sides, *effects])
        return Card(text=text, notes=[Note(text=THE_REST_STAYS)], buttons=buttons)
    text = "\n\n".join([*sides, *effects])
    if not conflict.kept:
        return Card(text=text, notes=[Note(text=closed_because(conflict))])
    by = "Chosen by" if conflict.chosen_by else "Chosen at the terminal."
    outcome = Note(text=f"{OUTCOMES[conflict.kept]} {by}", person=conflict.chosen_by)
    undo = Button(action="undo_keep", label="Undo", target=f"{target}:{conflict.choices}")
    return Card(text=text, notes=[outcome], buttons=[undo])


def _listed(effect: Effect) -> str:
    lines = [f"• {line}" for line in effect.lines[:_LISTED]]
    if len(effect.lines) > _LISTED:
        lines.append(f"• And {len(effect.lines) - _LISTED} more, which `vouch conflicts list --all` shows.")
    return "\n".join([effect.heading, *lines])


def _refusal(conflict: Conflict, refusal: NotAllowed, person: Identity) -> Card:
    owners = [owner for owner in refusal.owners if owner.platform == person.platform]
    return Card(
        text=f"{refusal} At the terminal, `vouch conflicts` knows this conflict as {str(conflict.id)[:SHORT_ID]}.",
        notes=[Note(text="Its owner is", person=owner) for owner in owners],
    )


def _key(conflict: UUID | str) -> str:
    return f"conflict:{conflict}"


async def _forget(erasure: Erasure) -> None:
    anonymise = "UPDATE {} SET chosen_by = %(nobody)s WHERE chosen_by ~* %(who)s"
    erasure.erased["verdicts"] += await erasure.run(anonymise.format("conflicts"))
    await erasure.run(anonymise.format("superseded"))


FEATURE = Feature(
    buttons=[ButtonHandler(action, decide) for action in (*_CHOICES, "undo_keep")],
    messages=[ConflictMessage],
    checked=_checked,
    forget=_forget,
)
