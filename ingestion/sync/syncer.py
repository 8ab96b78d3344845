"""Syncs a source of any kind, one sync at a time, and records how it went."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from uuid import UUID

import psycopg

from ingestion.folders.exclusions import Exclusions
from ingestion.pipeline import Ingester
from ingestion.sources.connectors.interface import ConnectorSettings
from ingestion.sync import absences, records
from ingestion.sync.folder import list_folder
from ingestion.sync.listing import Known, Listing
from ingestion.sync.locks import lock, try_lock
from ingestion.sync.progress import OnProgress, Progress
from ingestion.sync.reader import ReaderSettings, list_reader
from ingestion.sync.records import REMOVED, Result, Source
from ingestion.sync.run import Run
from rag_engine.errors import VouchError
from rag_engine.store.jobs import RetryLater

log = logging.getLogger(__name__)
LEFT_TO_THE_SERVER = "Threads are read by `vouch serve` or `vouch worker`, which will sync them in a moment."


@dataclass(frozen=True)
class Syncer:
    ingester: Ingester
    readers: Mapping[str, ReaderSettings]
    connectors: Mapping[str, ConnectorSettings]
    page_limit: int
    grace_days: float
    sync_threads: Callable[[UUID, Result], Awaitable[None]] | None = None
    """Only chat can read a channel. It counts what it does in the result."""

    async def sync(
        self, source: UUID, *, full: bool = False, on_progress: OnProgress | None = None, wait: bool = True
    ) -> Result:
        """Sync now, after any sync that is under way. `full` also reads the documents that seem unchanged.

        Unless it is to `wait`, it leaves the vectors and the check for conflicts to the workers.
        """
        async with lock(self.ingester.db, f"source:{source}"):
            return await self._sync(source, full, on_progress, wait=wait)

    async def sync_added(
        self, source: UUID, on_progress: OnProgress | None = None, *, wait: bool = True
    ) -> tuple[Result, bool]:
        """The result, and whether the source is kept. A new one that gives nothing but an error is likely mistyped."""
        db = self.ingester.db
        before = await records.load_source(db, source)
        result = await self.sync(source, on_progress=on_progress, wait=wait)
        if result.status != "failed" or not before or before.result or await records.known_documents(db, before):
            return result, True
        async with db.transaction() as connection:
            await records.remove_source(connection, source)
        return result, False

    async def sync_if_due(self, source: UUID) -> None:
        db = self.ingester.db
        async with try_lock(db, f"source:{source}") as locked:
            if locked and await db.one("SELECT 1 FROM sources WHERE id = %s AND due_at <= now()", [source]):
                result = await self._sync(source, False, None)
                level = logging.INFO if result.status == "synced" else logging.WARNING
                log.log(level, "Source %s: %s (%s)", str(source)[:8], result.status, result.counts)

    async def refresh_if_due(self, source_id: UUID) -> None:
        """Copy a connector's permissions again."""
        from ingestion.sync.connector import refresh
        from ingestion.sync.permissions import EVERY

        db = self.ingester.db
        # Put off first, so that a process which lacks the settings does not try without a pause.
        claim = "UPDATE listings SET due_at = now() + %s WHERE source_id = %s AND due_at <= now() RETURNING 1"
        if not await db.one(claim, [EVERY, source_id]) or not (source := await records.load_source(db, source_id)):
            return
        try:
            await refresh(self.ingester, source, self._connector(source))
        except (psycopg.OperationalError, RetryLater):
            raise
        except VouchError:  # Its message may name a document.
            log.warning("Source %s: its permissions were not refreshed. See `vouch sources list`", source.short_id)
        except Exception:
            log.exception("Source %s: its permissions were not refreshed", source.short_id)

    async def _sync(self, source_id: UUID, full: bool, on_progress: OnProgress | None, *, wait: bool = True) -> Result:
        db = self.ingester.db
        if not (source := await records.load_source(db, source_id)):
            return Result(status="failed", reason=REMOVED)
        if source.kind == "threads" and not self.sync_threads:
            await db.execute("UPDATE sources SET due_at = now() WHERE id = %s", [source.id])
            if full:
                await db.execute("UPDATE threads SET stamp = NULL WHERE source_id = %s", [source.id])
            return Result(status="partial", reason=LEFT_TO_THE_SERVER)
        connector = self.connectors.get(source.location) if source.kind == "connector" else None
        run = Run(self.ingester, source, has_permissions=bool(connector and connector.copies_permissions), wait=wait)
        await run.recorder.note(Progress())
        try:
            if source.kind == "threads" and self.sync_threads:
                await self.sync_threads(source.id, run.result)
            else:
                known = await run.begin(full=full)
                await run.apply(self._listing(source, known, run.exclusions, full), on_progress)
                if wait:
                    await run.embed_and_check(on_progress)
        except (psycopg.OperationalError, RetryLater):
            raise
        except VouchError as error:
            run.result.status = "failed"
            run.result.reason = str(error)
        except Exception as error:
            log.exception("Source %s could not be synced", source.short_id)
            run.result.status = "failed"
            run.result.reason = f"Vouch failed on this source ({type(error).__name__}). The log has the details."
        await absences.erase_expired(db, source.id, self.grace_days)
        await records.record_result(db, source, run.result)
        return run.result

    def _listing(self, source: Source, known: Known, exclusions: Exclusions, full: bool) -> Listing:
        settings = self.ingester.settings
        if source.kind == "folder":
            return list_folder(self.ingester, source, known, exclusions)
        if source.kind == "reader":
            if source.location not in self.readers:
                raise VouchError(f"VOUCH_READERS names no reader {source.location}. Set it wherever Vouch runs.")
            return list_reader(source.location, self.readers[source.location], settings.files.max_file_bytes)
        # Imported late, so that other commands do not wait for aiohttp.
        from ingestion.sync.connector import Downloads
        from ingestion.sync.visitor import Visitor
        from ingestion.sync.website import Crawl

        if source.kind == "connector":
            return Downloads(self.ingester, source, self._connector(source), full=full).listing(exclusions)
        visitor = Visitor(settings.files, from_chat=source.owner is not None)
        return Crawl(visitor, source.location, known, source.page_limit or self.page_limit, exclusions).listing()

    def _connector(self, source: Source) -> ConnectorSettings:
        if source.location not in self.connectors:
            raise VouchError(f"VOUCH_CONNECTORS names no connector {source.location}. Set it wherever Vouch runs.")
        return self.connectors[source.location]
