"""A reviewer's decision outside chat, on one review and on the others of its group."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from bot.chat.features.reviews import phrases, verdicts
from bot.chat.features.reviews.amendments import Sharing, SourceChange, checked_wording
from bot.chat.features.reviews.remit import Remit, visible
from bot.chat.features.reviews.sharing import may_change_source
from bot.chat.features.reviews.verdicts import Choice, Verdict
from bot.chat.queue import outbox
from bot.chat.queue.outbox import Address
from bot.services import Services
from rag_engine.answer import Citation
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge import Record, load_record
from rag_engine.store import Database

_VISIBLE = visible("r.answer_id = %(answer)s")
_UNDECIDED = """
SELECT a.id, a.text = %s AND r.joined_to IS NULL AS same_draft FROM answers a JOIN reviews r ON r.answer_id = a.id
WHERE a.id = ANY (%s::uuid[]) AND r.state IN ('open', 'lapsed') ORDER BY a.created_at
"""


class AlreadyDecided(VouchError):
    def __init__(self, record: Record) -> None:
        super().__init__(phrases.ALREADY_DECIDED)
        self.record = record


@dataclass(frozen=True)
class Review:
    record: Record
    asked: Address | None
    """Where in chat it was asked."""
    question_alone: bool
    """The reviewer owns its topic and may not read its evidence, so nothing of the draft may be shown."""

    @property
    def question(self) -> str:
        return self.record.answer.question if self.question_alone else self.record.answer.standalone

    @property
    def needs_sharing(self) -> bool:
        """Whether an answer to it is kept from the rest of the company until it is shared."""
        record = self.record
        if self.question_alone or record.answer.as_of:
            return False
        return record.private or verdicts.stays_in_channel(record, self.asked)


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    sources: list[Citation] | None
    """What the answer cites now, if the reviewer may read it."""
    closed: int
    """How many of the group's reviews have ended."""
    left: int


async def find_review(db: Database, remit: Remit, answer: UUID) -> Review | None:
    """Decided or not. None if it is not this person's to see."""
    row = await db.one(_VISIBLE, remit.sql | {"answer": answer})
    if not row or not (record := await load_record(db, Viewer.everything(), answer)):
        return None
    reply = await outbox.by_answer(db, answer)
    return Review(record, reply.address if reply else None, row["question_alone"])


async def decide_group(
    services: Services,
    remit: Remit,
    review: Review,
    group: Sequence[UUID],
    choice: Choice,
    text: str = "",
    *,
    source: str | None = None,
    share_as: str | None = None,
) -> Outcome:
    """Approve and Reject also hold for those in the `group` who got the very same draft.

    A revision reaches the others only as a verified answer, since they may not be allowed to read it.
    """
    record = review.record
    if not record.undecided:
        raise AlreadyDecided(record)
    if review.question_alone and (choice != "revise" or source is not None or share_as is not None):
        raise VouchError(phrases.ONLY_ANSWER)
    if choice == "approve" and not record.answer.is_backed:
        raise VouchError(phrases.NOTHING_TO_APPROVE)
    if share_as is not None:
        checked_wording(share_as)
    verdict = await _decide(services, remit, record, choice, text, source)
    decided = await load_record(services.db, Viewer.everything(), record.answer.id) or record
    if not verdict:
        raise AlreadyDecided(decided)
    if share_as is not None and decided.may_be_verified and not decided.outdated:
        await share(services, remit, Review(decided, review.asked, question_alone=False), share_as)
    members = list({record.answer.id, *group})
    if choice in ("approve", "reject"):
        for row in await services.db.all(_UNDECIDED, [record.answer.text, members]):
            other = await find_review(services.db, remit, row["id"]) if row["same_draft"] else None
            if other and other.record.undecided and not other.question_alone:
                await _decide(services, remit, other.record, choice)
    left = len(await services.db.all(_UNDECIDED, [record.answer.text, members]))
    readable = await load_record(services.db, remit.viewer, record.answer.id)
    return Outcome(verdict, readable.sources if readable else None, len(members) - left, left)


async def _decide(
    services: Services, remit: Remit, record: Record, choice: Choice, text: str = "", source: str | None = None
) -> Verdict | None:
    """None means that another came first."""
    verdict = await verdicts.weigh(services, record, choice, text, source=source)
    async with services.db.transaction() as connection:
        if not await verdicts.apply(connection, services, verdict, remit.person, by_reviewer=True):
            return None
    await verdicts.ask_again_outside_chat(services, verdict)
    return verdict


async def share(services: Services, remit: Remit, review: Review, question: str) -> None:
    if review.question_alone:
        raise VouchError(phrases.ONLY_ANSWER)
    sharing = await Sharing.prepare(services, review.record, review.asked, question)
    async with services.db.transaction() as connection:
        await sharing.apply(connection, remit.person)


async def change_source(services: Services, remit: Remit, review: Review, source: str) -> Sequence[Citation]:
    if review.question_alone:
        raise VouchError(phrases.ONLY_ANSWER)
    if not may_change_source(review.record):
        raise VouchError(phrases.ANSWER_GONE)
    change = await SourceChange.prepare(services, review.record, review.asked, source, remit.viewer)
    async with services.db.transaction() as connection:
        await change.apply(connection, services.jobs)
    return change.support.citations
