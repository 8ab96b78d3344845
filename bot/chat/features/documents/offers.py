"""Offers to add the files that someone has sent."""

from bot.chat import audiences
from bot.chat.cards import Button, Card
from bot.chat.features.documents import phrases
from bot.chat.queue import inbox, outbox
from bot.chat.queue.exchange import Exchange
from bot.chat.queue.outbox import Envelope, Message
from bot.chat.requests import Click, FilesShared, Upload
from bot.services import Services
from rag_engine.errors import VouchError


class Offer(Message):
    kind = "offer"
    shared: FilesShared
    may_publish: bool

    @property
    def names(self) -> str:
        return ", ".join(file.name for file in self.shared.files)

    async def render(self, services: Services, envelope: Envelope) -> Card:
        label = "Add for me" if self.shared.conversation.direct else "Add to this channel"
        buttons = [Button(action="add_here", label=label, target=envelope.key, style="primary")]
        if self.may_publish:
            buttons.append(Button(action="add_company", label="Add for the whole company", target=envelope.key))
        buttons.append(Button(action="dismiss", label="No thanks", target=envelope.key))
        return Card(text=phrases.OFFER.format(names=self.names), buttons=buttons)


async def make_offer(exchange: Exchange, shared: FilesShared) -> None:
    may_publish = await audiences.may_publish(exchange.services, shared.person, shared.conversation)
    await exchange.close(Offer(shared=shared, may_publish=may_publish))


async def on_click(exchange: Exchange, click: Click) -> None:
    services = exchange.services
    entry = await outbox.by_key(services.db, click.target)
    offer = entry.read(Offer) if entry else None
    if not entry or not offer or offer.shared.person != click.person:
        raise VouchError(phrases.OFFER_CLOSED)
    if click.action == "dismiss":
        declined = Card(text=phrases.OFFER_DECLINED.format(names=offer.names))
        async with exchange.closing() as connection:
            await outbox.replace(connection, services.jobs, entry, declined)
        return
    upload = Upload(person=click.person, conversation=offer.shared.conversation, items=[*offer.shared.files])
    if click.action == "add_company":
        upload.audience = "company"
    taken = Card(text=phrases.OFFER_TAKEN.format(names=offer.names))
    async with exchange.closing() as connection:
        if await outbox.replace(connection, services.jobs, entry, taken):
            await inbox.accept_in(connection, services, f"upload:{entry.key}", upload)
