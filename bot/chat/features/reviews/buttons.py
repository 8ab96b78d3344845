"""The buttons that decide on an answer, refer it, share it or change its source: who may use each, and what happens."""

from dataclasses import dataclass
from typing import cast
from uuid import UUID

from bot.chat import audiences
from bot.chat.cards import Card, TextInput
from bot.chat.features.reviews import cards, phrases, referrals, verdicts
from bot.chat.features.reviews.amendments import Sharing, SourceChange
from bot.chat.features.reviews.messages import VerdictMessage
from bot.chat.features.reviews.reviewers import may_decide
from bot.chat.features.reviews.sharing import may_change_source
from bot.chat.features.topics.matching import topic_for
from bot.chat.features.topics.store import topic_of_answer
from bot.chat.queue import outbox
from bot.chat.queue.exchange import Exchange
from bot.chat.queue.outbox import Address
from bot.chat.requests import Click, Conversation
from bot.services import Services
from rag_engine.errors import VouchError
from rag_engine.knowledge import Record, load_record, record_as_given

# An explanation is asked for on the card, so the card is still what the person is looking at.
_LAST_MESSAGE = """
SELECT answer_id FROM outbox WHERE address #>> '{conversation,place,id}' = %s AND posted <> '{}' AND kind <> 'why'
ORDER BY created_at DESC LIMIT 1
"""


@dataclass(frozen=True)
class ClickedAnswer:
    record: Record
    asked: Address
    by_asker: bool
    by_reviewer: bool
    """Or by an owner of its topic."""
    given_here: bool
    """The place of the click got it as an answer, and not only for review."""
    question_alone: bool
    """The click is by an owner who may not read the evidence."""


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
    topic = await topic_of_answer(services.db, answer)
    given_here = any(entry.answer_id or entry.kind == VerdictMessage.kind for entry in here)
    question_alone = False
    if topic and not given_here:
        viewer = await audiences.viewer_in(services, click.person, click.conversation)
        question_alone = not await load_record(services.db, viewer, answer)
    return ClickedAnswer(
        record,
        reply.address,
        by_asker=click.person == record.asker,
        by_reviewer=await may_decide(services, click.person, reply.address.conversation.place, topic),
        given_here=given_here,
        question_alone=question_alone,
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
        return cards.BLANK_INPUT if clicked.question_alone else cards.revision_input(clicked.record)
    return cards.HINT_INPUT


async def _to_decide(services: Services, click: Click) -> ClickedAnswer:
    clicked = await clicked_answer(services, click)
    record = clicked.record
    if not record.review:
        raise VouchError(phrases.ANSWER_GONE)
    if clicked.question_alone and click.action != "revise":
        raise VouchError(phrases.ONLY_ANSWER)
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
    # The answer's own card will say who has the question, which is enough while it is the chat's last message.
    last = await services.db.one(_LAST_MESSAGE, [click.conversation.place.id]) if click.conversation.direct else None
    card_tells = bool(last and last["answer_id"] == record.answer.id and not record.reason)
    await hand_over(exchange, record, clicked.asked.conversation, click.text.strip(), tell=not card_tells)


async def hand_over(
    exchange: Exchange,
    record: Record,
    asked_in: Conversation,
    comment: str = "",
    address: Address | None = None,
    *,
    tell: bool = True,
) -> None:
    """Send the question to its topic's owners or to the reviewers, and say who has it."""
    services = exchange.services
    topic = await topic_for(services, record.answer)
    referral = await referrals.prepare_or_explain(services, record.answer, record.viewer, asked_in, topic)
    async with exchange.closing() as connection:
        await referrals.send(connection, services.jobs, referral, "expert", comment)
        if tell:
            await exchange.reply(connection, cards.whereabouts(referral.topic, referral.reviewers), address)


async def expert_form(services: Services, click: Click) -> TextInput:
    await _to_refer(services, click)
    return cards.COMMENT_INPUT


async def _to_refer(services: Services, click: Click) -> ClickedAnswer:
    clicked = await clicked_answer(services, click)
    if clicked.record.private and not clicked.by_asker:
        raise VouchError(phrases.ONLY_ASKER)
    return clicked


async def share(exchange: Exchange, click: Click) -> None:
    services = exchange.services
    clicked = await _to_share(services, click)
    sharing = await Sharing.prepare(services, clicked.record, clicked.asked, click.text)
    async with exchange.closing() as connection:
        await sharing.apply(connection, click.person)
        await exchange.reply(connection, Card(text=phrases.SHARED))


async def share_form(services: Services, click: Click) -> TextInput:
    clicked = await _to_share(services, click)
    return cards.wording_input(clicked.record)


async def _to_share(services: Services, click: Click) -> ClickedAnswer:
    clicked = await clicked_answer(services, click)
    if not clicked.by_reviewer:
        raise VouchError(phrases.ONLY_REVIEWERS)
    if clicked.question_alone:
        raise VouchError(phrases.ONLY_ANSWER)
    return clicked


async def change_source(exchange: Exchange, click: Click) -> None:
    services = exchange.services
    clicked = await _to_change_source(services, click)
    reviewer = None
    if clicked.by_reviewer:
        reviewer = await audiences.private_viewer(services, click.person, click.conversation)
    change = await SourceChange.prepare(services, clicked.record, clicked.asked, click.text, reviewer)
    async with exchange.closing() as connection:
        await change.apply(connection, services.jobs)


async def source_form(services: Services, click: Click) -> TextInput:
    return cards.source_input((await _to_change_source(services, click)).record.sources)


async def _to_change_source(services: Services, click: Click) -> ClickedAnswer:
    clicked = await clicked_answer(services, click)
    record = clicked.record
    if not may_change_source(record):
        raise VouchError(phrases.ANSWER_GONE)
    if clicked.question_alone:
        raise VouchError(phrases.ONLY_ANSWER)
    if not (clicked.by_reviewer or (click.person == record.decided_by and not record.by_reviewer)):
        raise VouchError(phrases.ONLY_REVIEWERS)
    return clicked
