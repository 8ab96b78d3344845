"""Counts and pages one viewer's conflicts in SQL, so that only those which are shown have their passages read."""

from uuid import UUID

from rag_engine.audience import Viewer
from rag_engine.knowledge.conflicts.records import BOTH_HOLD_ELSEWHERE, PLACES, Conflict, conflicts_by_id
from rag_engine.store.database import Database, fetch_all

_SIDES = PLACES.format("l.number = 0 AND l.conflict_id IN (SELECT id FROM conflicts WHERE kept IS {})")

# It says in SQL what `Conflict.is_open` and `Cut.takes` say.
_OPEN = f"""
FROM conflicts c WHERE id IN (
    SELECT conflict_id FROM ({_SIDES.format("NULL")}) own WHERE current AND NOT hidden AND NOT EXISTS (
        SELECT FROM jsonb_to_recordset(cuts) cut (start integer, part integer[])
        WHERE cut.start = own.start AND (cut.part IS NULL OR cut.part[1] < own.part[2] AND own.part[1] < cut.part[2])
    ) GROUP BY conflict_id HAVING count(*) = 2
) AND NOT {BOTH_HOLD_ELSEWHERE}
"""
_DECIDED = f"""
FROM conflicts c WHERE id IN (
    SELECT conflict_id FROM ({_SIDES.format("NOT NULL")}) own GROUP BY conflict_id HAVING count(*) = 2
)
"""


async def count_open_conflicts(db: Database, viewer: Viewer) -> int:
    return await _count(db, viewer, _OPEN)


async def count_decided_conflicts(db: Database, viewer: Viewer) -> int:
    return await _count(db, viewer, _DECIDED)


async def list_conflicts(db: Database, viewer: Viewer, *, decided: bool, limit: int, offset: int) -> list[Conflict]:
    """The open ones or the decided ones, latest first."""
    order = "ORDER BY coalesce(chosen_at, found_at) DESC, id DESC LIMIT %(limit)s OFFSET %(offset)s"
    given = {"audiences": viewer.sql, "as_of": None, "limit": limit, "offset": offset}
    async with db.transaction() as connection:
        rows = await fetch_all(connection, f"SELECT id {_DECIDED if decided else _OPEN} {order}", given)
        ids = [row["id"] for row in rows]
        return sorted(await conflicts_by_id(connection, viewer, ids), key=lambda conflict: ids.index(conflict.id))


async def find_conflict(db: Database, viewer: Viewer, conflict: UUID) -> Conflict | None:
    async with db.transaction() as connection:
        return next(iter(await conflicts_by_id(connection, viewer, [conflict])), None)


async def next_open_conflict(db: Database, viewer: Viewer, after: UUID) -> UUID | None:
    """The one below it in the list, or from the last one the first."""
    order = "(found_at, id) > (SELECT found_at, id FROM conflicts WHERE id = %(after)s), found_at DESC, id DESC"
    given = {"audiences": viewer.sql, "as_of": None, "after": after}
    row = await db.one(f"SELECT id {_OPEN} AND id <> %(after)s ORDER BY {order} LIMIT 1", given)
    return row["id"] if row else None


async def _count(db: Database, viewer: Viewer, which: str) -> int:
    [row] = await db.all(f"SELECT count(*) {which}", {"audiences": viewer.sql, "as_of": None})
    return int(row["count"])
