"""Stores a request, with its job, before the platform is told that it arrived."""

import asyncio
import logging
from collections.abc import Collection, Coroutine
from typing import Any, TypeVar

from psycopg.types.json import Jsonb

from bot.chat import outbox
from bot.chat.requests import Click, Command, Conversation, Question, Reaction, Request, SaveThread, Sync, Upload
from bot.chat.services import Services
from ingestion.sync import schedule
from rag_engine.masking import Kind, mask
from rag_engine.request_id import as_request
from rag_engine.store.database import Connection, Database, fetch_one
from rag_engine.text import clean_all

log = logging.getLogger(__name__)
QUESTIONS, UPLOADS, ACTIONS, NOTICES = "questions", "uploads", "actions", "notices"
ACKNOWLEDGE_SECONDS = 2.5
T = TypeVar("T")
_listening: set[asyncio.Task[Any]] = set()


async def in_time(listener: Coroutine[Any, Any, T]) -> T:
    """Raises `TimeoutError` while the platform is still waiting, so that it is told to send the request again.

    The listener carries on, because a platform retries only a few times, and a second copy is harmless.
    """
    task = asyncio.create_task(listener)
    _listening.add(task)
    task.add_done_callback(_listening.discard)
    return await asyncio.wait_for(asyncio.shield(task), ACKNOWLEDGE_SECONDS)


async def accept(services: Services, key: str, request: Request) -> None:
    """Queue the request, unless one with this key came before."""
    async with services.db.transaction() as connection:
        await accept_in(connection, services, key, request)


async def accept_in(connection: Connection, services: Services, key: str, request: Request) -> None:
    thread = request.conversation.key if isinstance(request, Question) and not request.tentative else None
    stored = await fetch_one(
        connection,
        # A request that was forgotten is known by the hash of its key.
        "INSERT INTO inbox (key, request, thread, person) SELECT %s, %s, %s, %s "
        "WHERE NOT EXISTS (SELECT FROM inbox WHERE key = md5(%s)) ON CONFLICT DO NOTHING RETURNING key",
        [key, Jsonb(_storable(request, services.settings.mask)), thread, request.person.key, key],
    )
    if stored:
        queue, lock = _line(key, request)
        with as_request():  # What comes by Socket Mode, or from Vouch itself, has no id yet.
            await services.jobs.enqueue(connection, queue, key, lock)
            if isinstance(request, Question) and request.message:
                await outbox.show_working(connection, services, key, request)
            log.info("Queued a request", extra={"facts": {"kind": type(request).__name__, "queue": queue}})


async def askers_in(db: Database, conversation: Conversation) -> set[str]:
    return {row["person"] for row in await db.all("SELECT person FROM inbox WHERE thread = %s", [conversation.key])}


def _line(key: str, request: Request) -> tuple[str, str]:
    """The request's queue, and what it must keep its order with. Uploads have their own, to starve nothing."""
    match request:
        case Question(notice=str()) | Question(referred=str()):
            return NOTICES, ""  # One at a time over all processes, which also lets each join the review of the last.
        case Question():
            return QUESTIONS, request.person.key if request.privately else request.conversation.key
        case Command(name="quiz") | Click(action="quiz_answer"):  # They may wait for a model.
            return QUESTIONS, request.person.key
        case Upload():
            return UPLOADS, request.person.key
        case SaveThread():
            return UPLOADS, request.conversation.key
        case Sync():
            return schedule.QUEUE, request.source
        case Click():
            return ACTIONS, request.target
        case Reaction():
            return ACTIONS, request.message
    return ACTIONS, key


def _storable(request: Request, kinds: Collection[Kind]) -> dict[str, Any]:
    """What a person typed or pasted is masked before it is stored even for a moment."""
    fields: dict[str, Any] = clean_all(request.model_dump())
    for part in (fields, *fields.get("items", ())):
        part |= {name: mask(part[name], kinds) for name in ("text", "title", "argument") if name in part}
    return fields
