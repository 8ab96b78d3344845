"""The buttons that decide on an answer, refer it or share it: who may use each, and what happens."""

from dataclasses import dataclass
from typing import cast
from uuid import UUID

from bot.chat.cards import Card, TextInput
from bot.chat.features.reviews import cards, phrases, referrals, verdicts
from bot.chat.features.reviews.messages import VerdictMessage
from bot.chat.features.reviews.reviewers import find_reviewers, policy_for
from bot.chat.queue import outbox
from bot.chat.queue.exchange import Exchange
from bot.chat.queue.outbox import Address
from bot.chat.requests import Click
from bot.services import Services
from rag_engine.audience import COMPANY
from rag_engine.errors import VouchError
from rag_engine.knowledge import Record, record_as_given


@dataclass(frozen=True)
class ClickedAnswer:
    record: Record
    asked: Address
    by_asker: bool
    by_reviewer: bool
    given_here: bool
    """The place of the click got it as an answer, and not only for review."""


async def clicked_answer(services: Services, click: Click) -> ClickedAnswer:
    """The answer behind a button. Whoever can click a message in the place where it was posted can read it."""
    try:
        answer = UUID(click.target)
    except ValueError:
        raise VouchError(phrases.ANSWER_GONE) from None
    entries = await outbox.about(services.db, answer)
    reply = next((entry for entry in entries if entry.answer_id), None)
    here = [entry for entry in entries if entry.address.conversation.place.id == click.conversation.place.id]
    record = await record_as_given(services.db, answer)
    if not (reply and here and record):
        raise VouchError(phrases.ANSWER_GONE)
    return ClickedAnswer(
        record,
        reply.address,
        by_asker=click.person == record.asker,
        by_reviewer=policy_for(services.settings, reply.address.conversation.place).is_reviewer(click.person),
        given_here=any(entry.answer_id or entry.kind == VerdictMessage.kind for entry in here),
    )


async def decide(exchange: Exchange, click: Click) -> None:
    """Approve, Revise, Search again or Reject."""
    services = exchange.services
    clicked = await _to_decide(services, click)
    if not clicked.record.undecided:
        await exchange.close(cards.already_decided(clicked.record))
        return
    verdict = await verdicts.weigh(services, clicked.record, cast(verdicts.Choice, click.action), click.text)
    async with exchange.closing() as connection:
        if not await verdicts.apply(connection, services, verdict, click.person, by_reviewer=clicked.by_reviewer):
            decided = await _to_decide(services, click)
            await exchange.reply(connection, cards.already_decided(decided.record))
        elif verdict.stale:
            await exchange.reply(connection, Card(text=phrases.EVIDENCE_CHANGED))


async def decision_form(services: Services, click: Click) -> TextInput | None:
    clicked = await _to_decide(services, click)
    if not clicked.record.undecided:
        return None
    if click.action == "revise":
        return cards.revision_input(clicked.record)
    return cards.HINT_INPUT


async def _to_decide(services: Services, click: Click) -> ClickedAnswer:
    clicked = await clicked_answer(services, click)
    record = clicked.record
    if not record.review:
        raise VouchError(phrases.ANSWER_GONE)
    if clicked.by_reviewer or not record.undecided:
        return clicked
    if record.held or not record.answer.is_draft:
        raise VouchError(phrases.ONLY_REVIEWERS)
    if not clicked.by_asker:
        raise VouchError(phrases.NOT_YOURS)
    return clicked


async def ask_expert(exchange: Exchange, click: Click) -> None:
    """For a private question, this click is the asker's consent."""
    services = exchange.services
    clicked = await _to_refer(services, click)
    record = clicked.record
    if not record.may_be_referred:
        await exchange.close(cards.already_decided(record))
        return
    asked_in = clicked.asked.conversation
    reviewers = await find_reviewers(services, policy_for(services.settings, asked_in.place), asked_in)
    if not reviewers:
        raise VouchError(phrases.NO_REVIEWER_REACHED)
    referral = await referrals.prepare_among(services, record.answer, record.viewer, reviewers)
    if not referral:
        raise VouchError(phrases.NO_REVIEWER_MAY_READ)
    async with exchange.closing() as connection:
        await referrals.send(connection, services.jobs, referral, "expert", click.text.strip())
        await exchange.reply(connection, Card(text=phrases.REFERRED))


async def expert_form(services: Services, click: Click) -> TextInput:
    await _to_refer(services, click)
    return cards.COMMENT_INPUT


async def _to_refer(services: Services, click: Click) -> ClickedAnswer:
    clicked = await clicked_answer(services, click)
    if clicked.record.private and not clicked.by_asker:
        raise VouchError(phrases.ONLY_ASKER)
    return clicked


async def share(exchange: Exchange, click: Click) -> None:
    clicked = await _to_share(exchange.services, click)
    question = click.text.strip()
    if not clicked.record.may_be_verified:
        raise VouchError(phrases.ANSWER_GONE)
    if not question:
        raise VouchError(phrases.WORD_THE_QUESTION)
    async with exchange.closing() as connection:
        await verdicts.publish(connection, clicked.record, clicked.asked, click.person, question, COMPANY)
        await outbox.refresh(connection, exchange.services.jobs, clicked.record.answer.id)
        await exchange.reply(connection, Card(text=phrases.SHARED))


async def share_form(services: Services, click: Click) -> TextInput:
    clicked = await _to_share(services, click)
    return cards.wording_input(clicked.record)


async def _to_share(services: Services, click: Click) -> ClickedAnswer:
    clicked = await clicked_answer(services, click)
    if not clicked.by_reviewer:
        raise VouchError(phrases.ONLY_REVIEWERS)
    return clicked
