"""Stores a request, with its job, before the platform is told that it arrived."""

import asyncio
import logging
import time
from collections.abc import Collection, Coroutine
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from psycopg.types.json import Jsonb

from bot.chat.feature import Slot
from bot.chat.queue import outbox, typing_indicator
from bot.chat.queue.batcher import Batcher
from bot.chat.registry import Registry
from bot.chat.requests import Click, Conversation, Listened, Overheard, Question, Request
from bot.services import Services
from rag_engine.language import clean_all
from rag_engine.language.masking import Kind, mask
from rag_engine.request_id import as_request, request_id, usable_id
from rag_engine.store import Connection, Database, NewJob, fetch_all

log = logging.getLogger(__name__)
QUESTIONS = "questions"
"""The queue for whatever may wait for a model."""
ACTIONS = "actions"
"""The queue for quick requests, and the default."""
ACKNOWLEDGE_SECONDS = 2.5
T = TypeVar("T")
_MAKE_WAY_SECONDS = 0.5
_BURST = 5  # Requests that wait to be acknowledged at the same moment.

# A request that was forgotten is known by the hash of its key. In key order, or two servers could deadlock.
_STORE = """
INSERT INTO inbox (key, request, thread, person)
SELECT * FROM jsonb_to_recordset(%s) new (key text, request jsonb, thread text, person text)
WHERE NOT EXISTS (SELECT FROM inbox WHERE key = md5(new.key)) ORDER BY key ON CONFLICT DO NOTHING
RETURNING key, clock_timestamp() AS at
"""


class _Arrival(NamedTuple):
    key: str
    request: Request
    request_id: str


_listening: set[asyncio.Task[Any]] = set()
_batchers = WeakKeyDictionary[Database, Batcher[tuple[Services, _Arrival]]]()


async def in_time(listener: Coroutine[Any, Any, T]) -> T:
    """Raises `TimeoutError` while the platform is still waiting, so that it is told to send the request again.

    The listener carries on, because a platform retries only a few times, and a second copy is harmless.
    """
    task = asyncio.create_task(listener)
    _listening.add(task)
    task.add_done_callback(_ended)
    return await asyncio.wait_for(asyncio.shield(task), ACKNOWLEDGE_SECONDS)


def _ended(listener: asyncio.Task[Any]) -> None:
    _listening.discard(listener)
    if not listener.cancelled():
        listener.exception()  # After a timeout nobody awaits it, and asyncio would log its failure a second time.


async def make_way() -> None:
    """Holds a job back for a moment while requests wait to be acknowledged, since all share one event loop."""
    deadline = time.monotonic() + _MAKE_WAY_SECONDS
    while _listening and time.monotonic() < deadline:
        await asyncio.wait(set(_listening), timeout=deadline - time.monotonic())


async def accept(services: Services, key: str, request: Request) -> None:
    """Queue the request, unless one with this key came before."""
    # In a burst, a transaction for each would make the last acknowledgement wait for all the others.
    batcher = _batchers.setdefault(services.db, Batcher(_store_together))
    await batcher.add((services, _arrival(key, request)))


async def accept_in(connection: Connection, services: Services, key: str, request: Request) -> None:
    await _store(connection, services, [_arrival(key, request)])


def _arrival(key: str, request: Request) -> _Arrival:
    return _Arrival(key, request, usable_id(request_id.get()))  # What comes by Socket Mode has no id yet.


async def _store_together(batch: list[tuple[Services, _Arrival]]) -> None:
    services = batch[0][0]
    async with services.db.transaction() as connection:
        await _store(connection, services, [arrival for _, arrival in batch])


async def _store(connection: Connection, services: Services, arrivals: list[_Arrival]) -> None:
    unique: dict[str, _Arrival] = {}
    for arrival in arrivals:
        unique.setdefault(arrival.key, arrival)
    rows = [_row(arrival, services.settings.privacy.mask) for arrival in unique.values()]
    stored = {row["key"]: row["at"] for row in await fetch_all(connection, _STORE, [Jsonb(rows)])}
    if not stored:
        return
    jobs = []
    questions = {}
    for key, request, caused_by in unique.values():
        if key not in stored:
            continue
        queue, lock = _slot(services.features, key, request)
        jobs.append(NewJob(queue, key, lock, caused_by))
        if isinstance(request, Question) and request.message:
            # It queues before the reply that takes it away, so it cannot come late and stay.
            questions[key] = request
            jobs.append(NewJob(outbox.QUEUE, typing_indicator.key_for(key), request.conversation.key, caused_by))
        with as_request(caused_by):
            log.info("Queued a request", extra={"facts": {"kind": type(request).__name__, "queue": queue}})
    await typing_indicator.store(connection, questions)
    not_before = None
    if len(_listening) >= _BURST:
        # Other processes cannot see the burst, and their searches would take the cores from the rest of it.
        not_before = max(stored.values()) + timedelta(seconds=_MAKE_WAY_SECONDS)
    await services.jobs.enqueue_all(connection, jobs, not_before)


async def askers_in(db: Database, conversation: Conversation) -> set[str]:
    return {row["person"] for row in await db.all("SELECT person FROM inbox WHERE thread = %s", [conversation.key])}


async def note_asked(connection: Connection, key: str, conversation: Conversation) -> None:
    """Vouch has spoken unasked, so its thread now takes follow-ups without a mention."""
    await connection.execute("UPDATE inbox SET thread = %s WHERE key = %s", [conversation.key, key])


def _slot(features: Registry, key: str, request: Any) -> Slot:
    handler = features.handler_of(request)
    if handler and handler.slot:
        return handler.slot(request)
    if isinstance(request, Click):
        return Slot(ACTIONS, request.target)
    return Slot(ACTIONS, key)


def _row(arrival: _Arrival, masked: Collection[Kind]) -> dict[str, Any]:
    key, request, _ = arrival
    thread = None
    if isinstance(request, Question) and not isinstance(request.mode, Overheard | Listened):
        thread = request.conversation.key
    return {"key": key, "request": _storable(request, masked), "thread": thread, "person": request.person.key}


def _storable(request: Request, kinds: Collection[Kind]) -> dict[str, Any]:
    """What a person typed or pasted is masked before it is stored even for a moment."""
    fields: dict[str, Any] = clean_all(request.model_dump())
    for part in (fields, *fields.get("items", ())):
        part |= {name: mask(part[name], kinds) for name in ("text", "title", "argument", "quoted") if name in part}
    return fields
