"""What may follow a verdict, in chat and in the console: sharing the answer, and changing a revision's source.

Each is prepared first, since that takes models, and then applied in a transaction.
"""

from dataclasses import dataclass
from typing import Self
from uuid import UUID

from bot.chat.features.reviews import phrases
from bot.chat.features.reviews.sources import Sourcing, replace_sources
from bot.chat.features.reviews.verdicts import publish
from bot.chat.features.reviews.waiting import Waiting
from bot.chat.queue import outbox
from bot.chat.queue.outbox import Address
from bot.services import Services
from rag_engine.audience import COMPANY, Identity, Viewer
from rag_engine.engine import checked_question
from rag_engine.errors import VouchError
from rag_engine.knowledge import Record, Replaced, Support, find_verified
from rag_engine.store import Connection, Jobs


def checked_wording(question: str) -> str:
    if not question.strip():
        raise VouchError(phrases.WORD_THE_QUESTION)
    return checked_question(question)


@dataclass(frozen=True)
class Sharing:
    record: Record
    asked: Address | None
    question: str
    support: Support | None
    waiting: Waiting

    @classmethod
    async def prepare(cls, services: Services, record: Record, asked: Address | None, question: str) -> Self:
        if not record.may_be_verified or record.outdated:
            raise VouchError(phrases.ANSWER_GONE)
        question = checked_wording(question)
        support = None
        if record.revision:
            before = await find_verified(services.db, Viewer.everything(), str(record.verified_id))
            dropped = [Replaced(**dict(cited)) for cited in record.answer.citations if cited not in record.sources]
            support = Support(record.sources, before.replaced if before else dropped)
        return cls(record, asked, question, support, await Waiting.load(services))

    async def apply(self, connection: Connection, by: Identity | None) -> None:
        made = await publish(connection, self.record, self.asked, by, self.question, COMPANY, self.support)
        await self.waiting.answer(connection, made, by)
        await outbox.refresh(connection, self.waiting.services.jobs, self.record.answer.id)


@dataclass(frozen=True)
class SourceChange:
    answer: UUID
    verified: UUID | None
    support: Support

    @classmethod
    async def prepare(
        cls, services: Services, record: Record, asked: Address | None, source: str, reviewer: Viewer | None
    ) -> Self:
        """`reviewer` is what they read. An asker, who has none, changes only their own thread."""
        text = record.revision or ""
        verified = await find_verified(services.db, Viewer.everything(), str(record.verified_id))
        if verified and reviewer and verified.state != "retired" and verified.draft.in_markdown == text:
            sourcing = await Sourcing.for_verified(services, verified)
            # What Vouch suggests must be open to the reviewer, who need not be among the answer's readers.
            if reviewer != Viewer.everything():
                sourcing = sourcing.within(reviewer)
            return cls(record.answer.id, verified.id, await sourcing.support(services, text, source))
        sourcing = await Sourcing.for_revision(services, record, asked.conversation.place if asked else None)
        return cls(record.answer.id, None, await sourcing.support(services, text, source))

    async def apply(self, connection: Connection, jobs: Jobs) -> None:
        await replace_sources(connection, jobs, self.support, self.verified, self.answer)
