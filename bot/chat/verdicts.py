"""What Approve, Revise, Search again and Reject come to, in chat and in the terminal."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from bot.chat import inbox, outbox, phrases
from bot.chat.outbox import Address, Topic
from bot.chat.requests import Question
from bot.services import Services
from rag_engine.answer import Draft
from rag_engine.audience import COMPANY, Identity, audience_of
from rag_engine.errors import VouchError
from rag_engine.knowledge import verified
from rag_engine.knowledge.answers import Record, ReviewState
from rag_engine.knowledge.evidence import Documents
from rag_engine.knowledge.reviews import decide, decide_joined
from rag_engine.language.change_questions import asks_for_changes
from rag_engine.language.dates import today
from rag_engine.language.masking import mask
from rag_engine.language.text import clean
from rag_engine.store.database import Connection, fetch_all, fetch_one

Choice = Literal["approve", "revise", "search_again", "reject"]
_STATES: dict[Choice, ReviewState] = {
    "approve": "approved",
    "revise": "revised",
    "search_again": "superseded",
    "reject": "rejected",
}


@dataclass(frozen=True)
class Verdict:
    record: Record
    state: ReviewState
    text: str
    """The revision, or the hint for searching again."""
    stale: bool
    asked: Address | None
    """Where in chat it was asked."""
    question: str | None = None
    """The reviewer's wording, under which a private question's answer may be reused."""
    audience: str | None = None
    """The reviewer's choice of readers, for an answer with no evidence."""


async def weigh(services: Services, record: Record, choice: Choice, text: str = "") -> Verdict:
    """Approving an answer whose evidence has changed asks the question again."""
    text = mask(clean(text).strip(), services.settings.privacy.mask)
    if choice == "revise" and not text:
        raise VouchError(phrases.EMPTY_REVISION)
    answer = record.answer
    compares = answer.as_of and asks_for_changes(answer.question, today())  # It cites an old version on purpose.
    async with services.db.transaction() as connection:
        documents = Documents(connection, answer.as_of)
        stale = choice == "approve" and not compares and await documents.changed(answer.citations)
    state = "superseded" if stale else _STATES[choice]
    entry = await outbox.by_answer(services.db, record.answer.id)
    return Verdict(record, state, text, stale, entry.address if entry else None)


async def apply(
    connection: Connection, services: Services, verdict: Verdict, by: Identity | None, *, by_reviewer: bool
) -> bool:
    """Record the verdict, and pass it on to everyone who waits for it. False means that another came first."""
    answer, revision = verdict.record.answer.id, verdict.text if verdict.state == "revised" else None
    if not await decide(connection, answer, verdict.state, by, revision, by_reviewer=by_reviewer):
        return False
    record = verdict.record.model_copy(
        update={"review": verdict.state, "revision": revision, "by_reviewer": by_reviewer, "joined_to": None}
    )
    if by_reviewer:
        await _remember(connection, verdict, record, by)
    await _tell(connection, services, verdict, answer, by_reviewer=by_reviewer, below=record.has_separate_verdict)
    for joined in await decide_joined(connection, answer) if by_reviewer else []:
        await _tell(connection, services, verdict, joined, by_reviewer=True, below=True)
    await hand_on(connection, services, answer)
    return True


async def hand_on(connection: Connection, services: Services, answer: UUID) -> None:
    """Its review has ended with no reviewer's verdict, so the first question that joined it takes its place."""
    waiting = "SELECT answer_id FROM reviews WHERE joined_to = %s AND state = 'open' ORDER BY referred_at FOR UPDATE"
    if not (first := await fetch_one(connection, waiting, [answer])):
        return
    heir = first["answer_id"]
    await connection.execute(
        "UPDATE reviews SET joined_to = nullif(%s, answer_id) WHERE joined_to = %s AND state = 'open'", [heir, answer]
    )
    for desk in await outbox.desks_of(services.db, answer):
        await outbox.announce(connection, services, desk, Topic("review", heir))


async def publish(
    connection: Connection, record: Record, asked: Address | None, by: Identity | None, question: str, audience: str
) -> None:
    """Make the answer a verified one, in place of any that it repeats or became."""
    answer = record.answer
    draft = Draft(**dict(answer) | ({"text": record.revision, "markdown": True} if record.revision else {}))
    # Only the place is kept, so that a verified answer says nothing of who asked.
    place = {"place": asked.conversation.place.model_dump()} if asked and not asked.conversation.direct else None
    if record.verified_id:
        await verified.retire(connection, record.verified_id)
    made = await verified.verify(connection, question, draft, audience, by, place)
    await connection.execute(
        "UPDATE answers SET verified_id = %s WHERE id = %s OR verified_id = %s", [made, answer.id, record.verified_id]
    )


async def _remember(connection: Connection, verdict: Verdict, record: Record, by: Identity | None) -> None:
    answer, asked = record.answer, verdict.asked
    row = record.verified_id and await fetch_one(
        connection, "SELECT * FROM verified WHERE id = %s", [record.verified_id]
    )
    if row and row["state"] != "retired" and not verdict.question:
        repeated = verified.Verified(**row)
        if verdict.state == "rejected":
            await verified.retire(connection, repeated.id, wrong=True)
        elif verdict.state != "superseded":
            await verified.renew(connection, repeated, by, record.revision)
        # This one's thread gets the verdict, and needs no correction besides.
        await connection.execute("UPDATE answers SET outdated = %s WHERE id = %s", [record.outdated, answer.id])
    elif record.may_be_verified and (verdict.question or not record.private):
        here = audience_of("channel", asked.conversation.place) if asked and not record.private else COMPANY
        await publish(connection, record, asked, by, verdict.question or answer.standalone, verdict.audience or here)


async def _tell(
    connection: Connection, services: Services, verdict: Verdict, answer: UUID, *, by_reviewer: bool, below: bool
) -> None:
    await outbox.refresh(connection, services, answer)
    if not (entry := await outbox.by_answer(services.db, answer)):
        return
    address = entry.address
    if verdict.state == "superseded":
        query = "SELECT standalone, reason FROM answers JOIN reviews ON answer_id = id WHERE id = %s"
        [row] = await fetch_all(connection, query, [answer])
        again = Question(person=address.person, conversation=address.conversation, text=row["standalone"], again=True)
        again.hint, again.referred = verdict.text, row["reason"] if by_reviewer else None
        await inbox.accept_in(connection, services, f"again:{answer}", again)
    elif below:
        await outbox.announce(connection, services, address, Topic("verdict", answer))
