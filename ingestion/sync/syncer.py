"""Makes a source's documents match what it lists, and removes only what is known to be gone."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from uuid import UUID

import psycopg
from psycopg import sql

from ingestion.content import RawDocument
from ingestion.pipeline import Ingester, Input, Receipt
from ingestion.reread import reader
from ingestion.sync import records
from ingestion.sync.folder import list_folder
from ingestion.sync.listing import Failed, Found, Gap, Gone, Known, Listing, Notice, Remaining, SyncState
from ingestion.sync.reader import ReaderSettings, list_reader
from ingestion.sync.records import Problem, Result, Source
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.store.database import Database, fetch_all
from rag_engine.store.jobs import RetryLater

log = logging.getLogger(__name__)
OnProgress = Callable[[int, int], None]
"""Told how many of about how many documents are done."""
_PROBLEMS_KEPT = 100
_REMOVED = "That source has been removed. Add it again to sync it."


@dataclass(frozen=True)
class Syncer:
    ingester: Ingester
    readers: Mapping[str, ReaderSettings]
    page_limit: int

    async def sync(self, source: UUID, *, full: bool = False, on_progress: OnProgress | None = None) -> Result:
        """Sync now, after any sync that is under way. `full` also reads the documents that seem unchanged."""
        while True:
            async with _try_lock(self.ingester.db, source) as locked:
                if locked:
                    return await self._sync(source, full, on_progress)
            await asyncio.sleep(0.5)

    async def sync_added(self, source: UUID, on_progress: OnProgress | None = None) -> tuple[Result, bool]:
        """The result, and whether the source is kept. A new one that gives nothing but an error is likely mistyped."""
        db = self.ingester.db
        before = await records.load_source(db, source)
        result = await self.sync(source, on_progress=on_progress)
        if result.status != "failed" or not before or before.result or await records.known_documents(db, before):
            return result, True
        async with db.transaction() as connection:
            await records.remove_source(connection, source)
        return result, False

    async def sync_if_due(self, source: UUID) -> None:
        db = self.ingester.db
        async with _try_lock(db, source) as locked:
            if locked and await db.one("SELECT 1 FROM sources WHERE id = %s AND due_at <= now()", [source]):
                result = await self._sync(source, False, None)
                level = logging.INFO if result.status == "synced" else logging.WARNING
                log.log(level, "Source %s: %s (%s)", str(source)[:8], result.status, result.counts)

    async def _sync(self, source_id: UUID, full: bool, on_progress: OnProgress | None) -> Result:
        db = self.ingester.db
        if not (source := await records.load_source(db, source_id)):
            return Result(status="failed", reason=_REMOVED)
        known = await records.known_documents(db, source)
        if full:
            known = dict.fromkeys(known, SyncState())
        known = {name: self._unread_if_due(state) for name, state in known.items()}
        run = _Run(self.ingester, source, known)
        try:
            await run.apply(self._listing(source, run.known), on_progress)
        except (psycopg.OperationalError, RetryLater):
            raise
        except VouchError as error:
            run.result.status = "failed"
            run.result.reason = str(error)
        except Exception as error:
            log.exception("Source %s could not be synced", source.short_id)
            run.result.status = "failed"
            run.result.reason = f"Vouch failed on this source ({type(error).__name__}). The log has the details."
        await records.record_result(db, source, run.result)
        return run.result

    def _unread_if_due(self, state: SyncState) -> SyncState:
        if state.next_scan and state.next_scan <= self.ingester.scans_for_claude:
            return state.model_copy(update={"reader": None})
        return state

    def _listing(self, source: Source, known: Known) -> Listing:
        settings = self.ingester.settings
        if source.kind == "folder":
            return list_folder(self.ingester, source.location, source.url, known)
        if source.kind == "reader":
            if source.location not in self.readers:
                raise VouchError(f"VOUCH_READERS names no reader {source.location}. Set it wherever Vouch runs.")
            return list_reader(source.location, self.readers[source.location], settings.files.max_file_bytes)
        # Imported late, so that other commands do not wait for aiohttp.
        from ingestion.sync.visitor import Visitor
        from ingestion.sync.website import Crawl

        visitor = Visitor(settings.files, from_chat=source.owner is not None)
        return Crawl(visitor, source.location, known, source.page_limit or self.page_limit).listing()


@asynccontextmanager
async def _try_lock(db: Database, source: UUID) -> AsyncIterator[bool]:
    """Whether nobody else is syncing the source. The lock goes with the transaction, so a kill frees it at once."""
    lock = sql.SQL("SELECT pg_try_advisory_xact_lock(hashtextextended({}, 0)) AS locked").format(f"source:{source}")
    async with db.transaction(long=True) as connection:
        # Sent with a parameter, the statement would keep its snapshot, and hold up vacuum and reindexing meanwhile.
        [row] = await fetch_all(connection, lock)
        yield row["locked"]


class _Run:
    def __init__(self, ingester: Ingester, source: Source, known: Known) -> None:
        self.ingester = ingester
        self.db = ingester.db
        self.source = source
        self.known = known
        self.result = Result()
        self.seen: set[str] = set()
        self.gone: set[str] = set()
        self.unlisted: list[str] = []
        """The beginnings of the sources that the listing could not have shown."""

    async def apply(self, listing: Listing, on_progress: OnProgress | None) -> None:
        await self._relabel()
        total = 0
        async with aclosing(listing):
            async for entry in listing:
                match entry:
                    case Found():
                        await self._sync_document(entry)
                    case Failed():
                        self._fail(entry.source, entry.reason)
                    case Gone():
                        self.gone.add(entry.source)
                    case Gap():
                        self.unlisted.append("")
                        self.result.status = "partial"
                        self.result.reason = entry.reason
                    case Notice():
                        self.result.warnings.append(Problem(source=entry.source, reason=entry.reason))
                    case Remaining():
                        total = len(self.seen) + entry.count
                if on_progress:
                    on_progress(len(self.seen), total)
        await self._remove_the_rest()

    async def _sync_document(self, found: Found) -> None:
        name = found.input.source
        self.seen.add(name)
        state = self.known.get(name)
        unchanged = bool(state and state.stamp and state.stamp == found.state.stamp)
        if state and unchanged and state.reader == reader():
            self.result.unchanged += 1
            next_scan = state.next_scan
        else:
            # If this is killed after storing, the old stamp must not vouch for the new text.
            if state and state.stamp and not unchanged:
                state = SyncState()
                await records.save_state(self.db, self.source, name, state)
            receipt = await self._ingest(replace(found.input, unchanged=unchanged))
            await self._follow_changes()
            self.result.warnings += [Problem(source=name, reason=warning) for warning in receipt.warnings]
            del self.result.warnings[_PROBLEMS_KEPT:]
            if receipt.skipped:
                self.seen.remove(name)
                return
            if receipt.status == "failed":
                if found.prefix:
                    self.unlisted.append(found.prefix)
                self._fail(name, receipt.reason or "")
                return
            self._count(receipt)
            next_scan = receipt.next_scan
        current = found.state.model_copy(update={"reader": reader(), "next_scan": next_scan})
        if state != current:
            await records.save_state(self.db, self.source, name, current)

    async def _ingest(self, listed: Input) -> Receipt:
        async def load() -> RawDocument:
            return replace(await listed.load(), source=listed.source)

        # Nobody uploaded it, so only the terminal, which reads everything, lists its conflicts.
        [receipt] = await self.ingester.ingest_batch(
            [replace(listed, load=load)], self.source.placement, Viewer.everything(), resumable=True
        )
        return receipt

    def _count(self, receipt: Receipt) -> None:
        if receipt.status == "added":
            self.result.added += 1
        elif receipt.status == "updated":
            self.result.updated += 1
        else:
            self.result.unchanged += 1

    def _fail(self, name: str, reason: str) -> None:
        self.seen.add(name)
        self.result.status = "partial"
        self.result.failed += 1
        if len(self.result.failures) < _PROBLEMS_KEPT:
            self.result.failures.append(Problem(source=name, reason=reason))

    async def _follow_changes(self) -> None:
        """Someone may have removed the source meanwhile, or given it another audience."""
        if not (source := await records.load_source(self.db, self.source.id)):
            raise VouchError(_REMOVED)
        if source.placement != self.source.placement:
            self.source = source
            await self._relabel()

    async def _relabel(self) -> None:
        async with self.db.transaction(long=True) as connection:
            await records.relabel(connection, self.source.id)

    async def _remove_the_rest(self) -> None:
        result = self.result
        unlisted = tuple(self.unlisted)
        if not (result.added or result.updated or result.unchanged):
            if self.known:
                raise VouchError(
                    "It suddenly holds nothing that can be read, so nothing was removed. "
                    "If it is meant to be empty, remove the source."
                )
            result.status = "partial"
            result.reason = result.reason or "It holds no documents that can be read yet."
        missing = self.known.keys() - self.seen
        removed = {name for name in missing if name in self.gone or not name.startswith(unlisted)}
        await records.remove_documents(self.db, self.source, removed)
        result.removed = len(removed)
