"""Takes stored requests to their handlers, runs the chores, and makes sure that a failure is seen."""

import logging
import math
import time
from contextlib import suppress
from functools import partial
from typing import Any

import psycopg

from bot.chat import phrases
from bot.chat.cards import Card
from bot.chat.feature import Chore, JobQueue
from bot.chat.queue import delivery, inbox, outbox
from bot.chat.queue.exchange import AlreadyHandled, Exchange
from bot.chat.registry import Registry
from bot.chat.requests import Question
from bot.services import Services
from rag_engine.errors import VouchError
from rag_engine.store import Handler, RetryLater

log = logging.getLogger(__name__)
_IDLE_CHORE_SECONDS = 30


def queues(features: Registry) -> dict[str, JobQueue]:
    shared = [JobQueue(inbox.QUESTIONS, 16), JobQueue(inbox.ACTIONS, 4), JobQueue(outbox.QUEUE, 8, _deliver)]
    return {queue.name: queue for queue in shared} | features.queues


async def work(services: Services) -> None:
    handlers: dict[str, tuple[Handler, int]] = {}
    for name, queue in queues(services.features).items():
        handlers[name] = (partial(queue.run or handle_request, services), queue.concurrency)
    await services.jobs.work(handlers, chores=[_ChoreRunner(chore, services) for chore in services.features.chores])


async def handle_request(services: Services, key: str) -> None:
    await inbox.make_way()
    row = await services.db.one("SELECT request FROM inbox WHERE key = %s AND request IS NOT NULL", [key])
    if row:
        with suppress(AlreadyHandled):
            await _handle(Exchange(services, key, services.features.read_request(row["request"])))


async def _handle(exchange: Exchange) -> None:
    try:
        await _dispatch(exchange)
    except (RetryLater, AlreadyHandled, psycopg.OperationalError):
        raise
    except VouchError as error:
        await _fail(exchange, str(error))
    except Exception:
        log.exception("Request %s failed", exchange.key)
        await _fail(exchange, phrases.FAILED)


async def _dispatch(exchange: Exchange) -> None:
    features = exchange.services.features
    request: Any = exchange.request  # The registry pairs it with a handler that takes its type.
    for feature in features.all:
        if feature.complete and isinstance(request, Question):
            request = await feature.complete(exchange, request)
    if isinstance(request, Question):
        for feature in features.all:
            if feature.intercept and await feature.intercept(exchange, request):
                return
    handler = features.handler_of(request)
    if not handler or not handler.run:
        raise VouchError(phrases.NOT_OFFERED)
    await handler.run(exchange, request)


async def _fail(exchange: Exchange, text: str) -> None:
    if exchange.request.expects_reply:
        await exchange.close(Card(text=text))
    else:
        await exchange.close()


async def _deliver(services: Services, key: str) -> None:
    await inbox.make_way()
    await delivery.deliver(services, key)


class _ChoreRunner:
    def __init__(self, chore: Chore, services: Services) -> None:
        self._chore = chore
        self._services = services
        self._due = time.monotonic()
        self._up_to_date_at = -math.inf
        """When the last run began, if it left nothing to do."""

    async def __call__(self) -> None:
        started = time.monotonic()
        is_idle = self._services.jobs.changed_at < self._up_to_date_at
        if started < self._due + (_IDLE_CHORE_SECONDS if is_idle else 0):
            return
        name = self._chore.run.__name__
        self._up_to_date_at = -math.inf
        try:
            has_more = await self._chore.run(self._services)
        except (RetryLater, psycopg.OperationalError) as error:
            log.warning("%s has to wait (%s)", name, type(error).__name__)
        except Exception:
            log.exception("%s failed, and will run again", name)
        else:
            self._due = time.monotonic() + self._chore.pause_seconds
            if not has_more:
                self._up_to_date_at = started
