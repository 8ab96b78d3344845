"""Shows that Vouch is working on a message. The indicator goes through the outbox, to keep its order with the reply."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from psycopg.types.json import Jsonb

from bot.chat.platform import Platform
from bot.chat.queue import outbox
from bot.chat.queue.outbox import Address, Message
from bot.chat.requests import Conversation, Question
from rag_engine.store import Connection, Database, Jobs, RetryLater

_PATIENCE = timedelta(hours=1)  # Slack removes 20 reactions a minute, which a busy workspace can outrun.
_SHOW_KEY = "sign:"
_HIDE_KEY = "unsign:"
_INSERT = """
INSERT INTO outbox (key, address, kind, payload)
SELECT * FROM jsonb_to_recordset(%s) new (key text, address jsonb, kind text, payload jsonb) ON CONFLICT DO NOTHING
"""


class TypingIndicator(Message):
    """It is never rendered: delivery applies it, and deletes its row."""

    kind = "typing"
    message: str
    shown: bool

    async def apply(self, platform: Platform, conversation: Conversation, queued_at: datetime) -> None:
        if datetime.now(UTC) - queued_at >= _PATIENCE:
            return
        try:
            await platform.show_working(conversation, self.message, working=self.shown)
        except RetryLater:
            if not self.shown:  # Showing it is not worth holding back the reply.
                raise


def key_for(request_key: str) -> str:
    return _SHOW_KEY + request_key


async def store(connection: Connection, questions: Mapping[str, Question]) -> None:
    """Takes questions by their keys. The caller queues the jobs, together with the questions' own."""
    rows = []
    for key, question in questions.items():
        if question.message:
            address = Address(conversation=question.conversation, person=question.person)
            rows.append(_row(key_for(key), address, TypingIndicator(message=question.message, shown=True)))
    if rows:
        await connection.execute(_INSERT, [Jsonb(rows)])


async def hide_later(db: Database, jobs: Jobs, reply_key: str, address: Address, message: str) -> None:
    """Under a lock of its own, so that waiting for the platform's rate limit holds up no reply."""
    key = _HIDE_KEY + reply_key
    async with db.transaction() as connection:
        await connection.execute(_INSERT, [Jsonb([_row(key, address, TypingIndicator(message=message, shown=False))])])
        await jobs.enqueue(connection, outbox.QUEUE, key, lock=_HIDE_KEY)


def _row(key: str, address: Address, indicator: TypingIndicator) -> dict[str, object]:
    return {"key": key, "address": address.model_dump(), "kind": indicator.kind, "payload": indicator.model_dump()}
