"""Approve, Revise, Search again and Reject, for chat and for the terminal."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from bot.chat import inbox, outbox, phrases
from bot.chat.cards import Card, verdict_note
from bot.chat.exchange import Exchange
from bot.chat.explain import explanation
from bot.chat.requests import Click, Question
from bot.chat.services import Services
from bot.settings import is_listed
from rag_engine.audience import Identity
from rag_engine.engine import MAX_QUESTION_CHARACTERS
from rag_engine.errors import VouchError
from rag_engine.knowledge.answers import Record, ReviewState, record_as_given
from rag_engine.knowledge.reviews import decide, evidence_changed
from rag_engine.masking import mask
from rag_engine.store.database import Connection
from rag_engine.text import clean, shorten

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
    """The revision, or for a superseded answer the question to ask again."""
    stale: bool
    shown_in: outbox.Entry | None
    """The chat message that shows the answer."""


async def weigh(services: Services, record: Record, choice: Choice, text: str = "") -> Verdict:
    """What a choice comes to. Approving an answer whose evidence has changed asks the question again."""
    text = mask(clean(text).strip(), services.settings.mask)
    if choice == "revise" and not text:
        raise VouchError(phrases.EMPTY_REVISION)
    stale = choice == "approve" and await evidence_changed(services.db, record)
    state = "superseded" if stale else _STATES[choice]
    if state == "superseded":
        text = shorten(f"{record.answer.standalone} {text}".strip(), MAX_QUESTION_CHARACTERS)
    return Verdict(record, state, text, stale, await outbox.by_answer(services.db, record.answer.id))


async def apply(connection: Connection, services: Services, verdict: Verdict, by: Identity | None) -> bool:
    """Record the verdict and pass it on to the asker's conversation. False means that another came first."""
    answer = verdict.record.answer.id
    if not await decide(connection, answer, verdict.state, by, verdict.text if verdict.state == "revised" else None):
        return False
    await outbox.refresh(connection, services, answer)
    if verdict.state == "superseded" and verdict.shown_in:
        address = verdict.shown_in.address
        again = Question(person=address.person, conversation=address.conversation, text=verdict.text, again=True)
        await inbox.accept_in(connection, services, f"again:{answer}", again)
    return True


async def clicked_record(services: Services, click: Click) -> Record:
    """The answer behind a button, if this person may use the button."""
    try:
        entry = await outbox.by_answer(services.db, UUID(click.target))
    except ValueError:
        entry = None
    # Whoever can click the message in the place where it was posted can read it.
    if not entry or not entry.answer_id or entry.address.conversation.place.id != click.conversation.place.id:
        raise VouchError(phrases.ANSWER_GONE)
    if not (record := await record_as_given(services.db, entry.answer_id)):
        raise VouchError(phrases.ANSWER_GONE)
    if click.action == "why":
        return record
    if click.person != record.asker:
        if click.action == "ask_privately":
            raise VouchError(phrases.ONLY_ASKER)
        if record.review == "open" and not is_listed(click.person, services.settings.reviewers):
            raise VouchError(phrases.NOT_YOURS)
    if not record.review and click.action != "ask_privately":
        raise VouchError(phrases.ANSWER_GONE)
    return record


async def review(exchange: Exchange, click: Click, choice: Choice) -> None:
    services = exchange.services
    record = await clicked_record(services, click)
    if record.review == "open":
        verdict = await weigh(services, record, choice, click.text)
        async with exchange.closing() as connection:
            if not await apply(connection, services, verdict, click.person):
                await exchange.reply(connection, _already_decided(await clicked_record(services, click)))
            elif verdict.stale:
                await exchange.reply(connection, Card(text=phrases.EVIDENCE_CHANGED))
    else:
        await exchange.close(_already_decided(record))


async def ask_privately(exchange: Exchange, click: Click) -> None:
    record = await clicked_record(exchange.services, click)
    question = Question(
        person=click.person, conversation=click.conversation, text=record.answer.standalone, privately=True, again=True
    )
    async with exchange.closing() as connection:
        await inbox.accept_in(connection, exchange.services, f"privately:{record.answer.id}", question)


async def explain(exchange: Exchange, click: Click) -> None:
    await exchange.close(Card(text=explanation((await clicked_record(exchange.services, click)).answer)))


def _already_decided(record: Record) -> Card:
    return Card(text=phrases.ALREADY_DECIDED, notes=[verdict_note(record)])
