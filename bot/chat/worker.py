"""Takes stored requests to the code that handles them, and makes sure that a failure is seen."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from uuid import UUID

import psycopg
from pydantic import TypeAdapter

from bot.chat import (
    commands,
    conflicts,
    delivery,
    extracting,
    forgetting,
    inbox,
    notices,
    outbox,
    phrases,
    questions,
    quizzes,
    referrals,
    reviews,
    sources,
    threads,
    uploads,
    verifications,
)
from bot.chat.cards import Card
from bot.chat.exchange import AlreadyHandled, Exchange
from bot.chat.requests import Click, Command, FilesShared, Question, Reaction, Request, SaveThread, Sync, Upload
from bot.services import Services
from ingestion.sync import schedule
from rag_engine.errors import VouchError
from rag_engine.store.jobs import RetryLater

log = logging.getLogger(__name__)
CONCURRENCY = {
    inbox.QUESTIONS: 16,
    inbox.ACTIONS: 4,
    inbox.UPLOADS: 2,
    inbox.NOTICES: 1,
    schedule.QUEUE: 2,
    outbox.QUEUE: 8,
    extracting.QUEUE: 1,
}
CHORES = (notices.follow_changes, verifications.tell_of_lapses, referrals.chase)
_REQUEST = TypeAdapter[Request](Request)


async def work(services: Services) -> None:
    async def handle(key: str) -> None:
        await inbox.make_way()
        row = await services.db.one("SELECT request FROM inbox WHERE key = %s AND request IS NOT NULL", [key])
        if row:
            with suppress(AlreadyHandled):
                await _handle(Exchange(services, key, _REQUEST.validate_python(row["request"])))

    async def deliver(key: str) -> None:
        await inbox.make_way()
        await delivery.deliver(services, key)

    async def sync(key: str) -> None:
        if key.startswith(schedule.SCHEDULED):
            await services.syncer.sync_if_due(UUID(key.removeprefix(schedule.SCHEDULED)))
        else:
            await handle(key)

    handlers = {outbox.QUEUE: deliver, schedule.QUEUE: sync, extracting.QUEUE: lambda _: extracting.take_step(services)}
    await services.jobs.work(
        {queue: (handlers.get(queue, handle), at_once) for queue, at_once in CONCURRENCY.items()},
        chores=[
            lambda: schedule.queue_due(services.db, services.jobs),
            forgetting.Retention(services.db, services.settings.privacy.retention_days),
            *(partial(_run_chore, chore, services) for chore in CHORES),
        ],
    )


async def _run_chore(chore: Callable[[Services], Awaitable[None]], services: Services) -> None:
    try:
        await chore(services)
    except (RetryLater, psycopg.OperationalError) as error:
        log.warning("%s has to wait (%s)", chore.__name__, type(error).__name__)
    except Exception:
        log.exception("%s failed, and will run again", chore.__name__)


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
    unasked = isinstance(request, Reaction) or (isinstance(request, Question) and (request.tentative or request.notice))
    return await exchange.close(None if unasked else Card(text=text))


async def _dispatch(exchange: Exchange) -> None:
    match request := exchange.request:
        case Question():
            if not await quizzes.take_as_reply(exchange, request):
                await questions.answer_question(exchange, request)
        case Command(name="quiz"):
            await quizzes.start(exchange, request)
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
            await referrals.rate(exchange, request)
        case Click(action="approve" | "revise" | "search_again" | "reject" as choice):
            await reviews.review(exchange, request, choice)
        case Click(action="why"):
            await reviews.explain(exchange, request)
        case Click(action="ask_privately"):
            await reviews.ask_privately(exchange, request)
        case Click(action="ask_expert"):
            await referrals.ask_expert(exchange, request)
        case Click(action="share"):
            await reviews.share(exchange, request)
        case Click(action="keep" | "update" | "retire"):
            await verifications.on_click(exchange, request)
        case Click(action="mute"):
            await notices.set_muted(exchange, muted=True)
        case Click(action="keep_new" | "keep_old" | "keep_both" | "undo_keep"):
            await conflicts.decide(exchange, request)
        case Click(action="quiz_answer" | "quiz_skip" | "quiz_stop"):
            await quizzes.on_click(exchange, request)
        case Click():
            await uploads.answer_offer(exchange, request)
