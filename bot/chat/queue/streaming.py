"""Shows an answer while it is written. The message is in the outbox from the start, so the checked text replaces it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from psycopg.types.json import Jsonb

from bot.chat.platform import Stream, Undeliverable
from bot.chat.queue.exchange import Exchange
from bot.chat.queue.outbox import Address
from rag_engine.store import RetryLater

log = logging.getLogger(__name__)

# Not on a second run of the job, and not ahead of an earlier reply that is still on its way.
_RESERVE = """
INSERT INTO outbox (key, address, revision, posting, streaming)
SELECT %(key)s, %(address)s, 0, true, true WHERE NOT EXISTS (
    SELECT FROM outbox WHERE delivered < revision AND kind <> 'typing'
    AND address -> 'conversation' = %(address)s -> 'conversation'
)
ON CONFLICT DO NOTHING RETURNING marker
"""


@asynccontextmanager
async def streamed(exchange: Exchange, address: Address) -> AsyncIterator[Callable[[str], None]]:
    preview = _Preview(exchange, address)
    task = asyncio.create_task(preview.run())
    try:
        yield preview.show
    finally:
        preview.finish()
        await task  # Cancelling could lose the id of a message that is being posted.


class _Preview:
    def __init__(self, exchange: Exchange, address: Address) -> None:
        self.exchange = exchange
        self.address = address
        self.db = exchange.services.db
        self.text = ""
        self.changed = asyncio.Event()
        self.finished = asyncio.Event()

    def show(self, text: str) -> None:
        self.text = text
        self.changed.set()

    def finish(self) -> None:
        self.finished.set()
        self.changed.set()

    async def run(self) -> None:
        await self.changed.wait()
        if not self.text:
            return
        if stream := await self.start():
            with suppress(Undeliverable, RetryLater):  # The checked text will complete it.
                await self.follow(stream)

    async def follow(self, stream: Stream) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.finished.wait(), stream.interval)
            await self.changed.wait()
            if self.finished.is_set():
                return
            self.changed.clear()
            await stream.show(self.text)

    async def start(self) -> Stream | None:
        key = self.exchange.key
        stream = self.exchange.platform.stream(self.address.conversation, self.address.person)
        if not stream:
            return None
        row = await self.db.one(_RESERVE, {"key": key, "address": Jsonb(self.address.model_dump())})
        if not row:
            return None
        try:
            message = await stream.start(self.text, f"{row['marker']}-0")
        except (Undeliverable, RetryLater) as error:
            log.info("Not streaming: %s", error)
            if isinstance(error, Undeliverable) or error.seconds is not None:  # Otherwise it may have been posted.
                await self.db.execute("UPDATE outbox SET posting = false, streaming = false WHERE key = %s", [key])
            return None
        await self.db.execute("UPDATE outbox SET posted = %s, posting = false WHERE key = %s", [[message], key])
        return stream
