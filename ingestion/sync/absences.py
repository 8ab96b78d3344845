"""A document that vanishes from its source is hidden at once, erased after a grace period, and can come back whole."""

from collections.abc import Collection
from typing import Literal
from uuid import UUID

from rag_engine.knowledge.documents import record_access_change, record_change, remove_document
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one

Absence = Literal["noticed", "held", "believed"]
_MANY = 20
_LARGE_SHARE = 1 / 3

_HIDE = """
UPDATE documents SET missing_since = coalesce(missing_since, now()), absence = %(absence)s
WHERE source_id = %(source)s AND source = ANY (%(names)s::text[]) AND absence IS DISTINCT FROM %(absence)s
AND NOT spared RETURNING id
"""

_RESTORE = """
UPDATE documents d SET missing_since = NULL, absence = NULL, spared = false WHERE id = %s AND missing_since IS NOT NULL
RETURNING (SELECT id FROM versions WHERE document_id = d.id AND ended_at IS NULL) AS version
"""

# What a connector no longer lists may have been restricted, so it stays hidden.
_TO_SPARE = """
SELECT d.id, s.kind <> 'connector' AS shown FROM documents d JOIN sources s ON s.id = d.source_id
WHERE s.id = %s AND absence = 'held' AND NOT spared FOR NO KEY UPDATE OF d
"""

_DECIDED = """UPDATE sources SET result = result || '{"held": 0}' WHERE id = %s"""

_EXPIRED = """
SELECT id FROM documents WHERE source_id = %(source)s AND absence = 'believed'
AND missing_since <= now() - %(days)s * interval '1 day'
"""


def is_much(vanished: int, of: int) -> bool:
    """Whether a share that is away or a fault explains it as well as a deletion does."""
    return vanished >= _MANY or vanished == of or (vanished > 1 and vanished > of * _LARGE_SHARE)


async def absences_in(db: Database, source: UUID) -> dict[str, Absence]:
    rows = await db.all("SELECT source, absence FROM documents WHERE source_id = %s AND absence IS NOT NULL", [source])
    return {row["source"]: row["absence"] for row in rows}


async def hide(connection: Connection, source: UUID, names: Collection[str], absence: Absence) -> int:
    """How many were changed. Once an absence is believed, the people who were given its answers are told."""
    rows = await fetch_all(connection, _HIDE, {"source": source, "names": list(names), "absence": absence})
    if rows and absence != "believed":
        await record_access_change(connection, source)
    elif rows:
        for row in rows:
            await record_change(connection, row["id"], "withdrawn", None, None)
    return len(rows)


async def confirm_removal(connection: Connection, source: UUID) -> int:
    """Believe what a sync has held back, even if that was declined before, and say how many documents those are."""
    await connection.execute(_DECIDED, [source])
    held = await fetch_all(
        connection,
        "UPDATE documents SET spared = false WHERE source_id = %s AND (absence = 'held' OR spared) RETURNING source",
        [source],
    )
    return await hide(connection, source, [row["source"] for row in held], "believed")


async def decline_removal(connection: Connection, source: UUID) -> int:
    """Keep what a sync has held back, whatever later syncs find, and say how many documents those are."""
    await connection.execute(_DECIDED, [source])
    spared = await fetch_all(connection, _TO_SPARE, [source])
    for row in spared:
        if row["shown"]:
            await restore(connection, row["id"])
        await connection.execute("UPDATE documents SET spared = true WHERE id = %s", [row["id"]])
    return len(spared)


async def still_spared(db: Database, source: UUID, accounted_for: Collection[str]) -> set[str]:
    """A document is spared no longer once its source lists it again, or excludes it."""
    rows = await db.all(
        "UPDATE documents SET spared = source <> ALL (%s::text[]) WHERE source_id = %s AND spared "
        "RETURNING source, spared",
        [list(accounted_for), source],
    )
    return {row["source"] for row in rows if row["spared"]}


async def restore(connection: Connection, document: UUID) -> None:
    if row := await fetch_one(connection, _RESTORE, [document]):
        await record_change(connection, document, "restored", None, row["version"])
        # Their messages could not show them meanwhile.
        await connection.execute(
            "UPDATE answers SET to_redraw = true WHERE evidence @> ARRAY[%s] AND outdated", [document]
        )


async def erase_expired(db: Database, source: UUID, days: float) -> None:
    given = {"source": source, "days": days}
    for row in await db.all(_EXPIRED, given):
        async with db.transaction() as connection:
            if await fetch_one(connection, f"{_EXPIRED} AND id = %(id)s FOR UPDATE", given | row):
                await remove_document(connection, row["id"])
