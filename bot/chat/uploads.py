"""Adds documents from chat: links, pasted text and files."""

import re
from pathlib import PurePath

from bot.chat import audiences, conflicts, inbox, outbox, phrases
from bot.chat.cards import Button, Card, Note
from bot.chat.exchange import Exchange
from bot.chat.requests import Click, File, FilesShared, Item, Link, Pasted, Reach, Upload
from ingestion.content import RawDocument
from ingestion.index import Placement
from ingestion.pipeline import Input, Receipt
from rag_engine import outages
from rag_engine.audience import COMPANY, audience_of
from rag_engine.errors import VouchError
from rag_engine.language.text import shorten

_VERBS = {"added": "Added", "updated": "Updated", "unchanged": "No change in"}
_DISK_FULL = "Vouch's disk is full. Ask an admin to free some space, and then add it again."


async def place(exchange: Exchange, reach: Reach | None) -> tuple[Placement, bool]:
    """Where what this person adds belongs, and whether they were refused the company."""
    person, conversation = exchange.request.person, exchange.request.conversation
    mine = audience_of("user", person)
    here = mine if conversation.direct else audience_of("channel", conversation.place)
    refused = reach == "company" and not await audiences.may_publish(exchange.services, person, conversation)
    chosen = {"here": here, "me": mine, "company": COMPANY}[reach] if reach and not refused else None
    # What was meant for the company must not fall to a channel that outsiders read.
    exposed = refused and COMPANY not in (await audiences.viewer_in(exchange.services, person, conversation)).audiences
    placement = Placement(
        origin=f"{person.key} in {here}", owner=person.key, audience=chosen, default_audience=mine if exposed else here
    )
    return placement, refused


async def add(exchange: Exchange, upload: Upload) -> None:
    placement, refused = await place(exchange, upload.reach)
    receipts = [await exchange.services.ingester.ingest(_input(exchange, item), placement) for item in upload.items]
    notes = [Note(text=phrases.NOT_PUBLISHED)] if refused else []
    card = Card(text="\n".join(map(receipt_text, receipts)), notes=notes)
    # By direct message, because a private reply in a channel may have expired by now, and is lost on reload.
    address = exchange.address("direct" if upload.whisper_to else "here")
    await conflicts.close_with_receipt(exchange, card, address, receipts)


async def offer(exchange: Exchange, shared: FilesShared) -> None:
    label = "Add for me" if shared.conversation.direct else "Add to this channel"
    buttons = [Button(action="add_here", label=label, target=exchange.key, style="primary")]
    if await audiences.may_publish(exchange.services, shared.person, shared.conversation):
        buttons.append(Button(action="add_company", label="Add for the whole company", target=exchange.key))
    buttons.append(Button(action="dismiss", label="No thanks", target=exchange.key))
    card = Card(text=phrases.OFFER.format(names=_names(shared.files)), buttons=buttons)
    async with exchange.closing() as connection:
        await exchange.reply(connection, card, memo=shared.model_dump())


async def answer_offer(exchange: Exchange, click: Click) -> None:
    services = exchange.services
    entry = await outbox.by_key(services.db, click.target)
    shared = FilesShared(**entry.memo) if entry and entry.memo and not entry.answer_id else None
    if not shared or shared.person != click.person:
        raise VouchError(phrases.OFFER_CLOSED)
    taken = click.action != "dismiss"
    card = Card(text=(phrases.OFFER_TAKEN if taken else phrases.OFFER_DECLINED).format(names=_names(shared.files)))
    reach: Reach | None = "company" if click.action == "add_company" else None
    upload = Upload(person=shared.person, conversation=shared.conversation, items=[*shared.files], reach=reach)
    async with exchange.closing() as connection:
        if await outbox.settle(connection, services, click.target, card) and taken:
            await inbox.accept_in(connection, services, f"upload:{click.target}", upload)


def describe_audience(audience: str) -> str:
    if audience == COMPANY:
        return "the whole company"
    return "only you" if audience.startswith("user:") else "its channel"


def _input(exchange: Exchange, item: Item) -> Input:
    match item:
        case Link():
            return exchange.services.ingester.link(item.url, from_chat=True)
        case File():
            return Input(
                item.name, lambda: exchange.platform.download(item, exchange.services.settings.files.max_file_bytes)
            )
        case Pasted():
            title = item.title.strip() or shorten(item.text.strip().split("\n")[0].lstrip("# "), 60)

            async def pasted() -> RawDocument:
                return RawDocument(
                    title, "Pasted text.md", item.text.encode(), "text/markdown; charset=utf-8", title=title
                )

            return Input(title, pasted)


def receipt_text(receipt: Receipt) -> str:
    if receipt.status == "failed":
        reason = re.sub(rf"^{re.escape(receipt.source)} ", "it ", receipt.reason or "")
        return f"Could not add {receipt.source}: {_DISK_FULL if reason == outages.DATABASE_FULL else reason}"
    same = receipt.title in (receipt.source, PurePath(receipt.source).stem)
    name = receipt.source if same else f"{receipt.title} ({receipt.source})"
    size = f"{receipt.passages} passage{'' if receipt.passages == 1 else 's'}"
    line = f"{_VERBS[receipt.status]} {name}: {size}, readable by {describe_audience(receipt.audience or '')}."
    return "\n".join([line, *receipt.warnings])


def _names(files: list[File]) -> str:
    return ", ".join(file.name for file in files)
