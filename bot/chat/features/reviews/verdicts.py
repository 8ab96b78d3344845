"""What Approve, Revise, Search again and Reject come to, in chat, the console and the terminal."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from bot.chat.features.reviews import cards
from bot.chat.features.reviews.messages import VerdictMessage
from bot.chat.features.reviews.sources import Sourcing
from bot.chat.features.reviews.waiting import Waiting, hand_on, tell
from bot.chat.features.reviews.writing import own_words
from bot.chat.queue import inbox, outbox
from bot.chat.queue.outbox import Address
from bot.chat.requests import Conversation, Listened, Mode, Question, SearchAgain
from bot.services import Services
from rag_engine.answer import Answer, Draft
from rag_engine.audience import COMPANY, Identity, audience_of
from rag_engine.knowledge import (
    Documents,
    Record,
    ReviewState,
    Support,
    Upkeep,
    Verified,
    cite,
    decide,
    decide_joined,
    renew,
    retire,
    set_support,
    set_upkeep,
    verify,
)
from rag_engine.language import asks_for_changes, clean, today
from rag_engine.language.masking import mask
from rag_engine.store import Connection, Database, fetch_all, fetch_one

Choice = Literal["approve", "revise", "search_again", "reject"]
_STATES: dict[Choice, ReviewState] = {
    "approve": "approved",
    "revise": "revised",
    "search_again": "superseded",
    "reject": "rejected",
}
# The thread's first question, also as it was searched again.
_REFERRED_IN = """
SELECT a.id, a.standalone, o.address, a.status IN ('caution', 'needs_review') AND NOT r.held AS shown_as_draft
FROM answers a JOIN reviews r ON r.answer_id = a.id JOIN outbox o ON o.answer_id = a.id
WHERE conversation = %(thread)s AND r.state IN ('open', 'lapsed') AND r.reason IS NOT NULL
    AND standalone = (SELECT standalone FROM answers WHERE conversation = %(thread)s ORDER BY created_at LIMIT 1)
"""
_INHERIT = """
UPDATE verified v SET (owner, expires, wordings) = (b.owner, b.expires, b.wordings)
FROM verified b WHERE v.id = %(made)s AND b.id = %(before)s
"""


@dataclass(frozen=True)
class Verdict:
    record: Record
    state: ReviewState
    text: str
    """The revision, or the hint for searching again."""
    stale: bool
    asked: Address | None
    """Where in chat it was asked."""
    support: Support | None
    """The sources of a revision."""
    waiting: Waiting
    question: str | None
    """The reviewer's wording, under which a private question's answer may be reused."""
    audience: str | None
    """The reviewer's choice of readers."""


async def weigh(
    services: Services,
    record: Record,
    choice: Choice,
    text: str = "",
    *,
    question: str | None = None,
    audience: str | None = None,
    source: str | None = None,
) -> Verdict:
    """Approving an answer whose evidence has changed asks the question again. `source` is for `Sourcing.support`."""
    stale = choice == "approve" and await _evidence_changed(services.db, record.answer)
    state = "superseded" if stale else _STATES[choice]
    reply = await outbox.by_answer(services.db, record.answer.id)
    asked = reply.address if reply else None
    support = None
    if choice == "revise":
        text = own_words(services, text, len(record.answer.citations))
        sourcing = await Sourcing.for_revision(services, record, asked.conversation.place if asked else None)
        support = await sourcing.support(services, text, source)
    else:
        text = mask(clean(text).strip(), services.settings.privacy.mask)
    waiting = await Waiting.load(services) if state in ("approved", "revised") else Waiting(services)
    return Verdict(record, state, text, stale, asked, support, waiting, question, audience)


async def _evidence_changed(db: Database, answer: Answer) -> bool:
    if answer.as_of and asks_for_changes(answer.question, today()):  # It cites an old version on purpose.
        return False
    async with db.transaction() as connection:
        return await Documents(connection, answer.as_of).changed(answer.citations)


async def apply(
    connection: Connection, services: Services, verdict: Verdict, by: Identity | None, *, by_reviewer: bool
) -> bool:
    """Record the verdict, and pass it on to everyone who waits for it. False means that another came first."""
    answer = verdict.record.answer.id
    revision = verdict.text if verdict.state == "revised" else None
    if not await decide(connection, answer, verdict.state, by, revision, by_reviewer=by_reviewer):
        return False
    record = verdict.record.model_copy(
        update={"review": verdict.state, "revision": revision, "by_reviewer": by_reviewer, "joined_to": None}
    )
    verified = await _remember(connection, verdict, record, by) if by_reviewer else None
    is_narrowed = verified and verdict.audience  # Those who joined it then get it only if they are in that audience.
    joined = await decide_joined(connection, answer) if by_reviewer and not is_narrowed else []
    told: set[str] = set()
    for one in (answer, *joined):
        if verdict.support:
            await cite(connection, one, verdict.support.citations)
        await outbox.refresh(connection, services.jobs, one)
        reply = await outbox.by_answer(services.db, one)
        if reply and verdict.state == "superseded":
            await _search_again(connection, services, one, reply.address, verdict.text, by_reviewer=by_reviewer)
        elif reply and (one != answer or record.has_separate_verdict):
            await tell(connection, services, reply.address, VerdictMessage(answer=one), told)
    if verified:
        await verdict.waiting.answer(connection, verified, by, told)
    await hand_on(connection, services, answer)
    return True


async def settle_thread(
    connection: Connection, waiting: Waiting, thread: Conversation, by: Identity, kept: Draft, verified: UUID
) -> None:
    """A reply in the thread was kept, which closes its question's review. A quiet one closes without a post."""
    services = waiting.services
    rows = await fetch_all(connection, _REFERRED_IN, {"thread": thread.key})
    told: set[str] = set()
    for row in rows:
        answer, address = row["id"], Address(**row["address"])
        if not await decide(connection, answer, "revised", by, kept.in_markdown, by_reviewer=True):
            continue
        await cite(connection, answer, kept.citations)
        await connection.execute("UPDATE answers SET verified_id = %s WHERE id = %s", [verified, answer])
        await outbox.refresh(connection, services.jobs, answer)
        if not (address.quiet or row["shown_as_draft"]):  # Vouch has promised a reply there.
            await tell(connection, services, address, VerdictMessage(answer=answer), told)
        # The reviewer may have reworded the question, but those who joined its review asked it as it was.
        await waiting.answer(connection, verified, by, {thread.key}, also_as=row["standalone"])
        await hand_on(connection, services, answer)
    await waiting.answer(connection, verified, by, {thread.key})


async def publish(
    connection: Connection,
    record: Record,
    asked: Address | None,
    by: Identity | None,
    question: str,
    audience: str,
    support: Support | None,
) -> UUID:
    """Make the answer a verified one, in place of any that it repeats or became. `support` is a revision's."""
    answer = record.answer
    draft = Draft(**dict(answer) | {"text": answer.body})
    if record.revision:
        draft = draft.model_copy(
            update={"text": record.revision, "markdown": True, "by_person": cards.is_own_revision(record)}
        )
    # Only the place is kept, so that a verified answer says nothing of who asked.
    place = None
    if asked and not asked.conversation.direct:
        place = {"place": asked.conversation.place.model_dump()}
    if record.verified_id:
        await retire(connection, record.verified_id)
    made = await verify(connection, question, draft, audience, by, place, answer.similar_id)
    if support:  # Only now, so that the draft's sources still say who may read it.
        await set_support(connection, made, support)
    await connection.execute(_INHERIT, {"made": made, "before": record.verified_id})
    await connection.execute(
        "UPDATE verified SET topic_id = (SELECT topic_id FROM answers WHERE id = %s) WHERE id = %s", [answer.id, made]
    )
    await connection.execute(
        "UPDATE answers SET verified_id = %s WHERE id = %s OR verified_id = %s", [made, answer.id, record.verified_id]
    )
    return made


async def _remember(connection: Connection, verdict: Verdict, record: Record, by: Identity | None) -> UUID | None:
    """Returns the answer that the verdict has verified, if any."""
    answer = record.answer
    asked = verdict.asked
    row = None
    if record.verified_id:
        row = await fetch_one(connection, "SELECT * FROM verified WHERE id = %s", [record.verified_id])
    if row and row["state"] != "retired" and not verdict.question:
        repeated = Verified(**row)
        renewed = False
        if verdict.state == "rejected":
            await retire(connection, repeated.id, wrong=True)
        elif verdict.state != "superseded":
            renewed = await renew(connection, repeated, by, record.revision, verdict.support)
        # This one's thread gets the verdict, and needs no correction besides.
        await connection.execute("UPDATE answers SET outdated = %s WHERE id = %s", [record.outdated, answer.id])
        return repeated.id if renewed else None
    if not record.may_be_verified:
        return None
    if verdict.question or not record.private:
        audience = verdict.audience or _default_audience(record, asked)
        question = verdict.question or answer.standalone
        return await publish(connection, record, asked, by, question, audience, verdict.support)
    if not (by and by == record.asker and asked and asked.conversation.direct):
        return None
    # The question is private, so the answer is theirs alone until they share it.
    made = await publish(connection, record, asked, by, answer.standalone, audience_of("user", by), verdict.support)
    await set_upkeep(connection, made, Upkeep(owner=by.key))
    return made


def stays_in_channel(record: Record, asked: Address | None) -> bool:
    """An answer that no document stood behind stays in the channel where it was asked."""
    return bool(asked) and not record.private and not any(cited.version_id for cited in record.answer.citations)


def _default_audience(record: Record, asked: Address | None) -> str:
    if asked and stays_in_channel(record, asked):
        return audience_of("channel", asked.conversation.place)
    return COMPANY


async def ask_again_outside_chat(services: Services, verdict: Verdict, **options: Any) -> Answer | None:
    """The answer that replaces a superseded one. `apply` sees to one from chat. `options` are those of `Engine.ask`."""
    if verdict.state != "superseded" or verdict.asked:
        return None
    record = verdict.record
    options |= {"as_of": record.answer.as_of, "hint": verdict.text}
    return await services.ask_and_save(record.answer.standalone, record.viewer, record.conversation, **options)


async def _search_again(
    connection: Connection, services: Services, answer: UUID, address: Address, hint: str, *, by_reviewer: bool
) -> None:
    query = "SELECT standalone, reason FROM answers JOIN reviews ON answer_id = id WHERE id = %s"
    [row] = await fetch_all(connection, query, [answer])
    mode: Mode = SearchAgain(hint=hint, referred=row["reason"] if by_reviewer else None, replaces=str(answer))
    if address.quiet:
        mode = Listened(repeated=True, hint=hint)
    again = Question(person=address.person, conversation=address.conversation, text=row["standalone"], mode=mode)
    await inbox.accept_in(connection, services, f"again:{answer}", again)
