"""Takes stored requests to the code that handles them, and makes sure that a failure is seen."""

import logging
from contextlib import suppress
from uuid import UUID

import psycopg
from pydantic import TypeAdapter

from bot.chat import (
    commands,
    conflicts,
    delivery,
    inbox,
    outbox,
    phrases,
    questions,
    reviews,
    sources,
    threads,
    uploads,
)
from bot.chat.cards import Card
from bot.chat.exchange import AlreadyHandled, Exchange
from bot.chat.requests import Click, Command, FilesShared, Question, Reaction, Request, SaveThread, Sync, Upload
from bot.chat.services import Services
from ingestion.sync import schedule
from rag_engine.errors import VouchError
from rag_engine.knowledge.reviews import set_feedback
from rag_engine.store.jobs import RetryLater

log = logging.getLogger(__name__)
CONCURRENCY = {inbox.QUESTIONS: 8, inbox.ACTIONS: 4, inbox.UPLOADS: 2, schedule.QUEUE: 2, outbox.QUEUE: 8}
_REQUEST = TypeAdapter[Request](Request)


async def work(services: Services) -> None:
    async def handle(key: str) -> None:
        row = await services.db.one("SELECT request FROM inbox WHERE key = %s AND request IS NOT NULL", [key])
        if row:
            with suppress(AlreadyHandled):
                await _handle(Exchange(services, key, _REQUEST.validate_python(row["request"])))

    async def deliver(key: str) -> None:
        await delivery.deliver(services, key)

    async def sync(key: str) -> None:
        if key.startswith(schedule.SCHEDULED):
            await services.syncer.sync_if_due(UUID(key.removeprefix(schedule.SCHEDULED)))
        else:
            await handle(key)

    handlers = {outbox.QUEUE: deliver, schedule.QUEUE: sync}
    await services.jobs.work(
        {queue: (handlers.get(queue, handle), at_once) for queue, at_once in CONCURRENCY.items()},
        chores=[lambda: schedule.queue_due(services.db, services.jobs)],
    )


async def _handle(exchange: Exchange) -> None:
    try:
        return await _dispatch(exchange)
    except (RetryLater, AlreadyHandled, psycopg.OperationalError):
        raise
    except VouchError as error:
        text = str(error)
    except Exception:
        log.exception("Request %s failed", exchange.key)
        text = phrases.FAILED
    request = exchange.request
    unasked = isinstance(request, Reaction) or (isinstance(request, Question) and request.tentative)
    return await exchange.close(None if unasked else Card(text=text))


async def _dispatch(exchange: Exchange) -> None:
    match request := exchange.request:
        case Question():
            await questions.answer_question(exchange, request)
        case Command():
            await commands.run_command(exchange, request)
        case Upload():
            await uploads.add(exchange, request)
        case SaveThread():
            await threads.save(exchange, request)
        case Sync():
            await sources.sync(exchange, request)
        case FilesShared():
            await uploads.offer(exchange, request)
        case Reaction():
            await _record_reaction(exchange, request)
        case Click(action="approve" | "revise" | "search_again" | "reject" as choice):
            await reviews.review(exchange, request, choice)
        case Click(action="why"):
            await reviews.explain(exchange, request)
        case Click(action="ask_privately"):
            await reviews.ask_privately(exchange, request)
        case Click(action="keep_new" | "keep_old" | "keep_both" | "undo_keep"):
            await conflicts.decide(exchange, request)
        case Click():
            await uploads.answer_offer(exchange, request)


async def _record_reaction(exchange: Exchange, reaction: Reaction) -> None:
    entry = await outbox.by_message(exchange.services.db, reaction.conversation.place, reaction.message)
    async with exchange.closing() as connection:
        if entry and entry.answer_id:
            await set_feedback(
                connection, entry.answer_id, reaction.person, helpful=reaction.helpful, given=reaction.given
            )
