"""The buttons under an answer: who may use each, and what happens."""

from uuid import UUID

from bot.chat import inbox, outbox, phrases, verdicts
from bot.chat.cards import Card, TextInput, verdict_note
from bot.chat.exchange import Exchange
from bot.chat.explain import explanation
from bot.chat.outbox import Address
from bot.chat.panels import panel_for
from bot.chat.requests import Click, Question
from bot.chat.views import button_for
from bot.services import Services
from rag_engine.audience import COMPANY
from rag_engine.errors import VouchError
from rag_engine.knowledge.answers import Record, record_as_given


async def clicked_record(services: Services, click: Click) -> tuple[Record, Address]:
    """The answer behind a button and where it was asked for, if this person may use the button."""
    try:
        entries = await outbox.about(services.db, UUID(click.target))
    except ValueError:
        entries = []
    asked = next((entry for entry in entries if entry.answer_id), None)
    # Whoever can click a message in the place where it was posted can read it.
    here = {entry.topic for entry in entries if entry.address.conversation.place.id == click.conversation.place.id}
    if not (asked and asked.answer_id and here and (record := await record_as_given(services.db, asked.answer_id))):
        raise VouchError(phrases.ANSWER_GONE)
    reviewer = panel_for(services, asked.address.conversation.place).includes(click.person)
    asker = click.person == record.asker
    match click.action:
        case "why":
            refusal = None if here & {None, "verdict"} and not record.withheld else phrases.ANSWER_GONE
        case "ask_privately":
            refusal = None if asker else phrases.ONLY_ASKER
        case "ask_expert":
            refusal = None if asker or not record.private else phrases.ONLY_ASKER
        case "share":
            refusal = None if reviewer else phrases.ONLY_REVIEWERS
        case _ if not record.review:
            refusal = phrases.ANSWER_GONE
        case _ if reviewer or not record.undecided:
            refusal = None
        case _ if record.held or not record.answer.is_draft:
            refusal = phrases.ONLY_REVIEWERS
        case _:
            refusal = None if asker else phrases.NOT_YOURS
    if refusal:
        raise VouchError(refusal)
    return record, asked.address


async def text_wanted(services: Services, click: Click) -> TextInput | None:
    """What the button asks for before it acts, for a platform that must open a form for that."""
    record, _ = await clicked_record(services, click)
    if click.action in ("revise", "search_again") and not record.undecided:
        return None
    return button_for(click.action, record).asks


async def review(exchange: Exchange, click: Click, choice: verdicts.Choice) -> None:
    services = exchange.services
    record, asked = await clicked_record(services, click)
    if not record.undecided:
        return await exchange.close(already_decided(record))
    verdict = await verdicts.weigh(services, record, choice, click.text)
    reviewer = panel_for(services, asked.conversation.place).includes(click.person)
    async with exchange.closing() as connection:
        if not await verdicts.apply(connection, services, verdict, click.person, by_reviewer=reviewer):
            await exchange.reply(connection, already_decided((await clicked_record(services, click))[0]))
        elif verdict.stale:
            await exchange.reply(connection, Card(text=phrases.EVIDENCE_CHANGED))
    return None


async def share(exchange: Exchange, click: Click) -> None:
    record, asked = await clicked_record(exchange.services, click)
    if not (question := click.text.strip()) or not record.may_be_verified:
        raise VouchError(phrases.WORD_THE_QUESTION if record.may_be_verified else phrases.ANSWER_GONE)
    async with exchange.closing() as connection:
        await verdicts.publish(connection, record, asked, click.person, question, COMPANY)
        await outbox.refresh(connection, exchange.services, record.answer.id)
        await exchange.reply(connection, Card(text=phrases.SHARED))


async def ask_privately(exchange: Exchange, click: Click) -> None:
    record, _ = await clicked_record(exchange.services, click)
    question = Question(
        person=click.person, conversation=click.conversation, text=record.answer.standalone, privately=True, again=True
    )
    async with exchange.closing() as connection:
        await inbox.accept_in(connection, exchange.services, f"privately:{record.answer.id}", question)


async def explain(exchange: Exchange, click: Click) -> None:
    record, _ = await clicked_record(exchange.services, click)
    await exchange.close(Card(text=explanation(record.answer)))


def already_decided(record: Record) -> Card:
    return Card(text=phrases.ALREADY_DECIDED, notes=[verdict_note(record)] if record.review in phrases.VERDICTS else [])
