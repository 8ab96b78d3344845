"""A worker that takes only the jobs of ingestion."""

import asyncio
from contextlib import asynccontextmanager
from functools import partial

from bot.chat.features.indexing import FEATURE


@asynccontextmanager
async def workers(services):
    queues = {queue.name: (partial(queue.run, services), queue.concurrency) for queue in FEATURE.queues}
    working = asyncio.create_task(services.jobs.work(queues))
    try:
        yield
    finally:
        working.cancel()
        await asyncio.wait([working])
