"""Teams as a `Platform`: what goes out."""

import logging
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import aiohttp

from bot.chat.cards import Card
from bot.chat.platform import Deleted, Part, Stream, Thread, Undeliverable
from bot.chat.queue import outbox
from bot.chat.requests import Conversation, File
from bot.settings.platforms import TeamsSettings
from bot.teams import development, files, messages, personal, streams
from bot.teams.connector import BadCredentials, Connector, Refused
from bot.teams.directory import TeamsDirectory
from bot.teams.graph_api import GraphDown
from bot.teams.records import Records
from bot.teams.threads import Threads
from ingestion.content import RawDocument
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.store import Database, RetryLater

log = logging.getLogger(__name__)
_REMEMBERED = 1000
_CLOCK_SKEW, _WAIT_FOR_GRAPH = timedelta(minutes=1), timedelta(minutes=2)
_EYES = "1f440_eyes"


@asynccontextmanager
async def connect(settings: TeamsSettings, db: Database) -> AsyncIterator["TeamsPlatform"]:
    timeout = aiohttp.ClientTimeout(total=15)
    no_cookies = aiohttp.DummyCookieJar()
    async with aiohttp.ClientSession(
        timeout=timeout, trust_env=not settings.development, cookie_jar=no_cookies
    ) as session:
        connector = Connector(settings, session, Records(db, settings.app_tenant_id or development.TENANT))
        if settings.development:
            log.warning("Teams is in development mode: any program on this machine can ask as anyone")
        else:
            try:
                await connector.token()
            except BadCredentials as error:
                raise VouchError(str(error)) from None
            except RetryLater as error:
                log.warning("Replies in Teams will wait until Microsoft can be reached: %s", error)
        yield TeamsPlatform(connector, db)


class TeamsPlatform:
    def __init__(self, connector: Connector, db: Database) -> None:
        self.connector = connector
        self._db = db
        self.records = connector.records
        self.directory = TeamsDirectory(connector)
        self._threads = Threads(connector)
        self._posted = deque[tuple[str, str]](maxlen=_REMEMBERED)
        """The markers and ids of the latest posts."""

    def identity(self, native: str) -> Identity:
        return self.records.identity(native)

    def help(self, commands: list[str]) -> list[str]:
        return [
            "Mention me in a channel or group chat, or write to me in a personal chat.",
            "Follow up in a channel's thread. In a private or shared channel, mention me each time.",
            *(line.replace("{prefix}", "") for line in commands),
            "To add a file, send it to me in our personal chat.",
            "Use the thumbs under an answer to say whether it helped.",
        ]

    def command(self, name: str) -> str:
        return f"@Vouch {name}"

    async def render(self, card: Card) -> list[Part]:
        names = {note.person.key: await self._name(note.person) for note in card.notes if note.person}
        return messages.render(card, names)

    async def post(self, conversation: Conversation, part: Part, marker: str) -> str:
        sent = await self._send(conversation, part)
        # Without an id it cannot be updated, but it has been posted, and must not be again.
        message = str(sent.get("id") or marker)
        self._posted.append((marker, message))
        return message

    async def find(self, conversation: Conversation, marker: str, since: datetime) -> str | None:
        """Teams keeps no marker. But a conversation's posts are made one at a time, and all others are recorded."""
        if remembered := dict(self._posted).get(marker):  # This process made it while the database was away.
            return remembered
        try:
            ours = await self._threads.posted_by_vouch(conversation, since - _CLOCK_SKEW)
        except (VouchError, Undeliverable, GraphDown) as error:
            if isinstance(error, GraphDown) and datetime.now(UTC) - since < _WAIT_FOR_GRAPH:
                raise
            log.warning("This conversation cannot be read (%s), so a message may be posted twice", type(error).__name__)
            return None
        for message in ours:
            if not await outbox.by_message(self._db, conversation.place, message):
                return message
        return None

    async def update(self, conversation: Conversation, message: str, part: Part) -> None:
        try:
            await self._activities(conversation, "PUT", message, body=part | {"id": message})
        except Refused as error:
            if error.code == "ActivityNotFoundInConversation":
                raise Deleted(str(error)) from None
            raise

    def stream(self, conversation: Conversation, person: Identity) -> Stream | None:
        if not conversation.direct:
            return None
        return streams.TeamsStream(partial(self._send, conversation))

    async def end_stream(self, conversation: Conversation, message: str, part: Part, marker: str) -> str:
        # Refused if the stream timed out, was stopped by its reader, or began with other words than the checked text.
        with suppress(Refused):
            await self._send(conversation, streams.final(part, message))
            return message
        await self.update(conversation, message, part)
        return message

    async def delete(self, conversation: Conversation, message: str) -> None:
        try:
            await self._activities(conversation, "DELETE", message)
        except Refused:  # Then at least its words and buttons go.
            with suppress(Undeliverable):
                await self.update(conversation, message, {"type": "message", "text": "…"})
        # What takes its place has the same marker, and `find` must not mistake this one for it.
        kept = [(marker, posted) for marker, posted in self._posted if posted != message]
        self._posted = deque(kept, _REMEMBERED)

    async def post_ephemeral(self, handle: str, part: Part) -> None:
        # Targeted messages are a preview, and a service that ignores their flag shows them to the whole group.
        raise Undeliverable("Teams has no private reply in a group")

    async def direct(self, person: Identity, conversation: Conversation) -> Conversation:
        if conversation.direct:
            return conversation
        return await personal.open_chat(self.connector, self.directory, person, conversation.place)

    async def show_working(self, conversation: Conversation, message: str, *, working: bool) -> None:
        if conversation.thread and not conversation.direct:  # A channel shows no typing indicator.
            method = "PUT" if working else "DELETE"
            with suppress(Undeliverable):
                await self._activities(conversation, method, message, "reactions", _EYES)
        elif working:  # It ends by itself.
            with suppress(Undeliverable, RetryLater):
                await self._send(conversation, {"type": "typing"})

    async def read_thread(self, conversation: Conversation) -> Thread:
        return await self._threads.read(conversation)

    def threads_in(self, place: Identity, since: datetime) -> AsyncIterator[Conversation]:
        return self._threads.list(place, since)

    async def why_unheard(self, conversation: Conversation) -> str | None:
        if await self.directory.is_standard_channel(conversation.place):
            return None
        return "Teams sends a bot every message only from a standard channel. Elsewhere, people must mention me."

    async def download(self, file: File, max_bytes: int) -> RawDocument:
        if file.inline_in:
            return await files.download_inline(self.connector, file, max_bytes)
        return await files.download(self.connector.session, self.connector.settings, file, max_bytes)

    async def _name(self, person: Identity) -> str:
        if person.platform == "teams":
            known = await self.records.person(person.id)
            if known and known.name:
                return known.name
        return "a colleague"

    async def _send(self, conversation: Conversation, part: Part) -> dict[str, Any]:
        return await self._activities(conversation, "POST", body=part)

    async def _activities(
        self, conversation: Conversation, method: str, *path: str, body: Part | None = None
    ) -> dict[str, Any]:
        place = conversation.place.id
        whole = conversation.thread or place
        if body:
            body = body | {"from": self.connector.bot, "conversation": {"id": whole}}
        return await self.connector.call(place, method, "conversations", whole, "activities", *path, body=body)
