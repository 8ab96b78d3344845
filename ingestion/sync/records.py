"""The stored sources, and what is remembered of their documents."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from ingestion.folders import labels
from ingestion.folders.audiences import path_below
from ingestion.folders.exclusions import Exclusions
from ingestion.folders.holders import hand_over
from ingestion.index import TERMINAL, Placement
from ingestion.sync.listing import Known, SyncState
from rag_engine.audience import COMPANY, Viewer
from rag_engine.knowledge.documents import remove_document
from rag_engine.language.text import clean_all
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one
from rag_engine.store.time_limits import allow_long_work

Kind = Literal["folder", "website", "reader", "connector", "threads"]
ORIGIN = "source:"
"""Starts the origin of a source's documents. The source's id follows."""
DEFAULT_EVERY = timedelta(hours=1)
ONE_AUDIENCE = "This service does not tell who may open a page, so the source's audience may read all of it."
REMOVED = "That source has been removed. Add it again to sync it."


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
    moved: int = 0
    restored: int = 0
    removed: int = 0
    held: int = 0
    """Those of the removed whose absence is not believed yet."""
    failed: int = 0
    failures: list[Problem] = []
    warnings: list[Problem] = []
    conflicts: list[UUID] = []
    """Those that it raised. Only their ids are kept, so that removing a document leaves none of its text here."""

    @property
    def counts(self) -> str:
        names = ("added", "updated", "moved", "restored", "unchanged", "removed", "failed")
        counts = {name: getattr(self, name) for name in names}
        return ", ".join(f"{count} {name}" for name, count in counts.items() if count) or "nothing changed"

    def held_back(self, confirm: str) -> str:
        """`confirm` is the command, as it is typed where this is shown."""
        return f"What vanished is hidden, and no correction is sent until the next sync agrees or you run {confirm}."


class PermissionsReport(BaseModel):
    """How the last refresh of a source's permissions went. The numbers count documents."""

    refreshed_at: datetime | None = None
    error: str | None = None
    withheld: bool = False
    """No refresh has succeeded for a day, so only what is company-wide is used."""
    company_wide: int = 0
    hidden: int = 0
    """From everyone, because their permissions could not be read."""
    partly_hidden: int = 0
    """From some who may open them, because a grant or a group could not be matched."""
    waiting: int = 0
    """Hidden until their permissions have been read."""
    warnings: list[str] = []

    @property
    def alarms(self) -> list[str]:
        alarms = []
        if self.error:
            alarms.append(f"The last refresh of its permissions failed. {self.error}")
        if self.withheld and self.refreshed_at:
            alarms.append("Its permissions are over a day old, so its restricted documents are withheld.")
        if self.waiting:
            alarms.append(f"Documents that are hidden until their permissions have been read: {self.waiting}.")
        return alarms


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
    exclude: list[str] = []
    documents: int = 0
    missing: int = 0
    """Its documents that have vanished, and are not erased yet."""
    narrower: dict[str, int] = {}
    """How many of its documents have each audience other than its own."""
    permissions: PermissionsReport | None = None

    @property
    def short_id(self) -> str:
        return str(self.id)[:8]

    @property
    def name_in_chat(self) -> str:
        return "A folder on the server" if self.kind == "folder" else self.location

    @property
    def tells_chat_why(self) -> bool:
        """A folder's reason for failing names a path, and a connector's may name what the reader is not let into."""
        return self.kind != "folder" and not self.permissions

    @property
    def may_overlap(self) -> bool:
        return self.owner is None and self.kind in ("folder", "website")

    @property
    def placement(self) -> Placement:
        return Placement(f"{ORIGIN}{self.id}", self.owner, default_audience=self.audience, tags=self.tags)


# Whoever adds a source runs its first sync. The workers take over after a minute, in case that was cut short.
_SAVE = """
INSERT INTO sources AS s (added_from, kind, location, owner, audience, tags, every, page_limit, url, exclude, due_at)
VALUES (%(origin)s, %(kind)s, %(location)s, %(owner)s, coalesce(%(audience)s, %(default_audience)s), %(tags)s,
        coalesce(%(every)s::interval, %(default_every)s), %(page_limit)s, nullif(%(url)s, ''),
        array_remove(%(exclude)s::text[], ''), now() + interval '1 minute')
ON CONFLICT (added_from, kind, md5(location)) DO UPDATE SET
    audience = coalesce(%(audience)s, s.audience), tags = s.tags || excluded.tags, due_at = excluded.due_at,
    every = coalesce(%(every)s::interval, s.every), page_limit = coalesce(excluded.page_limit, s.page_limit),
    url = nullif(coalesce(%(url)s, s.url), ''), exclude = ARRAY(
        SELECT DISTINCT unnest(excluded.exclude || CASE WHEN '' <> ALL (%(exclude)s::text[]) THEN s.exclude END)
        ORDER BY 1
    )
RETURNING *
"""

PERMISSIONS_REPORT = """l.report || jsonb_build_object(
    'refreshed_at', l.refreshed_at, 'withheld', coalesce(l.refreshed_at <= now() - interval '24 hours', true)
)"""

_LIST = f"""
SELECT s.*, d.*, {PERMISSIONS_REPORT} AS permissions, (
    SELECT coalesce(jsonb_object_agg(audience, documents), '{{}}') FROM (
        SELECT audience, count(*) AS documents FROM documents
        WHERE source_id = s.id AND audience <> s.audience AND missing_since IS NULL GROUP BY audience
    ) others
) AS narrower
FROM sources s LEFT JOIN listings l ON l.source_id = s.id, LATERAL (
    SELECT count(*) - count(missing_since) AS documents, count(missing_since) AS missing
    FROM documents WHERE source_id = s.id
) d
WHERE audience = ANY (%(audiences)s) OR '*' = ANY (%(audiences)s) ORDER BY kind, location, id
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
    exclude: Sequence[str] = (),
) -> Source:
    """Add a source. Adding it again from the same place changes what is given, and keeps the rest.

    Exclusions add up, unless one of them is empty.
    """
    await allow_long_work(connection)
    await labels.lock_rules(connection)
    options = {"kind": kind, "location": location, "every": every, "page_limit": page_limit, "url": url}
    extra = {"tags": Jsonb(dict(placement.tags)), "default_every": DEFAULT_EVERY, "exclude": list(exclude)}
    [row] = await fetch_all(connection, _SAVE, vars(placement) | options | extra)
    source = Source(**row)
    if not source.may_overlap:
        await labels.relabel_source(connection, source.id)
        return source
    if placement.audience:
        await connection.execute("DELETE FROM folder_audiences WHERE path = %s AND inherited", [location])
    await labels.relabel_overlapping(connection)
    return source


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
    """Erase the source and its documents, and say how many those were. Those that Vouch has in another way stay."""
    await allow_long_work(connection)
    await labels.lock_rules(connection)
    # This lock holds off new documents.
    if not (row := await fetch_one(connection, "SELECT * FROM sources WHERE id = %s FOR UPDATE", [source])):
        return 0
    removed = Source(**row)
    around = await _source_around(connection, removed)
    if around and removed.audience != COMPANY:  # Or its files would fall to the outer folder's readers.
        await labels.save_folder_audience(connection, removed.location, removed.audience, inherited=True)
    erased = 0
    for document in await fetch_all(connection, f"{labels.DOCUMENTS} WHERE d.source_id = %s", [source]):
        heir = TERMINAL if document["ingested"] else None
        if around and not Exclusions(around.exclude).match(path_below(around.location, document["source"]) or ""):
            heir = around.placement.origin
        if document["missing_since"] or not heir or not await hand_over(connection, document, heir):
            await remove_document(connection, document["id"])
            erased += 1
    await connection.execute("DELETE FROM sources WHERE id = %s", [source])
    return erased


async def _source_around(connection: Connection, source: Source) -> Source | None:
    rows = await fetch_all(
        connection, "SELECT * FROM sources WHERE id <> %s ORDER BY length(location) DESC", [source.id]
    )
    for other in (Source(**row) for row in rows):
        if source.may_overlap and other.may_overlap and path_below(other.location, source.location) is not None:
            return other
    return None


async def known_documents(db: Database, source: Source) -> Known:
    rows = await db.all(
        "SELECT source, memo FROM documents LEFT JOIN sync_memos ON document_id = id WHERE source_id = %s", [source.id]
    )
    return {row["source"]: SyncState(**row["memo"] or {}) for row in rows}


async def save_state(db: Database, source: Source, document: str, state: SyncState) -> None:
    await db.execute(_SAVE_STATE, [Jsonb(clean_all(state.model_dump())), source.placement.origin, document])


async def document_of(db: Database, source: Source, name: str) -> labels.Row | None:
    named = f"{labels.DOCUMENTS} WHERE d.origin = %s AND md5(d.source) = md5(%s)"
    return await db.one(named, [source.placement.origin, name])


async def also_ingested(connection: Connection, source: UUID, names: Collection[str]) -> Sequence[labels.Row]:
    named = f"{labels.DOCUMENTS} WHERE d.source_id = %s AND d.ingested AND d.source = ANY (%s::text[])"
    return await fetch_all(connection, named, [source, list(names)])


async def record_result(db: Database, source: Source, result: Result) -> None:
    """A source that was down is tried again within the hour."""
    await db.execute(
        "UPDATE sources SET result = %s, synced_at = now(), due_at = now() + least(every, %s::interval) WHERE id = %s",
        [
            Jsonb(clean_all(result.model_dump(mode="json"))),
            DEFAULT_EVERY if result.status == "failed" else None,
            source.id,
        ],
    )
