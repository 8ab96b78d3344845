"""Receipts for what is added in the console. They are stored, so that the person can watch them or come back later."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Literal
from uuid import UUID, uuid4

import psycopg
from pydantic import BaseModel

from bot.services import Services
from ingestion.folders.named import ingest_named
from ingestion.index import TERMINAL, Placement
from ingestion.pipeline import Input, Receipt, Watch
from rag_engine.audience import Identity, Viewer
from rag_engine.language import clean_all
from rag_engine.store import Database

_KEPT = timedelta(days=1)
_ABANDONED_AFTER = timedelta(minutes=1)
_HEARTBEAT_SECONDS = 1
_UNFINISHED = ("waiting", "reading", "read")

_BEGIN = """
INSERT INTO receipts (upload, position, owner, name)
SELECT %s, number - 1, %s, name FROM unnest(%s::text[]) WITH ORDINALITY given (name, number)
"""

_TOUCH = """
UPDATE receipts SET status = (%s::text[])[position + 1], touched_at = now()
WHERE upload = %s AND status IN ('waiting', 'reading', 'read')
"""

# The lock holds off a removal of the document, which must take its receipt along.
_FINISH = """
UPDATE receipts SET status = %(status)s, reason = %(reason)s, warnings = %(warnings)s, conflicts = %(conflicts)s,
    document_id = (SELECT id FROM documents WHERE id = %(document)s FOR KEY SHARE)
WHERE (upload, position) = (%(upload)s, %(position)s)
"""
_DROP_REMOVED = "DELETE FROM receipts WHERE upload = %s AND status <> 'failed' AND document_id IS NULL"

_SHOWN = """
SELECT r.*, d.audience, (SELECT title FROM current_versions WHERE document_id = d.id),
    r.touched_at < now() - %(abandoned)s AS stale
FROM receipts r LEFT JOIN readable_documents(%(viewer)s::text[]) d ON d.id = r.document_id
WHERE upload = %(upload)s AND r.owner IS NOT DISTINCT FROM %(owner)s AND (r.document_id IS NULL OR d.id IS NOT NULL)
ORDER BY position
"""


class StoredReceipt(BaseModel):
    name: str
    status: Literal["waiting", "reading", "read", "added", "updated", "unchanged", "failed", "interrupted"]
    """What has been `read` waits for the others, and then for the check for conflicts."""
    document_id: UUID | None
    title: str | None
    audience: str | None
    reason: str | None
    warnings: list[str]
    conflicts: list[UUID]

    @property
    def is_finished(self) -> bool:
        return self.status not in _UNFINISHED


async def begin_upload(db: Database, person: Identity | None, inputs: Sequence[Input]) -> UUID:
    upload = uuid4()
    await db.execute(_BEGIN, [upload, person and person.key, [one.source for one in inputs]])
    return upload


async def run_upload(
    services: Services, upload: UUID, inputs: list[Input], placement: Placement, viewer: Viewer
) -> list[Receipt]:
    """No two inputs may have one name. A conflict that stays open gets its card in chat, as after a sync."""
    statuses = {one.source: "waiting" for one in inputs}

    @contextmanager
    def watch(one: Input) -> Iterator[None]:
        statuses[one.source] = "reading"
        yield
        statuses[one.source] = "read"

    async def show_progress() -> None:
        while True:
            with suppress(psycopg.OperationalError):
                await services.db.execute(_TOUCH, [list(statuses.values()), upload])
            await asyncio.sleep(_HEARTBEAT_SECONDS)

    async with asyncio.TaskGroup() as tasks:
        heartbeat = tasks.create_task(show_progress())
        receipts = await _ingest(services, inputs, placement, viewer, watch)
        heartbeat.cancel()
    async with services.db.transaction() as connection:
        for position, receipt in enumerate(receipts):
            outcome = clean_all(receipt.model_dump(include={"status", "reason", "warnings", "document"}))
            conflicts = [conflict.id for conflict in receipt.conflicts]
            await connection.execute(
                _FINISH, outcome | {"conflicts": conflicts, "upload": upload, "position": position}
            )
        await connection.execute(_DROP_REMOVED, [upload])
    return receipts


async def _ingest(
    services: Services, inputs: list[Input], placement: Placement, viewer: Viewer, watch: Watch
) -> list[Receipt]:
    if placement.origin == TERMINAL:  # A link may be a page that one of the terminal's sources holds.
        return await ingest_named(services.ingester, inputs, placement, watch)
    return await services.ingester.ingest_batch(inputs, placement, viewer, watch=watch)


async def receipts_of(db: Database, viewer: Viewer, person: Identity | None, upload: UUID) -> list[StoredReceipt]:
    """Only whoever sent an upload sees its receipts."""
    given = {"viewer": viewer.sql, "owner": person and person.key, "upload": upload, "abandoned": _ABANDONED_AFTER}
    rows = await db.all(_SHOWN, given)
    for row in rows:
        if row["stale"] and row["status"] in _UNFINISHED:
            row["status"] = "interrupted"
    return [StoredReceipt(**row) for row in rows]


async def drop_old_receipts(services: Services) -> None:
    await services.db.execute("DELETE FROM receipts WHERE touched_at < now() - %s", [_KEPT])
