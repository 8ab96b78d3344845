"""Shows an answer while it is written. The message is in the outbox from the start, so the checked text replaces it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from psycopg.types.json import Jsonb

from bot.chat.exchange import Exchange
from bot.chat.outbox import Address
from bot.chat.platform import Stream, Undeliverable
from rag_engine.store.jobs import RetryLater

log = logging.getLogger(__name__)

# Not on a second run of the job, and not ahead of an earlier reply that is still on its way.
_RESERVE = """
INSERT INTO outbox (key, address, revision, posting, streaming)
SELECT %(key)s, %(address)s, 0, true, true WHERE NOT EXISTS (
    SELECT FROM outbox WHERE delivered < revision AND address ->> 'route' <> 'sign'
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
        self.exchange, self.address, self.db = exchange, address, exchange.services.db
        self.text = ""
        self.changed, self.finished = asyncio.Event(), asyncio.Event()

    def show(self, text: str) -> None:
        self.text = text
        self.changed.set()

    def finish(self) -> None:
        self.finished.set()
        self.changed.set()

    async def run(self) -> None:
        await self.changed.wait()
        if self.text and (stream := await self.start()):
            with suppress(Undeliverable, RetryLater):  # The checked text will complete it.
                while True:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self.finished.wait(), stream.interval)
                    await self.changed.wait()
                    if self.finished.is_set():
                        return
                    self.changed.clear()
                    await stream.show(self.text)

    async def start(self) -> Stream | None:
        key, address = self.exchange.key, self.address
        stream = self.exchange.platform.stream(address.conversation, address.person)
        if not stream or not (row := await self.db.one(_RESERVE, {"key": key, "address": Jsonb(address.model_dump())})):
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
