"""Imports a sheet in the background, since finding its sources can take minutes, and keeps each row's outcome."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from uuid import UUID

from pydantic import BaseModel, TypeAdapter

from bot.chat.features.reviews.imports import Imported, SheetRow, import_rows
from bot.chat.features.reviews.writing import Writer
from bot.services import Services
from rag_engine.audience import Identity, Viewer
from rag_engine.language.masking import mask
from rag_engine.store import Database, fetch_all

QUEUE = "imports"
KEPT = timedelta(days=7)
ERASE_OLDER = "DELETE FROM sheet_imports WHERE created_at < now() - %(age)s"
_ROW = TypeAdapter(SheetRow)

_START = """
INSERT INTO sheet_imports (name, person, audiences, source, warnings) VALUES (%s, %s, %s::text[], %s, %s::text[])
RETURNING id
"""
_ADD_ROWS = """
INSERT INTO sheet_rows SELECT %s, number, given::jsonb FROM unnest(%s::text[]) WITH ORDINALITY r (given, number)
"""
# A job that runs again finds its earlier rows unchanged, which is not what became of them.
_OUTCOME = "UPDATE sheet_rows SET outcome = %s::jsonb WHERE (import_id, number) = (%s, %s) AND outcome IS NULL"
_OWN = """
SELECT i.*, (
    SELECT jsonb_object_agg(status, count) FROM (
        SELECT coalesce(outcome ->> 'status', 'waiting') AS status, count(*) FROM sheet_rows
        WHERE import_id = i.id GROUP BY 1
    ) counted
) AS counts
FROM sheet_imports i WHERE person IS NOT DISTINCT FROM %(person)s AND coalesce(id = %(id)s, true)
ORDER BY created_at DESC LIMIT 10
"""
_OUTCOMES = """
SELECT outcome FROM sheet_rows WHERE import_id = %s AND outcome IS NOT NULL
ORDER BY outcome ->> 'status' <> 'failed', outcome -> 'warnings' = '[]', number LIMIT %s OFFSET %s
"""


class SheetImport(BaseModel):
    id: UUID
    name: str
    warnings: list[str]
    created_at: datetime
    counts: dict[str, int]
    """Its rows by their outcome. Those that have none yet are `waiting`."""


async def start_import(
    services: Services,
    name: str,
    rows: Sequence[SheetRow],
    warnings: list[str],
    source: str | None,
    viewer: Viewer,
    by: Identity | None,
) -> UUID:
    # An empty cell clears a field and a missing column leaves it, so what was not set must stay unset.
    given = [_ROW.dump_json(row, exclude_unset=True).decode() for row in rows]
    async with services.db.transaction() as connection:
        [made] = await fetch_all(connection, _START, [name, by and by.key, viewer.sql, source, warnings])
        started: UUID = made["id"]
        await connection.execute(_ADD_ROWS, [started, given])
        await services.jobs.enqueue(connection, QUEUE, str(started), str(started))
    return started


async def run_import(services: Services, key: str) -> None:
    db, started = services.db, UUID(key)
    if not (job := await db.one("SELECT * FROM sheet_imports WHERE id = %s", [started])):
        return
    stored = await db.all(
        "SELECT given FROM sheet_rows WHERE import_id = %s AND given IS NOT NULL ORDER BY number", [started]
    )
    by = Identity.from_key(job["person"]) if job["person"] else None
    writer = await Writer.start(services, Viewer(frozenset(job["audiences"])), by)
    number = 0
    async for outcome in import_rows(writer, (_ROW.validate_python(row["given"]) for row in stored), job["source"]):
        number += 1
        outcome.question = mask(outcome.question, services.settings.privacy.mask)
        await db.execute(_OUTCOME, [outcome.model_dump_json(), started, number])
    await db.execute("UPDATE sheet_rows SET given = NULL WHERE import_id = %s", [started])


async def is_running(services: Services, started: UUID) -> bool:
    async with services.db.transaction() as connection:
        return await services.jobs.is_queued(connection, QUEUE, str(started))


async def own_imports(db: Database, person: Identity | None, only: UUID | None = None) -> list[SheetImport]:
    """The latest few. Nobody sees another's, since a sheet may have answers for any audience."""
    return [SheetImport(**row) for row in await db.all(_OWN, {"person": person and person.key, "id": only})]


async def outcomes_of(db: Database, sheet: SheetImport, limit: int, offset: int) -> list[Imported]:
    """First the rows that failed, then those with a warning."""
    return [Imported(**row["outcome"]) for row in await db.all(_OUTCOMES, [sheet.id, limit, offset])]


async def erase_old_imports(services: Services) -> None:
    await services.db.execute(ERASE_OLDER, {"age": KEPT})
