"""Fact extraction as a background job: one batch a job, each of which queues the next."""

import logging

from bot.chat.feature import Feature, JobQueue
from bot.chat.queue.limits import budget_notice, spend
from bot.services import Services
from rag_engine.answer import Usage
from rag_engine.errors import VouchError
from rag_engine.knowledge.graph import SAMPLE_EXTRACTION, Batch, extract, next_batch
from rag_engine.models import ModelError
from rag_engine.store import Database, RetryLater

log = logging.getLogger(__name__)
QUEUE = "extraction"
_PAUSE = 600
_MAX_FAILURES = 5


async def start(services: Services, last: int) -> None:
    """Read the passages up to `last`, in place of any run that is under way."""
    async with services.db.transaction() as connection:
        await connection.execute("LOCK extraction_run")
        await connection.execute("DELETE FROM extraction_run")
        await connection.execute("INSERT INTO extraction_run (last_passage) VALUES (%s)", [last])
        await services.jobs.enqueue(connection, QUEUE, "", QUEUE)


async def stop(db: Database) -> bool:
    return bool(await db.all("DELETE FROM extraction_run RETURNING 1"))


async def is_running(db: Database) -> bool:
    return bool(await db.one("SELECT 1 FROM extraction_run"))


async def read(services: Services, batch: Batch) -> int:
    """Returns how many facts the batch gave. Its tokens count against the daily budget."""
    claude = await services.engine.claude()
    if not claude:
        raise VouchError("Extracting facts needs Claude. Set ANTHROPIC_API_KEY or VOUCH_CLAUDE_PROVIDER.")
    if await budget_notice(services.db, services.settings):
        raise VouchError("Today's tokens are spent. Go on tomorrow, or raise VOUCH_DAILY_TOKENS.")
    usage = Usage()
    try:
        return await extract(services.db, claude, usage, batch)
    finally:
        await spend(services.db, usage)


async def take_step(services: Services) -> None:
    db = services.db
    run = await db.one("SELECT * FROM extraction_run")
    if not run:
        return
    batch = await next_batch(db, run["skipped_to"], run["last_passage"])
    if not batch:
        await db.execute("DELETE FROM extraction_run WHERE id = %s", [run["id"]])
        log.info("Fact extraction has finished")
        return
    try:
        await read(services, batch)
        await db.execute("UPDATE extraction_run SET failures = 0")
    except VouchError as error:
        log.warning("Fact extraction has to wait. %s", error)
        raise RetryLater(str(error), _PAUSE) from None
    except ModelError as error:
        await db.execute("UPDATE extraction_run SET failures = failures + 1")
        if run["failures"] + 1 < _MAX_FAILURES:
            raise RetryLater(f"Claude failed: {error}") from None
        # Or one passage that Claude cannot read would be paid for again and again.
        log.warning("Fact extraction skipped some passages (%s). `vouch extract` tries them again.", error)
        await db.execute(
            "UPDATE extraction_run SET failures = 0, skipped_to = %s WHERE id = %s", [batch.last, run["id"]]
        )
    async with db.transaction() as connection:
        await services.jobs.enqueue(connection, QUEUE, "", QUEUE)


FEATURE = Feature(
    queues=[JobQueue(QUEUE, 1, lambda services, key: take_step(services))], sample_calls=[SAMPLE_EXTRACTION]
)
