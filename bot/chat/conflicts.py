"""Asks an uploader which of two disagreeing passages holds. The card is rendered when it is sent, and never stored."""

from collections.abc import Sequence
from uuid import UUID

from bot.chat import audiences, outbox
from bot.chat.cards import Button, Card, Note
from bot.chat.exchange import Exchange
from bot.chat.requests import Click, Conversation
from bot.services import Services
from ingestion.pipeline import Receipt
from rag_engine.audience import Identity, Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts.find import find_conflicts
from rag_engine.knowledge.conflicts.records import (
    Conflict,
    Keep,
    choose,
    load_conflicts,
    release_losers,
    save_conflicts,
    undo,
)
from rag_engine.knowledge.documents import list_documents
from rag_engine.store.database import Connection

GONE = "This conflict is gone: one of its documents was removed, or can no longer be read here."
WHOLE_PASSAGE = "The passage that loses leaves search as a whole, with any other facts in it. The choice can be undone."
OUTCOMES: dict[Keep, str] = {
    "new": "The new passage holds, and the old one is superseded.",
    "old": "The old passage holds, and the new one is superseded.",
    "both": "Both passages hold.",
}
_CHOICES: dict[str, Keep] = {"keep_new": "new", "keep_old": "old", "keep_both": "both"}


async def close_with_receipt(
    exchange: Exchange, card: Card, address: outbox.Address, receipts: Sequence[Receipt]
) -> None:
    """Send the receipt, and after it a card for each conflict, by direct message unless all here may read it."""
    services, person, conversation = exchange.services, address.person, address.conversation
    await release_choices(services, receipts)
    viewer = await audiences.private_viewer(services, person, conversation)
    changed = [receipt.changed for receipt in reversed(receipts) if receipt.changed]
    pairs = [pair for document in changed for pair in await find_conflicts(services.db, viewer, document)]
    public = set[UUID]()
    if pairs and address.route == "here":
        here = await audiences.viewer_in(services, person, conversation)
        public = {document.id for document in await list_documents(services.db, here)}
    async with exchange.closing() as connection:
        await exchange.reply(connection, card, address)
        for pair in pairs:
            route = "here" if all(side.passage.document_id in public for side in pair) else "direct"
            to = outbox.Address(conversation=conversation, person=person, route=route)
            for conflict in await save_conflicts(connection, [pair]):
                memo = {"conflict": str(conflict), "place": None if conversation.direct else conversation.place.key}
                await outbox.send(connection, services, _key(conflict), to, Card(text=""), memo)


async def release_choices(services: Services, receipts: Sequence[Receipt]) -> None:
    """Undo the choices that these documents no longer support, on their cards too."""
    for receipt in receipts:
        for conflict in await release_losers(services.db, receipt.changed) if receipt.changed else []:
            async with services.db.transaction() as connection:
                await refresh(connection, services, conflict)


async def render(services: Services, entry: outbox.Entry) -> Card:
    address = entry.address
    viewer = await _viewer(services, entry, address.person, address.conversation)
    if not (conflict := await _load(services, viewer, entry)):
        return Card(text=GONE)
    sides = (("New", conflict.new), ("Old", conflict.old))
    if conflict.kept or not conflict.standing:
        shown = [f"{name}, in {side.passage.label}:\n“{side.statement}”" for name, side in sides]
    else:
        claims = f"“{conflict.new.statement}” disagrees with “{conflict.old.statement}” Which holds?"
        shown = [claims, *(f"{name}, in {side.passage.label}:\n“{side.passage.text}”" for name, side in sides)]
    card, target = Card(text="\n\n".join(shown)), str(conflict.id)
    if conflict.kept:
        by = "Chosen by" if conflict.chosen_by else "Chosen at the terminal."
        card.notes = [Note(text=f"{OUTCOMES[conflict.kept]} {by}", person=conflict.chosen_by)]
        card.buttons = [Button(action="undo_keep", label="Undo", target=target)]
    elif conflict.standing:
        card.notes = [Note(text=WHOLE_PASSAGE)]
        card.buttons = [
            Button(action="keep_new", label="The new one holds", target=target),
            Button(action="keep_old", label="The old one holds", target=target),
            Button(action="keep_both", label="Both hold", target=target),
        ]
    else:
        card.notes = [Note(text="One of these has since been edited or superseded.")]
    return card


async def decide(exchange: Exchange, click: Click) -> None:
    services = exchange.services
    entry = await outbox.by_key(services.db, _key(click.target))
    if not entry or entry.address.conversation.place.id != click.conversation.place.id:
        raise VouchError(GONE)
    viewer = await _viewer(services, entry, click.person, click.conversation)
    if not (conflict := await _load(services, viewer, entry)):
        raise VouchError(GONE)
    keep = _CHOICES.get(click.action)
    loser = conflict.loser(keep or conflict.kept)
    owners = [loser.owner] if loser else [conflict.new.owner, conflict.old.owner]
    if click.person.key not in owners and not await audiences.is_admin(services, click.person, click.conversation):
        return await exchange.close(_refusal(conflict, owners, click.person))
    async with exchange.closing() as connection:
        if keep:
            await choose(connection, viewer, conflict.id, keep, click.person)
        else:
            await undo(connection, viewer, conflict.id)
        await refresh(connection, services, conflict.id)
    return None


async def refresh(connection: Connection, services: Services, conflict: UUID) -> None:
    """Bring the conflict's card up to date, if it has one."""
    if entry := await outbox.by_key(services.db, _key(conflict)):
        await outbox.send(connection, services, entry.key, entry.address, Card(text=""), entry.memo)


def _key(conflict: UUID | str) -> str:
    return f"conflict:{conflict}"


async def _load(services: Services, viewer: Viewer, entry: outbox.Entry) -> Conflict | None:
    return next(iter(await load_conflicts(services.db, viewer, entry.key.removeprefix(_key("")))), None)


async def _viewer(services: Services, entry: outbox.Entry, person: Identity, conversation: Conversation) -> Viewer:
    if entry.address.route == "direct":
        return await audiences.private_viewer(services, person, conversation)
    viewer = await audiences.viewer_in(services, person, conversation)
    # A guest reads no channel's documents in private, but may decide on what they added to one that they are still in.
    if conversation.direct and (key := (entry.memo or {}).get("place")):
        place = Identity.from_key(key)
        if await services.platform(person.platform).directory.belongs_to(person, place):
            return viewer.including("channel", place)
    return viewer


def _refusal(conflict: Conflict, owners: list[str | None], person: Identity) -> Card:
    people = [Identity.from_key(key) for key in dict.fromkeys(owners) if key]
    return Card(
        text="Only an admin, or the owner of the document that this would change, can do that. "
        f"At the terminal, `vouch conflicts` knows this conflict as {str(conflict.id)[:8]}.",
        notes=[Note(text="Its owner is", person=owner) for owner in people if owner.platform == person.platform],
    )
