"""One sync. It makes a source's documents match what the source lists, and hides only what is known to be gone."""

import logging
from contextlib import aclosing
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from ingestion.content import RawDocument
from ingestion.folders import holders
from ingestion.folders.audiences import Rules, narrowest
from ingestion.folders.exclusions import Exclusions
from ingestion.folders.labels import Row, relabel_document, relabel_source
from ingestion.handover.read_ahead import ReadAhead
from ingestion.index import TERMINAL
from ingestion.pipeline import UNCHECKED, UNEMBEDDED, Ingester, Input, Receipt
from ingestion.reread import reader
from ingestion.sync import absences, records
from ingestion.sync.listing import (
    Entry,
    Excluded,
    Failed,
    Found,
    Gap,
    Gone,
    Known,
    Listing,
    Moved,
    Notice,
    Remaining,
    SyncState,
)
from ingestion.sync.permissions import apply_permissions
from ingestion.sync.progress import OnProgress, Progress, Recorder
from ingestion.sync.records import REMOVED, Problem, Result, Source
from rag_engine.audience import Viewer, format_audience
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts.checks import Batch, leave_to_workers
from rag_engine.knowledge.permissions import NOBODY

log = logging.getLogger(__name__)
_PROBLEMS_KEPT = 100
_MANY_NEW = 20  # With more new documents than this, embedding the first at once would only hold up the others.
_EMPTY = (
    "It suddenly holds nothing that can be read, so nothing was removed. If it is meant to be empty, remove the source."
)


class Run:
    def __init__(self, ingester: Ingester, source: Source, *, has_permissions: bool, wait: bool) -> None:
        self.ingester, self.db, self.source, self.has_permissions = ingester, ingester.db, source, has_permissions
        self.exclusions = Exclusions(source.exclude)
        self.result = Result()
        self.recorder = Recorder(self.db, source.id)
        # Nobody uploaded these, so they are compared with everything. Only readers of both sides see a conflict.
        self.batch = Batch(Viewer.everything())
        self.deferral = ingester.deferral(wait=wait)
        self.known: dict[str, SyncState] = {}
        self.seen: set[str] = set()
        self.gone: set[str] = set()
        self.excluded: set[str] = set()
        self.absent: set[str] = set()
        self.moved: set[str] = set()
        self.unlisted: list[str] = []
        """The beginnings of the sources that the listing could not have shown."""

    async def begin(self, *, full: bool) -> Known:
        await self._relabel()
        for name, state in (await records.known_documents(self.db, self.source)).items():
            if full:
                state = SyncState()
            elif state.next_scan and state.next_scan <= self.ingester.scans_for_claude:
                state = state.model_copy(update={"reader": None})
            self.known[name] = state
        self.absent = set(await absences.absences_in(self.db, self.source.id))
        return dict(self.known)

    async def apply(self, listing: Listing, on_progress: OnProgress | None) -> None:
        total = 0
        ahead = self.ingester.read_ahead()
        entries = listing
        if self.source.kind in ("folder", "connector"):  # The others give a document only once it has been fetched.
            entries = ahead.over(listing, lambda entry: self._load_early(entry, ahead))
        async with aclosing(listing), aclosing(ahead), aclosing(entries):
            async for entry in entries:
                if isinstance(entry, Remaining):
                    total = len(self.seen) + entry.count
                    if self.deferral and total - len(self.known) > _MANY_NEW:
                        self.deferral.allowance = 0
                else:
                    await self._take(entry)
                progress = Progress(stage="reading", done=len(self.seen), total=total)
                if on_progress:
                    on_progress(progress)
                await self.recorder.note(progress)
        if self.result.added:  # Another source may have stored the same files meanwhile.
            await self._relabel()
        for pattern in self.exclusions.unused:
            self._warn(
                self.source.location, f"--exclude {pattern} matches nothing. If it was renamed, exclude the new name."
            )
        await self._hide_the_rest()

    async def embed_and_check(self, on_progress: OnProgress | None) -> None:
        """Last, when each document has its audience and can be compared with all the others."""

        def show(done: int, total: int) -> None:
            if on_progress:
                on_progress(Progress(stage="embedding", done=done, total=total))

        own = "SELECT id, source FROM documents WHERE origin = %s ORDER BY source"
        names = {row["id"]: row["source"] for row in await self.db.all(own, [self.source.placement.origin])}
        await self.recorder.note(Progress(stage="embedding"))
        if not await self.ingester.embed(list(names), show):
            self._warn(self.source.location, UNEMBEDDED)
        await self.recorder.note(Progress(stage="checking"))
        for document, checked in (await self.ingester.check(self.batch, list(names))).items():
            self.result.conflicts += [conflict.id for conflict in checked.conflicts]
            if checked.failure:
                log.warning("Source %s: a document was not checked. %s", self.source.short_id, checked.failure)
                self._warn(names[document], UNCHECKED)
        await leave_to_workers(self.db, self.batch.id)

    async def _load_early(self, entry: Entry, ahead: ReadAhead) -> Entry:
        if not isinstance(entry, Found) or self._is_up_to_date(entry):
            return entry
        name = entry.input.source
        if name not in self.known and self.source.may_overlap and await holders.documents_named(self.db, [name]):
            return entry  # It has moved here, or another source may keep it.
        return replace(entry, input=await self.ingester.loaded_early(entry.input, self.source.placement, ahead))

    def _is_up_to_date(self, found: Found) -> bool:
        state = self.known.get(found.input.source)
        if not state or not state.stamp:
            return False
        return (state.stamp, state.reader, state.label) == (found.state.stamp, reader(), found.state.label)

    async def _take(self, entry: Entry) -> None:
        match entry:
            case Found():
                await self._sync_document(entry)
            case Moved():
                self._note_move(entry)
            case Failed():
                self._fail(entry.source, entry.reason)
            case Gone():
                self.gone.add(entry.source)
            case Excluded():
                self.excluded.add(entry.source)
            case Gap():
                self.unlisted.append("")
                self.result.status = "partial"
                self.result.reason = entry.reason
            case Notice():
                self._warn(entry.source, entry.reason)

    def _note_move(self, move: Moved) -> None:
        self.known.pop(move.old, None)
        self.known[move.new] = SyncState()
        self.moved.add(move.new)
        self.absent.add(move.new)  # It may have been hidden under its old name.

    async def _sync_document(self, found: Found) -> None:
        name = found.input.source
        self.seen.add(name)
        if name not in self.known and not await self._claim(found):
            self.result.unchanged += 1
            return
        if name in self.absent:
            await self._restore(name)
        state = self.known.get(name)
        unchanged = bool(state and state.stamp and state.stamp == found.state.stamp)
        if state and self._is_up_to_date(found):
            self.result.unchanged += name not in self.absent
            next_scan = state.next_scan
        else:
            # If this is killed after storing, the old stamp must not vouch for the new text.
            if state and state.stamp and not unchanged:
                state = SyncState()
                await records.save_state(self.db, self.source, name, state)
            receipt = await self._ingest(replace(found.input, unchanged=unchanged or found.input.unchanged))
            if not await self._count(found, receipt):
                return
            next_scan = receipt.next_scan
        current = found.state.model_copy(update={"reader": reader(), "next_scan": next_scan})
        if state != current:
            await records.save_state(self.db, self.source, name, current)
            if self.has_permissions:
                async with self.db.transaction(long=True) as connection:
                    await apply_permissions(connection, self.source.id, [name.partition(":")[2]])

    async def _claim(self, found: Found) -> bool:
        """Take over the document that this is, if there is one. False if another source keeps it."""
        name, source = found.input.source, self.source
        document: Row | None = None
        if source.may_overlap:
            document = (await holders.documents_named(self.db, [name])).get(name)
        if document and not holders.has_better_claim(source.location, source.audience, document):
            return False
        if not document and found.formerly and found.formerly in self.known:
            document = await records.document_of(self.db, source, found.formerly)
        if not document:
            return True
        async with self.db.transaction(long=True) as connection:
            if not await holders.hand_over(connection, document, source.placement.origin, name):
                return False
        if document["source"] != name:
            self._note_move(Moved(document["source"], name))
        elif document["missing_since"]:
            self.absent.add(name)
        self.known[name] = SyncState()
        return True

    async def _restore(self, name: str) -> None:
        document = await records.document_of(self.db, self.source, name)
        if document and document["missing_since"]:
            async with self.db.transaction() as connection:
                await absences.restore(connection, document["id"])
        if name in self.moved:
            self.result.moved += 1
            if document and document["kept_audience"]:
                audience = format_audience(document["audience"])
                self._warn(
                    name, f"It has moved, and keeps the audience {audience}. `vouch ingest --audience` changes it."
                )
        else:
            self.result.restored += 1

    async def _ingest(self, listed: Input) -> Receipt:
        async def load() -> RawDocument:
            return replace(await listed.load(), source=listed.source)

        placement = replace(self.source.placement, access_list=NOBODY if self.has_permissions else None)
        if not self.source.owner and listed.source not in self.known:
            async with self.db.transaction() as connection:
                by_rules = (await Rules.load(connection)).audience(listed.source)
            placement = replace(placement, default_audience=narrowest(by_rules, self.source.audience))
        [receipt] = await self.ingester.ingest_batch(
            [replace(listed, load=load)],
            placement,
            self.batch.viewer,
            resumable=True,
            part_of=self.batch,
            deferral=self.deferral,
        )
        # Someone may have removed the source meanwhile, or changed an audience.
        if not (source := await records.load_source(self.db, self.source.id)):
            raise VouchError(REMOVED)
        self.source = source
        if receipt.status == "added" and receipt.changed:
            async with self.db.transaction(long=True) as connection:
                await relabel_document(connection, receipt.changed)
        return receipt

    async def _count(self, found: Found, receipt: Receipt) -> bool:
        """Whether it is stored."""
        name = found.input.source
        for warning in receipt.warnings:
            self._warn(name, warning)
        if receipt.skipped:
            self.seen.remove(name)
            return False
        if receipt.status == "failed":
            if found.prefix:
                self.unlisted.append(found.prefix)
            if found.on_failure:
                await found.on_failure(receipt.reason or "")
            self._fail(name, receipt.reason or "")
            return False
        if receipt.status == "added":
            self.result.added += 1
        elif receipt.status == "updated":
            self.result.updated += 1
            self.result.moved -= name in self.moved
        else:
            self.result.unchanged += name not in self.absent
        return True

    def _warn(self, name: str, reason: str) -> None:
        if len(self.result.warnings) < _PROBLEMS_KEPT:
            self.result.warnings.append(Problem(source=name, reason=reason))

    def _fail(self, name: str, reason: str) -> None:
        self.seen.add(name)
        self.result.status = "partial"
        self.result.failed += 1
        if len(self.result.failures) < _PROBLEMS_KEPT:
            self.result.failures.append(Problem(source=name, reason=reason))

    async def _relabel(self) -> None:
        async with self.db.transaction(long=True) as connection:
            if self.source.may_overlap:
                await holders.merge_twins(connection, self.source.id)
            await relabel_source(connection, self.source.id)

    async def _hide_the_rest(self) -> None:
        result = self.result
        # A refresh of permissions may have noticed some since this sync began.
        hidden = await absences.absences_in(self.db, self.source.id)
        shown = {name for name in self.known if hidden.get(name) in (None, "noticed")}
        missing = self.known.keys() - self.seen
        excluded = {name for name in missing if name in self.excluded or self._lies_in_excluded(name)}
        if not (result.added or result.updated or result.unchanged or result.moved or result.restored):
            if any(name not in hidden for name in shown - excluded):
                raise VouchError(_EMPTY)
            result.status = "partial"
            result.reason = result.reason or "It holds no documents that can be read yet."
        unlisted = tuple(self.unlisted)
        missing = {name for name in missing - excluded if name in self.gone or not name.startswith(unlisted)}
        missing -= await absences.still_spared(self.db, self.source.id, self.seen | excluded)
        vanished = missing & shown
        held = vanished if absences.is_much(len(vanished), len(shown)) else set()
        async with self.db.transaction(long=True) as connection:
            for document in await records.also_ingested(connection, self.source.id, excluded):
                await holders.hand_over(connection, document, TERMINAL)
            result.held = await absences.hide(connection, self.source.id, held, "held")
            await absences.hide(connection, self.source.id, (missing | excluded) - held, "believed")
        await self._warn_of_ingested()
        result.removed = len(vanished | (excluded & shown))
        if result.held:
            result.status = "partial"
            result.reason = result.reason or "Much of it has vanished at once, as when a share is away."

    async def _warn_of_ingested(self) -> None:
        if self.source.may_overlap and self.excluded:
            for name, document in (await holders.documents_named(self.db, list(self.excluded))).items():
                if document["origin"] == TERMINAL:
                    self._warn(
                        name, "It is excluded, but stays since `vouch ingest` added it. Run `vouch docs remove`."
                    )

    def _lies_in_excluded(self, name: str) -> bool:
        """A crawl does not reach the pages behind one that is left out."""
        return self.source.kind == "website" and self.exclusions.match(unquote(urlsplit(name).path))
