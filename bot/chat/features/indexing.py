"""The jobs that spread ingestion over the workers."""

from bot.chat.feature import Chore, Feature, JobQueue
from bot.chat.queue import inbox
from bot.services import Services
from ingestion import reindex
from ingestion.embedding import backlog
from ingestion.handover import files
from rag_engine.store import RetryLater

_CROWD = 8  # Questions at once. Fewer may all be waiting for Claude.
_PAUSE_SECONDS = 5


def _make_way_for_questions(services: Services) -> None:
    """A thread's priority is not enough, because these jobs also use the event loop and the database."""
    if services.jobs.running[inbox.QUESTIONS] >= _CROWD:
        raise RetryLater("many questions are being answered", _PAUSE_SECONDS)


async def _read(services: Services, key: str) -> None:
    _make_way_for_questions(services)
    await files.read_handed(services.db, services.settings.files, key)


async def erase_abandoned_files(services: Services) -> None:
    await files.erase_abandoned(services.db)


async def _embed(services: Services, _: str) -> None:
    _make_way_for_questions(services)
    await services.backlog.take_batch()


async def _switch(services: Services, embedder: str) -> None:
    await reindex.switch_when_embedded(services.db, services.backlog, int(embedder))


FEATURE = Feature(
    queues=[JobQueue(files.QUEUE, 2, _read), JobQueue(backlog.QUEUE, 1, _embed), JobQueue(reindex.QUEUE, 1, _switch)],
    chores=[Chore(erase_abandoned_files, pause_seconds=240)],
)
