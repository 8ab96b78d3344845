"""One request being handled. Its effects and its reply are stored together, so a repeated job changes nothing."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from bot.chat import outbox
from bot.chat.cards import Card
from bot.chat.platform import Platform
from bot.chat.requests import Question, Request
from bot.services import Services
from rag_engine.store.database import Connection, fetch_one


class AlreadyHandled(Exception):
    """Another worker finished this request first."""


@dataclass
class Exchange:
    services: Services
    key: str
    request: Request

    @property
    def platform(self) -> Platform:
        return self.services.platform(self.request.person.platform)

    @asynccontextmanager
    async def closing(self) -> AsyncIterator[Connection]:
        """The transaction that ends the request."""
        async with self.services.db.transaction() as connection:
            done = "UPDATE inbox SET request = NULL WHERE key = %s AND request IS NOT NULL RETURNING key"
            if not await fetch_one(connection, done, [self.key]):
                raise AlreadyHandled
            yield connection

    def address(self, route: Literal["here", "whisper", "direct"] | None = None) -> outbox.Address:
        """By default, a reply is as private as the request was."""
        request = self.request
        return outbox.Address(
            conversation=request.conversation,
            person=request.person,
            route=route or ("whisper" if request.whisper_to else "here"),
            whisper_to=request.whisper_to,
            working_on=request.message if isinstance(request, Question) else None,
        )

    async def reply(
        self,
        connection: Connection,
        content: Card | UUID,
        address: outbox.Address | None = None,
        memo: dict[str, Any] | None = None,
    ) -> None:
        await outbox.send(connection, self.services, self.key, address or self.address(), content, memo)

    async def close(self, card: Card | None = None, address: outbox.Address | None = None) -> None:
        async with self.closing() as connection:
            if card:
                await self.reply(connection, card, address)
