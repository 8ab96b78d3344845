"""Messages to send. Each is written in the transaction that makes it true, and `delivery` sends it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple
from uuid import UUID, uuid4

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from bot.chat.cards import Card
from bot.chat.requests import Conversation, Question
from bot.services import Services
from rag_engine.audience import Identity
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one
from rag_engine.store.jobs import NewJob

QUEUE = "outbox"
UNSIGN = "unsign:"


class Address(BaseModel):
    conversation: Conversation
    person: Identity
    """Who is waiting for it. They get it by direct message if it cannot be delivered as addressed."""
    route: Literal["here", "whisper", "direct", "sign"] = "here"
    """A `sign` is no message: it marks `working_on` as being worked on."""
    whisper_to: str | None = None
    working_on: str | None = None
    """The message whose working sign ends with this one."""


class Topic(NamedTuple):
    """A further message about an answer, or with `lapse` about a verified answer."""

    name: Literal["review", "reminder", "verdict", "unanswered", "invitation", "lapse"]
    subject: UUID


class Entry(BaseModel):
    key: str
    address: Address
    answer_id: UUID | None
    topic: str | None
    subject: UUID | None
    memo: dict[str, Any] | None


async def send(
    connection: Connection,
    services: Services,
    key: str,
    address: Address,
    content: Card | UUID,
    memo: dict[str, Any] | None = None,
) -> None:
    """Send a card, or the answer with that id."""
    card, answer = (Jsonb(content.model_dump(mode="json")), None) if isinstance(content, Card) else (None, content)
    await connection.execute(
        "INSERT INTO outbox (key, address, card, answer_id, memo) VALUES (%s, %s, %s, %s, %s) "
        # A stream has reserved the row.
        "ON CONFLICT (key) DO UPDATE SET card = excluded.card, answer_id = excluded.answer_id, memo = excluded.memo, "
        "revision = outbox.revision + 1",
        [key, Jsonb(address.model_dump()), card, answer, Jsonb(memo) if memo else None],
    )
    await _enqueue(connection, services, key, address)


async def add_signs(connection: Connection, questions: Sequence[tuple[str, Question, str]]) -> list[NewJob]:
    """Takes each question with its key and request id, and returns the jobs for the caller to queue.

    A sign queues before the reply that takes it away, so it cannot come late and stay.
    """
    signs = {
        f"sign:{key}": Address(conversation=one.conversation, person=one.person, route="sign", working_on=one.message)
        for key, one, _ in questions
    }
    if signs:
        rows = Jsonb({key: address.model_dump() for key, address in signs.items()})
        await connection.execute(
            "INSERT INTO outbox (key, address) SELECT * FROM jsonb_each(%s) ON CONFLICT DO NOTHING", [rows]
        )
    return [NewJob(QUEUE, f"sign:{key}", one.conversation.key, caused_by) for key, one, caused_by in questions]


async def remove_sign_later(services: Services, key: str, address: Address) -> None:
    """In a line of its own, so that waiting for the platform's rate limit holds up no reply."""
    sign = Jsonb(address.model_copy(update={"route": "sign", "whisper_to": None}).model_dump())
    async with services.db.transaction() as connection:
        await connection.execute(
            "INSERT INTO outbox (key, address) VALUES (%s, %s) ON CONFLICT DO NOTHING", [UNSIGN + key, sign]
        )
        await services.jobs.enqueue(connection, QUEUE, UNSIGN + key, UNSIGN)


async def settle(connection: Connection, services: Services, key: str, card: Card) -> bool:
    """Replace a message that has buttons. False means that another click came first."""
    row = await fetch_one(
        connection,
        "UPDATE outbox SET card = %s, memo = NULL, revision = revision + 1 WHERE key = %s AND memo IS NOT NULL "
        "RETURNING address",
        [Jsonb(card.model_dump(mode="json")), key],
    )
    if row:
        await _enqueue(connection, services, key, Address(**row["address"]))
    return row is not None


async def announce(
    connection: Connection, services: Services, address: Address, topic: Topic, once: str | None = None
) -> None:
    """Send a message on a topic. Of several with the same `once`, only the first is sent."""
    key, address = f"{topic.name}:{topic.subject}:{once or uuid4()}", address.model_copy(update={"working_on": None})
    insert = (
        "INSERT INTO outbox (key, address, topic, subject) VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING RETURNING key"
    )
    if await fetch_one(connection, insert, [key, Jsonb(address.model_dump()), *topic]):
        await _enqueue(connection, services, key, address)


async def refresh(connection: Connection, services: Services, subject: UUID) -> None:
    """Bring every message about this answer, or verified answer, up to date."""
    bump = "UPDATE outbox SET revision = revision + 1 WHERE %s IN (answer_id, subject) RETURNING key, address"
    for row in await fetch_all(connection, bump, [subject]):
        await _enqueue(connection, services, row["key"], Address(**row["address"]))


async def redraw(connection: Connection, services: Services, key: str) -> None:
    """Bring a message that is drawn from its memo up to date."""
    bump = "UPDATE outbox SET revision = revision + 1 WHERE key = %s RETURNING address"
    if row := await fetch_one(connection, bump, [key]):
        await _enqueue(connection, services, key, Address(**row["address"]))


async def about(db: Database, subject: UUID) -> list[Entry]:
    return [Entry(**row) for row in await db.all("SELECT * FROM outbox WHERE %s IN (answer_id, subject)", [subject])]


async def desks_of(db: Database, answer: UUID) -> list[Address]:
    """Where the reviewers were shown this answer."""
    cards = [entry for entry in await about(db, answer) if entry.topic == "review"]
    return list({entry.address.conversation.key: entry.address for entry in cards}.values())


async def by_key(db: Database, key: str) -> Entry | None:
    return await _entry(db, "key = %s", key)


async def by_answer(db: Database, answer: UUID) -> Entry | None:
    return await _entry(db, "answer_id = %s", answer)


async def by_message(db: Database, place: Identity, message: str) -> Entry | None:
    return await _entry(db, "posted @> ARRAY[%s] AND address #>> '{conversation,place,id}' = %s", message, place.id)


async def _entry(db: Database, condition: str, *parameters: object) -> Entry | None:
    row = await db.one(f"SELECT * FROM outbox WHERE {condition}", parameters)
    return Entry(**row) if row else None


async def _enqueue(connection: Connection, services: Services, key: str, address: Address) -> None:
    await services.jobs.enqueue(connection, QUEUE, key, address.conversation.key)
