"""The stored sources, and what is remembered of their documents."""

from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from ingestion.index import Placement
from ingestion.sync.listing import Known, SyncState
from rag_engine.audience import Viewer
from rag_engine.knowledge.documents import record_change, remove_document
from rag_engine.language.text import clean_all
from rag_engine.store.database import Connection, Database, fetch_all
from rag_engine.store.time_limits import allow_long_work

Kind = Literal["folder", "website", "reader"]
ORIGIN = "source:"
"""Starts the origin of a source's documents. The source's id follows."""
DEFAULT_EVERY = timedelta(hours=1)


class Problem(BaseModel):
    source: str
    reason: str


class Result(BaseModel):
    status: Literal["synced", "partial", "failed"] = "synced"
    reason: str | None = None
    """Why the sync failed, or saw only part of the source."""
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: int = 0
    failures: list[Problem] = []
    warnings: list[Problem] = []

    @property
    def counts(self) -> str:
        counts = {name: getattr(self, name) for name in ("added", "updated", "unchanged", "removed", "failed")}
        return ", ".join(f"{count} {name}" for name, count in counts.items() if count) or "nothing changed"


class Source(BaseModel):
    id: UUID
    kind: Kind
    location: str
    url: str | None = None
    """Where a folder is published."""
    owner: str | None
    audience: str
    tags: dict[str, str]
    every: timedelta
    page_limit: int | None
    due_at: datetime
    synced_at: datetime | None
    result: Result | None
    documents: int = 0

    @property
    def short_id(self) -> str:
        return str(self.id)[:8]

    @property
    def placement(self) -> Placement:
        return Placement(f"{ORIGIN}{self.id}", self.owner, default_audience=self.audience, tags=self.tags)


# Whoever adds a source runs its first sync. The workers take over after a minute, in case that was cut short.
_SAVE = """
INSERT INTO sources AS s (added_from, kind, location, owner, audience, tags, every, page_limit, url, due_at)
VALUES (%(origin)s, %(kind)s, %(location)s, %(owner)s, coalesce(%(audience)s, %(default_audience)s), %(tags)s,
        coalesce(%(every)s::interval, %(default_every)s), %(page_limit)s, nullif(%(url)s, ''),
        now() + interval '1 minute')
ON CONFLICT (added_from, kind, md5(location)) DO UPDATE SET
    audience = coalesce(%(audience)s, s.audience), tags = s.tags || excluded.tags, due_at = excluded.due_at,
    every = coalesce(%(every)s::interval, s.every), page_limit = coalesce(excluded.page_limit, s.page_limit),
    url = nullif(coalesce(%(url)s, s.url), '')
RETURNING *
"""

_LIST = """
SELECT s.*, (SELECT count(*) FROM documents WHERE source_id = s.id) AS documents FROM sources s
WHERE audience = ANY (%(audiences)s) OR '*' = ANY (%(audiences)s) ORDER BY kind, location, id
"""

_RELABEL = """
UPDATE documents d SET audience = s.audience, tags = s.tags FROM sources s, versions v
WHERE s.id = %s AND d.source_id = s.id AND v.document_id = d.id AND v.ended_at IS NULL
AND (d.audience, d.tags) <> (s.audience, s.tags) RETURNING d.id, v.id AS version
"""

_SAVE_STATE = """
INSERT INTO sync_memos SELECT id, %s FROM documents WHERE origin = %s AND md5(source) = md5(%s) FOR KEY SHARE
ON CONFLICT (document_id) DO UPDATE SET memo = excluded.memo
"""


async def save_source(
    connection: Connection,
    kind: Kind,
    location: str,
    placement: Placement,
    every: timedelta | None = None,
    page_limit: int | None = None,
    url: str | None = None,
) -> Source:
    """Add a source. Adding it again from the same place changes what is given, and keeps the rest."""
    options = {"kind": kind, "location": location, "every": every, "page_limit": page_limit, "url": url}
    extra = {"tags": Jsonb(dict(placement.tags)), "default_every": DEFAULT_EVERY}
    [row] = await fetch_all(connection, _SAVE, vars(placement) | options | extra)
    await relabel(connection, row["id"])
    return Source(**row)


async def relabel(connection: Connection, source: UUID) -> None:
    """Give every document its source's audience and tags, whether or not it can be read just now."""
    for row in await fetch_all(connection, _RELABEL, [source]):
        await record_change(connection, row["id"], "relabelled", row["version"], row["version"])


async def list_sources(db: Database, viewer: Viewer) -> list[Source]:
    return [Source(**row) for row in await db.all(_LIST, {"audiences": viewer.sql})]


async def find_sources(db: Database, viewer: Viewer, name: str) -> list[Source]:
    """The sources with that location or id (or its first eight characters)."""
    sources = await list_sources(db, viewer)
    return [s for s in sources if name.rstrip("/") in (s.location.rstrip("/"), str(s.id), s.short_id)]


async def load_source(db: Database, source: UUID) -> Source | None:
    """For the sync, which shows it to nobody."""
    row = await db.one("SELECT * FROM sources WHERE id = %s", [source])
    return Source(**row) if row else None


async def remove_source(connection: Connection, source: UUID) -> int:
    """Erase the source and its documents, and say how many those were."""
    await allow_long_work(connection)
    await connection.execute("SELECT FROM sources WHERE id = %s FOR UPDATE", [source])  # Holds off new documents.
    rows = await fetch_all(connection, "SELECT id FROM documents WHERE source_id = %s", [source])
    for row in rows:
        await remove_document(connection, row["id"])
    await connection.execute("DELETE FROM sources WHERE id = %s", [source])
    return len(rows)


async def known_documents(db: Database, source: Source) -> Known:
    rows = await db.all(
        "SELECT source, memo FROM documents LEFT JOIN sync_memos ON document_id = id WHERE source_id = %s", [source.id]
    )
    return {row["source"]: SyncState(**row["memo"] or {}) for row in rows}


async def save_state(db: Database, source: Source, document: str, state: SyncState) -> None:
    await db.execute(_SAVE_STATE, [Jsonb(clean_all(state.model_dump())), source.placement.origin, document])


async def remove_documents(db: Database, source: Source, documents: set[str]) -> None:
    named = "SELECT id FROM documents WHERE source_id = %s AND source = ANY (%s)"
    for row in await db.all(named, [source.id, list(documents)]):
        async with db.transaction() as connection:
            await remove_document(connection, row["id"])


async def record_result(db: Database, source: Source, result: Result) -> None:
    """A source that was down is tried again within the hour."""
    await db.execute(
        "UPDATE sources SET result = %s, synced_at = now(), due_at = now() + least(every, %s::interval) WHERE id = %s",
        [Jsonb(clean_all(result.model_dump())), DEFAULT_EVERY if result.status == "failed" else None, source.id],
    )
