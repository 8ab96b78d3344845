"""Answers those who wait for a review, once their question is verified, wherever that happens."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Self
from uuid import UUID

from bot.chat.features.reviews.messages import ReviewRequest, VerdictMessage, review_addresses
from bot.chat.features.reviews.reviewers import policy_for
from bot.chat.queue import outbox
from bot.chat.queue.outbox import Address
from bot.services import Services
from rag_engine.audience import Identity, Viewer
from rag_engine.knowledge import (
    ReviewState,
    Scope,
    Verified,
    cite,
    decide,
    load_record,
    quotes_superseded,
    reusable_verified,
)
from rag_engine.retrieval import SearchContext, bare_wording, best_match, has_lost_words
from rag_engine.store import Connection, fetch_one

_UNDECIDED = """
SELECT a.id, a.question, a.standalone FROM answers a JOIN reviews r ON r.answer_id = a.id
WHERE a.as_of IS NULL AND NOT a.outdated
    AND (r.state = 'open' OR r.state = 'lapsed' AND a.created_at > now() - %s * interval '1 day')
ORDER BY a.created_at DESC
"""
# An outdated answer gets a correction instead, and a locked one is being decided by someone else.
_CLAIM = """
SELECT id FROM answers a JOIN reviews r ON r.answer_id = a.id
WHERE id = %s AND state IN ('open', 'lapsed') AND NOT outdated FOR NO KEY UPDATE OF r SKIP LOCKED
"""


@dataclass
class Waiting:
    """The open reviews. They and the models are loaded before the transaction that verifies, to keep that short."""

    services: Services
    reviews: list[dict[str, Any]] = field(default_factory=list)
    models: SearchContext | None = None

    @classmethod
    async def load(cls, services: Services) -> Self:
        reviews = await services.db.all(_UNDECIDED, [services.settings.notices.correction_days])
        return cls(services, reviews, await services.engine.search_context() if reviews else None)

    async def answer(
        self, connection: Connection, verified: UUID, by: Identity | None, told: Collection[str] = (), also_as: str = ""
    ) -> int:
        """Close the reviews of the same question whose askers may read the answer. Returns how many those were.

        `told` has the keys of the conversations that have the answer already. `also_as` is one more wording.
        """
        told = set(told)
        given = await reusable_verified(connection, Scope(Viewer.everything()), verified)
        if not given:
            return 0
        questions = [given.question, *given.wordings, *filter(None, [also_as])]
        closed = []
        for review in self.reviews:
            if await self._is_same(review, questions) and await self._close(connection, review["id"], given, by, told):
                closed.append(review["id"])
        for answer in closed:
            await hand_on(connection, self.services, answer)
        return len(closed)

    async def _is_same(self, review: dict[str, Any], questions: list[str]) -> bool:
        """As strict as the reuse of an answer is without Claude."""
        if not self.models or (
            has_lost_words(review["question"], review["standalone"])
            and bare_wording(review["question"]) not in map(bare_wording, questions)
        ):
            return False
        models = self.models
        return await best_match(models.index.embedder, models.reranker, review["standalone"], questions) is not None

    async def _close(
        self, connection: Connection, answer: UUID, verified: Verified, by: Identity | None, told: set[str]
    ) -> bool:
        services = self.services
        record = await load_record(services.db, Viewer.everything(), answer)
        reply = await outbox.by_answer(services.db, answer)
        tags = policy_for(services.settings, reply.address.conversation.place if reply else None).tags
        if not record or not await reusable_verified(connection, Scope(record.viewer, tags=tags), verified.id):
            return False
        if await quotes_superseded(services.db, record.viewer, verified.citations):
            return False
        if not await fetch_one(connection, _CLAIM, [answer]):
            return False
        revision = None if record.answer.text == verified.text else verified.draft.in_markdown
        state: ReviewState = "revised" if revision else "approved"
        # No reviewer has judged this draft, so it says nothing of the draft's quotes, and cannot be shared from here.
        await decide(connection, answer, state, by, revision, by_reviewer=False)
        if revision:
            await cite(connection, answer, verified.citations)
        await connection.execute("UPDATE answers SET verified_id = %s WHERE id = %s", [verified.id, answer])
        await outbox.refresh(connection, services.jobs, answer)
        if record.joined_to:
            await outbox.refresh(connection, services.jobs, record.joined_to)
        decided = record.model_copy(update={"review": state, "joined_to": None})
        if reply and (decided.has_separate_verdict or reply.address.quiet):
            await tell(connection, services, reply.address, VerdictMessage(answer=answer, verified=verified.id), told)
        return True


async def tell(
    connection: Connection, services: Services, address: Address, verdict: VerdictMessage, told: set[str]
) -> None:
    """Someone who asked twice in one conversation gets one verdict."""
    if address.conversation.key not in told:
        told.add(address.conversation.key)
        await outbox.announce(connection, services.jobs, address, verdict)


async def hand_on(connection: Connection, services: Services, answer: UUID) -> None:
    """Its review has ended with no reviewer's verdict, so the first question that joined it takes its place."""
    waiting = "SELECT answer_id FROM reviews WHERE joined_to = %s AND state = 'open' ORDER BY referred_at FOR UPDATE"
    first = await fetch_one(connection, waiting, [answer])
    if not first:
        return
    successor = first["answer_id"]
    await connection.execute(
        "UPDATE reviews SET joined_to = nullif(%s, answer_id) WHERE joined_to = %s AND state = 'open'",
        [successor, answer],
    )
    for address in await review_addresses(services.db, answer):
        await outbox.announce(connection, services.jobs, address, ReviewRequest(answer=successor))
