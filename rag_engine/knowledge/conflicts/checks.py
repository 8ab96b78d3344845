"""The checks for conflicts that versions wait for. Whoever stored a version runs its check, or else a worker does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID, uuid4

from rag_engine.audience import Viewer
from rag_engine.knowledge.unembedded import IS_EMBEDDING
from rag_engine.store.database import Connection, Database

HEAD_START = timedelta(minutes=1)
"""How long workers leave a check to the process that has it in hand."""


@dataclass(frozen=True)
class Batch:
    """Documents that arrive together, and what they are compared with."""

    viewer: Viewer
    id: UUID = field(default_factory=uuid4)


@dataclass(frozen=True)
class Check:
    version: int
    document: UUID
    owner: str | None
    audiences: list[str] | None
    """None once the version has been checked."""
    found: list[UUID]
    batch: UUID
    batch_passages: int
    """How many new passages came with it, its own included."""

    @property
    def viewer(self) -> Viewer:
        return Viewer(frozenset(self.audiences or ()))


# No check is run before its version is in force, and nobody waits for one of a later day.
_REQUEST = """
INSERT INTO checks (version_id, batch, passages, audiences, due_at)
SELECT id, %(batch)s, %(passages)s, %(audiences)s,
    CASE WHEN awaited THEN now() ELSE clock_timestamp() + %(head_start)s END
FROM versions WHERE id = %(version)s
ON CONFLICT (version_id) DO UPDATE
SET batch = excluded.batch, audiences = excluded.audiences, found = '{}', due_at = excluded.due_at
"""

_IN_FORCE = "tstzrange(v.effective_at, v.ended_at) @> statement_timestamp()"

# A check searches by meaning, so workers hold it back while any passage lacks its vector.
_DUE = f"c.due_at <= now() AND (c.audiences IS NULL OR NOT {IS_EMBEDDING})"

_SELECT = f"""
SELECT v.id AS version, d.id AS document, d.owner, c.audiences, c.found, c.batch,
    (SELECT sum(passages) FROM checks WHERE batch = c.batch) AS batch_passages
FROM checks c JOIN versions v ON v.id = c.version_id JOIN documents d ON d.id = v.document_id WHERE {_IN_FORCE}
"""

# The version after such a one is compared with the last that was checked, so nothing that it kept is passed over.
_DROP_OVERTAKEN = """
UPDATE checks c SET due_at = NULL, audiences = CASE WHEN audiences IS NOT NULL THEN '{}'::text[] END FROM versions v
WHERE v.id = c.version_id AND c.due_at <= now() AND (v.ended_at <= now() OR v.ended_at = v.effective_at)
"""


async def request_check(connection: Connection, batch: Batch, version: int, passages: int) -> None:
    given = {"version": version, "batch": batch.id, "passages": passages, "audiences": batch.viewer.sql}
    await connection.execute(_REQUEST, given | {"head_start": HEAD_START})


async def checks_of(db: Database, documents: Sequence[UUID], batch: UUID) -> list[Check]:
    """Those that the batch asked for, and any that an earlier one left undone."""
    query = f"{_SELECT} AND d.id = ANY (%s::uuid[]) AND (c.batch = %s OR c.audiences IS NOT NULL)"
    return [Check(**row) for row in await db.all(query, [list(documents), batch])]


async def due_checks(db: Database, limit: int | None = None) -> list[Check]:
    """The latest first, so that of two documents that came together the later one is the new one."""
    if not await db.one(f"SELECT 1 FROM checks c WHERE {_DUE} LIMIT 1"):
        return []
    await db.execute(_DROP_OVERTAKEN)
    return [Check(**row) for row in await db.all(f"{_SELECT} AND {_DUE} ORDER BY v.id DESC LIMIT %s", [limit])]


async def take_up(db: Database, check: Check, hold: timedelta = HEAD_START) -> Check | None:
    """Keep the workers from it for a while. Gives it as it is now, since another process may have done it."""
    held = "UPDATE checks SET due_at = now() + %s WHERE version_id = %s AND due_at IS NOT NULL"
    await db.execute(held, [hold, check.version])
    row = await db.one(f"{_SELECT} AND v.id = %s", [check.version])
    return Check(**row) if row else None


async def note_checked(db: Database, check: Check) -> None:
    """If it found something, it stays due until someone has been told."""
    await db.execute(
        "UPDATE checks SET audiences = NULL, due_at = CASE WHEN found <> '{}' THEN due_at END "
        "WHERE version_id = %s AND batch = %s",
        [check.version, check.batch],
    )


async def leave_to_workers(db: Database, batch: UUID) -> None:
    """Nobody is waiting for this batch, so workers need not hold back from telling of its conflicts."""
    await db.execute(
        "UPDATE checks SET due_at = now() WHERE batch = %s AND audiences IS NULL AND due_at > now()", [batch]
    )


async def note_told(db: Database, versions: Sequence[int]) -> None:
    done = "UPDATE checks SET due_at = NULL WHERE version_id = ANY (%s::bigint[]) AND audiences IS NULL"
    await db.execute(done, [list(versions)])
