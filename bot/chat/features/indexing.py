"""The jobs that spread ingestion over the workers."""

from bot.chat.feature import Feature, JobQueue
from bot.services import Services
from ingestion import reindex
from ingestion.embedding import backlog


async def _embed(services: Services, _: str) -> None:
    await services.backlog.take_batch()


async def _switch(services: Services, embedder: str) -> None:
    await reindex.switch_when_embedded(services.db, services.backlog, int(embedder))


FEATURE = Feature(queues=[JobQueue(backlog.QUEUE, 1, _embed), JobQueue(reindex.QUEUE, 1, _switch)])
