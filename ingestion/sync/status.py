"""How each source stands, with nothing in it that the viewer may not know."""

from typing import Any
from uuid import UUID

from ingestion.sync.locks import is_locked_sql
from ingestion.sync.progress import Progress
from ingestion.sync.records import PERMISSIONS_REPORT, PermissionsReport, Result, Source
from ingestion.sync.troubles import FAILING, READABLE, REMOVAL_WAITS
from rag_engine.audience import Viewer
from rag_engine.knowledge.unembedded import Unembedded, unembedded_by_source
from rag_engine.store.database import Database

_SYNCING = is_locked_sql("'source:' || s.id")

_STATUS = f"""
WITH listed AS (
    SELECT s.*, {PERMISSIONS_REPORT} AS permissions, {FAILING} AS failing, {REMOVAL_WAITS} AS removal_waits,
        {_SYNCING} AS syncing, s.due_at <= now() AS due
    FROM sources s LEFT JOIN listings l ON l.source_id = s.id
    WHERE {READABLE} AND s.id = coalesce(%(id)s, s.id)
    ORDER BY removal_waits DESC, failing DESC, kind, location, s.id LIMIT %(limit)s OFFSET %(offset)s
), permitted AS (
    SELECT source_id, count(*) AS permitted,
        count(*) - count(missing_since) AS documents, count(missing_since) AS missing,
        count(*) FILTER (WHERE absence = 'held' AND NOT spared) AS held, count(*) FILTER (WHERE spared) AS spared
    FROM permitted_documents(%(audiences)s::text[]) WHERE source_id IN (SELECT id FROM listed) GROUP BY source_id
), stored AS (
    SELECT source_id, count(*) AS stored, bool_or(spared) AS removal_declined
    FROM documents WHERE source_id IN (SELECT id FROM listed) GROUP BY source_id
)
SELECT s.*, coalesce(documents, 0) AS documents, coalesce(missing, 0) AS missing, coalesce(held, 0) AS held,
    coalesce(spared, 0) AS spared, removal_declined IS TRUE AS removal_declined,
    permitted IS NOT DISTINCT FROM stored AS reads_all
FROM listed s LEFT JOIN permitted p ON p.source_id = s.id LEFT JOIN stored ON stored.source_id = s.id
ORDER BY removal_waits DESC, failing DESC, kind, location, s.id
"""

_VANISHED = """
SELECT v.title FROM permitted_documents(%(audiences)s::text[]) d JOIN versions v ON v.document_id = d.id
WHERE d.source_id = %(id)s AND (d.absence = 'held' OR d.spared) AND v.ended_at IS NULL
ORDER BY d.spared, lower(v.title) LIMIT %(limit)s
"""


class Status(Source):
    """Its numbers count only the documents that the viewer may read."""

    failing: bool
    removal_waits: bool
    removal_declined: bool
    held: int
    spared: int
    syncing: bool
    due: bool
    progress: Progress
    in_full: bool
    """Whether `result` and `progress` keep their numbers."""
    unembedded: Unembedded | None

    @property
    def busy(self) -> bool:
        return self.syncing or self.due


async def list_statuses(db: Database, viewer: Viewer, *, limit: int, offset: int = 0) -> list[Status]:
    """Those that need a person come first."""
    given = {"audiences": viewer.sql, "id": None, "limit": limit, "offset": offset}
    unembedded = await unembedded_by_source(db, viewer)
    return [_status(row, viewer, unembedded.get(row["id"])) for row in await db.all(_STATUS, given)]


async def status_of(db: Database, viewer: Viewer, source: UUID) -> Status | None:
    row = await db.one(_STATUS, {"audiences": viewer.sql, "id": source, "limit": 1, "offset": 0})
    return _status(row, viewer, (await unembedded_by_source(db, viewer)).get(source)) if row else None


async def vanished_titles(db: Database, viewer: Viewer, source: UUID, limit: int) -> list[str]:
    """Of the documents whose removal waits, and then of those whose removal was declined."""
    return [row["title"] for row in await db.all(_VANISHED, {"audiences": viewer.sql, "id": source, "limit": limit})]


def _status(row: dict[str, Any], viewer: Viewer, unembedded: Unembedded | None) -> Status:
    is_terminal = viewer == Viewer.everything()
    in_full = is_terminal or (row["reads_all"] and not row["permissions"])
    status = Status(**row | {"progress": row["progress"] or {}}, in_full=in_full, unembedded=unembedded)
    return status if is_terminal else _for_chat(status)


def _for_chat(status: Status) -> Status:
    if status.result:
        status.result = _result_for_chat(status, status.result)
    if not status.in_full:
        status.progress = Progress(stage=status.progress.stage)
    if report := status.permissions:
        status.permissions = PermissionsReport(refreshed_at=report.refreshed_at, withheld=report.withheld)
        status.permissions.error = report.error and "Whoever runs Vouch's server can see why."
    status.location, status.exclude = status.name_in_chat, []
    return status


def _result_for_chat(status: Status, result: Result) -> Result:
    reason = result.reason if status.tells_chat_why else None
    if not status.in_full:
        return Result(status=result.status, reason=reason)
    if status.kind in ("folder", "reader"):  # What a reader calls a document may be a path.
        return result.model_copy(update={"reason": reason, "failures": [], "warnings": []})
    return result
