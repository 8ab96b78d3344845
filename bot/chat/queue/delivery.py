"""Makes the platform show what the outbox says, once, however often the job runs."""

import logging
from datetime import datetime
from uuid import UUID

import psycopg
from psycopg.types.json import Jsonb

from bot.chat import phrases
from bot.chat.cards import Card
from bot.chat.commands import WELCOME
from bot.chat.platform import Deleted, Part, Platform, Undeliverable
from bot.chat.queue import outbox, pacing, typing_indicator
from bot.chat.queue.outbox import Address, Entry, Envelope, FixedCard, Message
from bot.chat.queue.typing_indicator import TypingIndicator
from bot.chat.translations import translated
from bot.chat.translations.readers import locale_language, usual_language
from bot.services import Services
from rag_engine.store import RetryLater

log = logging.getLogger(__name__)
_RECORD = """
UPDATE outbox SET address = %s, posted = %s, posting = %s, streaming = %s
WHERE key = %s AND posted = %s AND posting = %s RETURNING key
"""
_DELIVERED = """
UPDATE outbox SET delivered = %(revision)s,
    payload = CASE WHEN kind = 'card' AND revision = %(revision)s THEN '{}' ELSE payload END
WHERE key = %(key)s
"""


class Pending(Entry):
    marker: UUID
    revision: int
    delivered: int
    posted: list[str]
    posting: bool
    streaming: bool
    created_at: datetime


async def deliver(services: Services, key: str) -> None:
    row = await services.db.one("SELECT * FROM outbox WHERE key = %s AND delivered < revision", [key])
    if not row:
        return
    pending = Pending(**row)
    if indicator := pending.read(TypingIndicator):
        conversation = pending.address.conversation
        await indicator.apply(services.platform(conversation.place.platform), conversation, pending.created_at)
        await services.db.execute("DELETE FROM outbox WHERE key = %s", [key])
    else:
        await _Delivery(services, pending).run()


def _message_of(services: Services, entry: Entry) -> Message:
    if fixed := entry.read(FixedCard):
        return fixed
    if model := services.features.messages.get(entry.kind):
        return model.model_validate(entry.payload)
    return FixedCard(card=Card(text=phrases.NOT_OFFERED))  # Its feature has been removed.


class _Delivery:
    def __init__(self, services: Services, row: Pending) -> None:
        self.services = services
        self.row = row
        self.address = row.address
        self.platform: Platform = services.platform(row.address.conversation.place.platform)
        self.recorded = [list(row.posted), row.posting]
        self.awaited = not row.delivered
        """Whether the reader needs the message wherever it can go. A remark on an old one is no use elsewhere."""

    async def run(self) -> None:
        db = self.services.db
        original = self.address.model_copy()  # Sending may turn the address into a direct chat's.
        message = _message_of(self.services, self.row)
        first = not self.row.delivered
        late_by = None
        if first and message.may_be_late:
            late_by = await pacing.lateness(db, self.row.key, self.services.settings.limits.late_seconds)
        if late_by:
            await pacing.wait_for_turn(db, self.row.key, "late", pacing.LATE_INTERVAL)
        try:
            card = await message.render(self.services, Envelope(self.row.key, self.address, first, late_by))
            if card and card.is_answer and not card.banner:
                self.awaited = True
            if card:
                await self.send(await self.parts(card))
        except RetryLater:
            await pacing.give_up_turn(db, self.row.key)
            raise
        except Deleted:
            log.info("Someone has deleted a message, so it is not brought up to date")
        except Undeliverable as error:
            log.error("A message could not be delivered: %s", error)
            if not self.row.posted:
                await self.apologise(original)
        await db.execute(_DELIVERED, {"revision": self.row.revision, "key": self.row.key})
        if first and original.working_on:
            await self.hide_typing_indicator(original, original.working_on)

    async def parts(self, card: Card) -> list[Part]:
        # What its installer last asked says nothing about a group's language.
        greets_group = self.row.key.endswith(f":{WELCOME}") and not self.address.conversation.direct
        language_for = locale_language if greets_group else usual_language
        language = self.address.language or await language_for(self.services, self.address.person)
        return await self.platform.render(translated(card, language))

    async def hide_typing_indicator(self, original: Address, message: str) -> None:
        try:
            await self.platform.show_working(original.conversation, message, working=False)
        except RetryLater:
            address = Address(conversation=original.conversation, person=original.person)
            await typing_indicator.hide_later(self.services.db, self.services.jobs, self.row.key, address, message)

    async def apologise(self, original: Address) -> None:
        """The group where a private reply was asked for is told that the reply failed, and nothing of it."""
        try:
            await self.send(await self.parts(Card(text=phrases.FAILED)))  # Perhaps the content was refused.
        except Undeliverable:
            if original.route != "here" and not original.quiet:
                group = Address(conversation=original.conversation, person=original.person, language=original.language)
                key, notice = f"notice:{self.row.marker}", Card(text=phrases.NO_PRIVATE_ROUTE)
                async with self.services.db.transaction() as connection:
                    await outbox.send_once(connection, self.services.jobs, key, group, notice)

    async def send(self, parts: list[Part]) -> None:
        if await self.send_as_addressed(parts):
            return
        self.address.conversation = await self.platform.direct(self.address.person, self.address.conversation)
        self.address.route = "here"
        await self.record(posting=False)
        await self.show(parts)

    async def send_as_addressed(self, parts: list[Part]) -> bool:
        """False if it has to go by direct message."""
        address = self.address
        try:
            if address.route == "here":
                await self.show(parts)
                return True
            if address.route == "ephemeral" and address.ephemeral_handle and len(parts) == 1:
                await self.platform.post_ephemeral(address.ephemeral_handle, parts[0])
                return True
        except Undeliverable as error:
            if address.route != "here":
                log.info("Sending directly instead: %s", error)
            elif self.awaited:
                log.warning("Sending directly instead: %s", error)
            else:
                raise
            await self.delete_from(0)
        return False

    async def show(self, parts: list[Part]) -> None:
        conversation = self.address.conversation
        posted = self.row.posted
        for number, part in enumerate(parts):
            marker = f"{self.row.marker}-{number}"
            if number == len(posted) and self.row.posting:
                if found := await self.platform.find(conversation, marker, self.row.created_at):
                    posted.append(found)
                if not posted:
                    self.row.streaming = False
                await self.record(posting=False)
            if number < len(posted):
                await self.replace(number, part, marker)
            else:
                await self.post(part, marker)
        await self.delete_from(len(parts))

    async def replace(self, number: int, part: Part, marker: str) -> None:
        conversation = self.address.conversation
        posted = self.row.posted
        try:
            if self.row.streaming:
                posted[0] = await self.platform.end_stream(conversation, posted[0], part, marker)
                self.row.streaming = False
                await self.record(posting=False)
            else:
                await self.platform.update(conversation, posted[number], part)
        except Undeliverable as error:
            if isinstance(error, Deleted) and not self.awaited:
                raise
            log.warning("Deleting a message and posting it anew: %s", error)
            await self.delete_from(number)  # The later parts too, or they would stand above this one.
            await self.post(part, marker)

    async def delete_from(self, number: int) -> None:
        while len(self.row.posted) > number:
            await self.platform.delete(self.address.conversation, self.row.posted.pop())
            self.row.streaming = False
            await self.record(posting=False)

    async def post(self, part: Part, marker: str) -> None:
        await self.record(posting=True)
        try:
            self.row.posted.append(await self.platform.post(self.address.conversation, part, marker))
        except RetryLater as error:
            if error.seconds is not None:  # Refused with a time to wait, so there is nothing to look for.
                await self.record(posting=False)
            raise
        await self.record(posting=False)

    async def record(self, *, posting: bool) -> None:
        """Only on top of what this run saw: a worker that was taken for dead may be running the same job."""
        db = self.services.db
        row = self.row
        row.posting = posting
        values = [Jsonb(self.address.model_dump()), row.posted, posting, row.streaming, row.key]
        try:
            updated = await db.one(_RECORD, values + self.recorded)
        except psycopg.OperationalError:  # Not every platform can be asked later for what was just posted.
            updated = await db.one(_RECORD, values + self.recorded)
        if not updated:
            raise RetryLater("another worker is sending this message")
        self.recorded = [list(row.posted), posting]
