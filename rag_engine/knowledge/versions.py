"""A document's versions in the order in which they hold, and what happens when a future one's day comes."""

import asyncio
from datetime import date, datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from rag_engine.audience import Viewer
from rag_engine.knowledge.differences import Difference, differences, lines_of
from rag_engine.knowledge.documents import record_change
from rag_engine.knowledge.scope import DATED
from rag_engine.language.dates import day_of
from rag_engine.store.database import Database, fetch_all


class Version(BaseModel):
    id: int
    title: str
    effective_at: datetime
    ended_at: datetime | None
    recorded_at: datetime
    stated_date: date | None
    dated: date
    in_force: bool

    @property
    def day(self) -> date:
        return self.stated_date or day_of(self.effective_at)


class Reading(BaseModel):
    """A version's text as it was read."""

    sections: list[dict[str, Any]]
    warned: bool
    """Part of the file could not be read."""
    warnings: list[str] | None
    """With what was masked. None if it was last read before they were kept."""


_READING = "SELECT c.* FROM readable_history(%s::text[]) v JOIN contents c ON c.version_id = v.id WHERE v.id = %s"

_HISTORY = f"""
SELECT v.*, {DATED} AS dated, tstzrange(v.effective_at, v.ended_at) @> now() AS in_force
FROM readable_history(%s::text[]) v
WHERE v.document_id = ANY (%s::uuid[]) AND v.ended_at IS DISTINCT FROM v.effective_at ORDER BY v.effective_at
"""

_DUE = "awaited AND effective_at <= now()"
_BEGIN = f"""
UPDATE versions v SET awaited = false WHERE document_id = %s AND {_DUE}
RETURNING id, (
    SELECT id FROM versions o
    WHERE o.document_id = v.document_id AND o.ended_at = v.effective_at AND o.effective_at < o.ended_at
) AS old
"""


async def versions_of(db: Database, viewer: Viewer, documents: list[UUID]) -> dict[UUID, list[Version]]:
    """Oldest first, without those that were corrected."""
    found: dict[UUID, list[Version]] = {}
    for row in await db.all(_HISTORY, [viewer.sql, documents]):
        found.setdefault(row["document_id"], []).append(Version(**row))
    return found


async def begin_due_versions(db: Database) -> None:
    """Search needs no telling that a version's day has come. Caches, verified answers and notices go by `changes`."""
    for due in await db.all(f"SELECT DISTINCT document_id FROM versions WHERE {_DUE}"):
        document = due["document_id"]
        async with db.transaction() as connection:
            await connection.execute("SELECT FROM documents WHERE id = %s FOR NO KEY UPDATE", [document])
            for row in await fetch_all(connection, _BEGIN, [document]):
                await record_change(connection, document, "updated", row["old"], row["id"])


async def reading_of(db: Database, viewer: Viewer, version: int) -> Reading | None:
    row = await db.one(_READING, [viewer.sql, version])
    return Reading(**row) if row else None


async def differences_between(db: Database, viewer: Viewer, old: int, new: int) -> list[Difference]:
    before, after = await reading_of(db, viewer, old), await reading_of(db, viewer, new)
    if not (before and after):
        return []
    return await asyncio.to_thread(lambda: differences(lines_of(before.sections), lines_of(after.sections)))
