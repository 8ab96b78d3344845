"""The jobs that spread ingestion over the workers."""

from bot.chat.feature import Chore, Feature, JobQueue
from bot.services import Services
from ingestion import reindex
from ingestion.embedding import backlog
from ingestion.handover import files


async def _read(services: Services, key: str) -> None:
    await files.read_handed(services.db, services.settings.files, key)


async def erase_abandoned_files(services: Services) -> None:
    await files.erase_abandoned(services.db)


async def _embed(services: Services, _: str) -> None:
    await services.backlog.take_batch()


async def _switch(services: Services, embedder: str) -> None:
    await reindex.switch_when_embedded(services.db, services.backlog, int(embedder))


FEATURE = Feature(
    queues=[JobQueue(files.QUEUE, 2, _read), JobQueue(backlog.QUEUE, 1, _embed), JobQueue(reindex.QUEUE, 1, _switch)],
    chores=[Chore(erase_abandoned_files, pause_seconds=240)],
)
