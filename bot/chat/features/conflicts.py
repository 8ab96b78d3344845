"""Asks an uploader which of two disagreeing passages holds."""

from collections.abc import Sequence
from uuid import UUID

from bot.chat import audiences
from bot.chat.cards import Button, Card, Note
from bot.chat.feature import ButtonHandler, Erasure, Feature
from bot.chat.queue import outbox
from bot.chat.queue.exchange import Exchange
from bot.chat.queue.outbox import Address, Envelope, Message
from bot.chat.requests import Click, Conversation
from bot.services import Services
from ingestion.pipeline import Receipt
from rag_engine.audience import Identity, Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge import list_documents
from rag_engine.knowledge.conflicts import SHORT_ID, Conflict, Keep, choose, load_conflicts, undo_choice
from rag_engine.store import Connection, Jobs

GONE = "This conflict is gone: one of its documents was removed, or can no longer be read here."
WHOLE_PASSAGE = "The passage that loses leaves search as a whole, with any other facts in it. The choice can be undone."
OUTCOMES: dict[Keep, str] = {
    "new": "The new passage holds, and the old one is superseded.",
    "old": "The old passage holds, and the new one is superseded.",
    "both": "Both passages hold.",
}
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
        for receipt in receipts:
            for released in receipt.released:
                await refresh(connection, services.jobs, released)
        await exchange.reply(connection, card, address)
        for conflict in found:
            to = Address(conversation=conversation, person=address.person, route="direct")
            if {conflict.new.document_id, conflict.old.document_id} <= readable_here:
                to.route = "here"
            message = ConflictMessage(conflict=conflict.id, place=place)
            await outbox.send(connection, services.jobs, _key(conflict.id), to, message)


async def decide(exchange: Exchange, click: Click) -> None:
    services = exchange.services
    conflict, viewer = await _clicked(services, click)
    keep = _CHOICES.get(click.action)
    owners = [conflict.new.owner, conflict.old.owner]
    if loser := conflict.loser(keep or conflict.kept):
        owners = [loser.owner]
    if click.person.key not in owners and not await audiences.is_admin(services, click.person, click.conversation):
        await exchange.close(_refusal(conflict, owners, click.person))
        return
    async with exchange.closing() as connection:
        if keep:
            await choose(connection, viewer, conflict.id, keep, click.person)
        else:
            await undo_choice(connection, viewer, conflict.id)
        await refresh(connection, services.jobs, conflict.id)


async def refresh(connection: Connection, jobs: Jobs, conflict: UUID) -> None:
    """Bring the conflict's card up to date, if it has one."""
    await outbox.redraw(connection, jobs, _key(conflict))


async def _clicked(services: Services, click: Click) -> tuple[Conflict, Viewer]:
    entry = await outbox.by_key(services.db, _key(click.target))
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
    sides = (("New", conflict.new), ("Old", conflict.old))
    if conflict.standing and not conflict.kept:
        question = f"“{conflict.new.statement}” disagrees with “{conflict.old.statement}” Which holds?"
        passages = [f"{name}, in {side.passage.label}:\n“{side.passage.text}”" for name, side in sides]
        buttons = [
            Button(action="keep_new", label="The new one holds", target=target),
            Button(action="keep_old", label="The old one holds", target=target),
            Button(action="keep_both", label="Both hold", target=target),
        ]
        return Card(text="\n\n".join([question, *passages]), notes=[Note(text=WHOLE_PASSAGE)], buttons=buttons)
    text = "\n\n".join(f"{name}, in {side.passage.label}:\n“{side.statement}”" for name, side in sides)
    if not conflict.kept:
        return Card(text=text, notes=[Note(text="One of these has since been edited or superseded.")])
    by = "Chosen by" if conflict.chosen_by else "Chosen at the terminal."
    outcome = Note(text=f"{OUTCOMES[conflict.kept]} {by}", person=conflict.chosen_by)
    return Card(text=text, notes=[outcome], buttons=[Button(action="undo_keep", label="Undo", target=target)])


def _refusal(conflict: Conflict, owners: list[str | None], person: Identity) -> Card:
    people = [Identity.from_key(key) for key in dict.fromkeys(owners) if key]
    return Card(
        text="Only an admin, or the owner of the document that this would change, can do that. "
        f"At the terminal, `vouch conflicts` knows this conflict as {str(conflict.id)[:SHORT_ID]}.",
        notes=[Note(text="Its owner is", person=owner) for owner in people if owner.platform == person.platform],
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
    forget=_forget,
)
