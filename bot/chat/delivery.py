"""Makes the platform show what the outbox says, once, however often the job runs."""

import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import UUID

import psycopg
from psycopg.types.json import Jsonb

from bot.chat import conflicts, outbox, pacing, phrases, quiz_cards
from bot.chat.cards import Card
from bot.chat.composing import compose
from bot.chat.outbox import Entry
from bot.chat.platform import Deleted, Part, Platform, Undeliverable
from bot.chat.requests import Conversation
from bot.services import Services
from rag_engine.store.jobs import RetryLater

log = logging.getLogger(__name__)
_SIGN_PATIENCE = timedelta(hours=1)  # Slack removes 20 reactions a minute, which a busy workspace can outrun.
_RECORD = """
UPDATE outbox SET address = %s, posted = %s, posting = %s, streaming = %s
WHERE key = %s AND posted = %s AND posting = %s RETURNING key
"""


class Pending(Entry):
    marker: UUID
    card: Card | None
    revision: int
    delivered: int
    posted: list[str]
    posting: bool
    streaming: bool
    created_at: datetime


async def deliver(services: Services, key: str) -> None:
    if row := await services.db.one("SELECT * FROM outbox WHERE key = %s AND delivered < revision", [key]):
        await _Delivery(services, Pending(**row)).run()


class _Delivery:
    def __init__(self, services: Services, message: Pending) -> None:
        self.services, self.message, self.address = services, message, message.address
        self.platform: Platform = services.platform(message.address.conversation.place.platform)
        self.recorded = [list(message.posted), message.posting]
        self.awaited = not message.delivered
        """Whether the reader needs the message wherever it can go. A remark on an old one is no use elsewhere."""

    async def run(self) -> None:
        asked_in, private = self.address.conversation, self.address.route != "here"
        if self.address.route == "sign" and self.address.working_on:
            return await self.change_sign(self.address.working_on)
        db, key = self.services.db, self.message.key
        late_by = (
            None
            if self.message.delivered or (self.message.memo or {}).get("notice")
            else await pacing.lateness(self.services, key)
        )
        if late_by:
            await pacing.wait_for_turn(db, key, "late", pacing.LATE_INTERVAL)
        try:
            card = await self.card(late_by)
            self.awaited |= card.is_answer and not card.banner
            await self.send(await self.platform.render(card))
        except RetryLater:
            await pacing.give_up_turn(db, key)
            raise
        except Deleted:
            log.info("Someone has deleted a message, so it is not brought up to date")
        except Undeliverable as error:
            log.error("A message could not be delivered: %s", error)
            if not self.message.posted:
                await self.apologise(asked_in if private else None)
        await self.services.db.execute(
            "UPDATE outbox SET delivered = %(sent)s, card = CASE WHEN revision > %(sent)s THEN card END "
            "WHERE key = %(key)s",
            {"sent": self.message.revision, "key": self.message.key},
        )
        if self.address.working_on and not self.message.delivered:
            try:
                await self.platform.show_working(asked_in, self.address.working_on, working=False)
            except RetryLater:
                await outbox.remove_sign_later(
                    self.services, key, self.address.model_copy(update={"conversation": asked_in})
                )
        return None

    async def change_sign(self, message: str) -> None:
        removing = self.message.key.startswith(outbox.UNSIGN)
        try:
            if datetime.now(UTC) - self.message.created_at < _SIGN_PATIENCE:
                await self.platform.show_working(self.address.conversation, message, working=not removing)
        except RetryLater:
            if removing:  # Putting it up is not worth holding back the reply.
                raise
        await self.services.db.execute("DELETE FROM outbox WHERE key = %s", [self.message.key])

    async def apologise(self, group: Conversation | None) -> None:
        """`group` is where a private reply was asked for. It is told that the reply failed, and nothing of it."""
        try:
            await self.send(await self.platform.render(Card(text=phrases.FAILED)))  # Perhaps the content was refused.
        except Undeliverable:
            if group:
                [notice] = await self.platform.render(Card(text=phrases.NO_PRIVATE_ROUTE))
                with suppress(Undeliverable):
                    await self.platform.post(group, notice, f"{self.message.marker}-notice")

    async def card(self, late_by: float | None) -> Card:
        if "conflict" in (self.message.memo or {}):
            return await conflicts.render(self.services, self.message)
        if "quiz" in (self.message.memo or {}):
            return await quiz_cards.render(self.services, self.message)
        return self.message.card or await compose(
            self.services, self.message, first=not self.message.delivered, late_by=late_by
        )

    async def send(self, parts: list[Part]) -> None:
        address = self.address
        try:
            if address.route == "here":
                return await self.show(parts)
            if address.route == "whisper" and address.whisper_to and len(parts) == 1:
                return await self.platform.whisper(address.whisper_to, parts[0])
        except Undeliverable as error:
            if address.route == "here" and not self.awaited:
                raise
            log.log(logging.WARNING if address.route == "here" else logging.INFO, "Sending directly instead: %s", error)
            await self.delete_from(0)
        address.conversation, address.route = await self.platform.direct(address.person, address.conversation), "here"
        await self.record(posting=False)
        return await self.show(parts)

    async def show(self, parts: list[Part]) -> None:
        conversation, posted = self.address.conversation, self.message.posted
        for number, part in enumerate(parts):
            marker = f"{self.message.marker}-{number}"
            if number == len(posted) and self.message.posting:
                found = await self.platform.find(conversation, marker, self.message.created_at)
                posted += [found] if found else []
                self.message.streaming &= bool(posted)
                await self.record(posting=False)
            if number < len(posted):
                await self.replace(number, part, marker)
            else:
                await self.post(part, marker)
        await self.delete_from(len(parts))

    async def replace(self, number: int, part: Part, marker: str) -> None:
        conversation, posted = self.address.conversation, self.message.posted
        try:
            if self.message.streaming:
                posted[0] = await self.platform.end_stream(conversation, posted[0], part, marker)
                self.message.streaming = False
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
        while len(self.message.posted) > number:
            await self.platform.delete(self.address.conversation, self.message.posted.pop())
            self.message.streaming = False
            await self.record(posting=False)

    async def post(self, part: Part, marker: str) -> None:
        await self.record(posting=True)
        try:
            self.message.posted.append(await self.platform.post(self.address.conversation, part, marker))
        except RetryLater as error:
            if error.seconds is not None:  # Refused with a time to wait, so there is nothing to look for.
                await self.record(posting=False)
            raise
        await self.record(posting=False)

    async def record(self, *, posting: bool) -> None:
        """Only on top of what this run saw: a worker that was taken for dead may be running the same job."""
        message, db = self.message, self.services.db
        message.posting = posting
        values = [Jsonb(self.address.model_dump()), message.posted, posting, message.streaming, message.key]
        try:
            row = await db.one(_RECORD, values + self.recorded)
        except psycopg.OperationalError:  # Not every platform can be asked later for what was just posted.
            row = await db.one(_RECORD, values + self.recorded)
        if not row:
            raise RetryLater("another worker is sending this message")
        self.recorded = [list(message.posted), posting]
