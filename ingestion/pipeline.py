"""Source, read, redact, split, index, check for conflicts: one receipt for each input, whatever goes wrong with it."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Iterable, Sequence
from contextlib import AbstractContextManager, aclosing, asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal
from uuid import UUID

import psycopg
from pydantic import BaseModel

from ingestion.content import Content, NoText, RawDocument, Scanned, Transcript
from ingestion.embedding.backlog import AT_ONCE, Backlog, Deferral, OnEmbedded
from ingestion.handover.read_ahead import BATCH_FILES, FetchContent, ReadAhead, Workers
from ingestion.index import IndexMoved, Placement, store
from ingestion.pictures import transcripts
from ingestion.pictures.transcriber import Transcriber
from ingestion.readers.formats import PICTURE, SUFFIXES
from ingestion.readers.places import name_places
from ingestion.redact import describe_masked, masked_in
from ingestion.reread import File
from ingestion.sandbox import parse
from ingestion.settings import IngestionSettings
from ingestion.sources import files
from ingestion.sources.credentials import without_credentials
from ingestion.sources.modified import record_modified
from ingestion.sources.published import with_stored_address
from ingestion.split import NAME_CHARACTERS
from ingestion.unchanged import input_hash, known_document
from rag_engine import outages
from rag_engine.answer import Usage
from rag_engine.audience import Viewer
from rag_engine.concurrency import for_each
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts.checks import Batch
from rag_engine.knowledge.conflicts.found import FoundConflict
from rag_engine.knowledge.vector_index import VectorIndex, serving_index
from rag_engine.language.text import clean, shorten
from rag_engine.models.runtime import RunFailed
from rag_engine.store.database import Database
from rag_engine.store.jobs import RetryLater

log = logging.getLogger(__name__)
_URL = re.compile(r"(?i)[a-z][a-z0-9+.-]+://")
# Every folder has some of these, and nobody expects answers from them. Any other file gets a receipt.
ASSETS = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|ico|webp|bmp|mp[34]|mov|wav|woff2?|ttf|otf|css|js|map|pyc|db|ini)$")
UNCHECKED = "It is stored, but the check for conflicts failed. Vouch will try that again."
UNEMBEDDED = "It is stored, but embedding failed, so part of it may be found only by keyword. Vouch will try again."


class Receipt(BaseModel):
    source: str
    status: Literal["added", "updated", "unchanged", "failed"]
    passages: int = 0
    reason: str | None = None
    warnings: list[str] = []
    masked: dict[str, int] = {}
    title: str | None = None
    audience: str | None = None
    document: UUID | None = None
    changed: UUID | None = None
    """The document, if it was added or updated."""
    conflicts: list[FoundConflict] = []
    """Those that this version brought. They are saved, and wait for a choice."""
    check_failure: str | None = None
    """Why the stored document has not been checked for conflicts. It is for the terminal, as it may name a path."""
    skipped: bool = False
    """It is a picture from a folder and shows no text, so nothing was stored."""
    next_scan: int | None = None
    """As in `Content`."""


@dataclass(frozen=True)
class Input:
    """A document that has not been fetched yet."""

    source: str
    load: Callable[[], Awaitable[RawDocument]]
    unchanged: bool = False
    """Its source says that it is the file that was stored last."""
    optional: bool = False
    """Nobody named it, and it is no failure if it shows no text."""
    folder: str | None = None
    """The folder that was named, if this file was found in one."""
    placement: Placement | None = None
    """Takes the place of its batch's."""
    read_elsewhere: FetchContent | None = None


@dataclass(frozen=True)
class Checked:
    conflicts: list[FoundConflict] = field(default_factory=list)
    failure: str | None = None


Checker = Callable[[Batch, Sequence[UUID]], Awaitable[dict[UUID, Checked]]]
"""Runs the checks that these documents wait for. With none, they are left to the workers."""

Watch = Callable[[Input], AbstractContextManager[OnEmbedded | None]]
"""Entered for as long as one input takes. What it gives is told how many of the passages are embedded."""


def unwatched(_: Input) -> AbstractContextManager[None]:
    return nullcontext()


@dataclass(frozen=True)
class Ingester:
    settings: IngestionSettings
    db: Database
    transcriber: Transcriber | None = None
    checker: Checker | None = None
    backlog: Backlog | None = None
    """Without one, every document is embedded before it is stored."""
    workers: Workers | None = None
    """Without them, every document is read in this process."""

    @property
    def scans_for_claude(self) -> int:
        """How many scanned pages of one document Claude may read."""
        is_on = self.transcriber and self.settings.files.read_pictures and self.settings.claude.is_configured
        return self.settings.files.max_pictures if is_on else 0

    def file(self, path: Path) -> Input:
        async def load() -> RawDocument:
            raw = await asyncio.to_thread(files.load, path, self.settings.files.max_file_bytes)
            return await with_stored_address(self.db, raw)

        return Input(clean(str(path)), load)

    def link(self, address: str, *, from_chat: bool) -> Input:
        from ingestion.sources import url  # Imported late, so that other commands do not wait for aiohttp.

        limits = self.settings.files
        fetch = partial(
            url.fetch,
            address,
            max_bytes=limits.max_file_bytes,
            timeout=limits.fetch_timeout,
            allowed_private_hosts=limits.allowed_private_hosts if from_chat else None,
        )
        return Input(clean(without_credentials(address)), fetch)

    def from_terminal(self, targets: Iterable[str], stored: Container[str] = ()) -> list[Input]:
        """The inputs behind paths, folders and URLs. A folder gives pictures if Claude reads them, or if `stored`."""
        inputs = []
        for target in targets:
            if not target:  # An unset shell variable, which as a path would mean the whole working folder.
                inputs.append(Input("", _no_path))
            elif _URL.match(target):
                inputs.append(self.link(target, from_chat=False))
            else:
                inputs += self._under(files.absolute(target), stored)
        return list({one.source: one for one in inputs}.values())

    def _under(self, path: Path, stored: Container[str]) -> list[Input]:
        if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for some paths.
            return [self.file(path)]
        found = []
        for file in files.walk(path):
            one = replace(self.file(file), folder=clean(str(path)))
            if file.suffix.lower() in PICTURE.suffixes and (self.scans_for_claude or one.source in stored):
                found.append(replace(one, optional=True))
            elif not ASSETS.search(file.name):
                found.append(one)
        return found or [Input(clean(str(path)), _no_documents, folder=clean(str(path)))]

    async def open_index(self) -> VectorIndex:
        """Loads the embedder, and refuses one that did not make the index."""
        return await serving_index(self.db, self.settings.search.embedding_model)

    async def ingest_batch(
        self,
        inputs: Sequence[Input],
        placement: Placement,
        viewer: Viewer,
        *,
        resumable: bool = False,
        watch: Watch = unwatched,
        part_of: Batch | None = None,
        deferral: Deferral | None = None,
        wait: bool = True,
        on_embedded: OnEmbedded | None = None,
    ) -> list[Receipt]:
        """Store the inputs, embed them, and check them for conflicts with what the viewer may read.

        Receipts are in order. Unless it is to `wait`, it returns once they are stored, and leaves the rest to workers.

        A `resumable` caller, such as a job, runs again after an outage: its inputs are taken one by one, and an outage
        is raised. For any other, a few are taken at a time, and an outage is reported in the receipts.
        Inputs that are `part_of` a larger batch are not checked yet: its owner calls `check` at the end, and before
        that `embed` if it has given a `deferral`.
        """
        batch = part_of or Batch(viewer)
        if not part_of:
            deferral = self.deferral(wait=wait)

        async def ingest_watched(one: Input) -> Receipt:
            with watch(one) as show:
                return await self._store(one, one.placement or placement, show, batch, deferral)

        if resumable:
            receipts = [await ingest_watched(one) for one in inputs]
        elif len(inputs) > BATCH_FILES:
            receipts = await self._reading_ahead(inputs, placement, ingest_watched)
        else:
            receipts = await self._until_outage(inputs, ingest_watched)
        if part_of or not wait:
            return receipts
        documents = [receipt.document for receipt in receipts if receipt.document]
        try:
            if not await self.embed(documents, on_embedded):
                for receipt in receipts:
                    if receipt.changed:
                        receipt.warnings.append(UNEMBEDDED)
            results = await self.check(batch, documents)
        except (VouchError, psycopg.OperationalError) as error:
            if resumable:
                raise
            lost = Checked(failure=outages.explain(error, self.settings.database))
            results = {receipt.changed: lost for receipt in receipts if receipt.changed}
        for receipt in receipts:
            if receipt.document and (checked := results.get(receipt.document)):
                receipt.conflicts, receipt.check_failure = checked.conflicts, checked.failure
                if checked.failure:
                    receipt.warnings.append(UNCHECKED)
        return receipts

    def deferral(self, *, wait: bool = True) -> Deferral | None:
        return Deferral(self.backlog, AT_ONCE if wait else 0) if self.backlog else None

    async def embed(self, documents: Sequence[UUID], on_embedded: OnEmbedded | None = None) -> bool:
        """Wait for the vectors that these documents lack, and help with them. False if the model failed on some."""
        if self.backlog and documents:
            try:
                await self.backlog.wait_for(await self.open_index(), documents, on_embedded)
            except RunFailed as error:
                log.warning("%s", error)
                return False
        return True

    async def check(self, batch: Batch, documents: Sequence[UUID]) -> dict[UUID, Checked]:
        return await self.checker(batch, documents) if self.checker and documents else {}

    def read_ahead(self) -> ReadAhead:
        return ReadAhead(self.db, self.settings, self.workers if self.settings.files.hand_over_files else None)

    async def loaded_early(self, one: Input, placement: Placement, ahead: ReadAhead) -> Input:
        """The input with its bytes at hand, and offered to the other workers unless it is stored already."""
        try:
            raw = await one.load()
        except Exception as error:
            return replace(one, load=partial(_fail, error))
        loaded = replace(one, load=partial(_give, raw))
        ahead.hold(raw)
        file_hash = await asyncio.to_thread(input_hash, raw, placement, self.settings.files, self.settings.privacy.mask)
        if await known_document(self.db, raw, placement, file_hash):
            return loaded
        return replace(loaded, read_elsewhere=await ahead.offer(replace(raw, scans_for_claude=self.scans_for_claude)))

    async def _reading_ahead(
        self, inputs: Sequence[Input], placement: Placement, ingest: Callable[[Input], Awaitable[Receipt]]
    ) -> list[Receipt]:
        async def each() -> AsyncIterator[Input]:
            for one in inputs:
                yield one

        ahead, in_order = self.read_ahead(), asyncio.Lock()
        prepared = ahead.over(each(), lambda one: self.loaded_early(one, one.placement or placement, ahead))

        async def ingest_prepared(one: Input) -> Receipt:
            async with in_order:
                one = await anext(prepared, one)
            return await ingest(one)

        async with aclosing(ahead), aclosing(prepared):
            return await self._until_outage(inputs, ingest_prepared)

    async def _until_outage(
        self, inputs: Sequence[Input], ingest: Callable[[Input], Awaitable[Receipt]]
    ) -> list[Receipt]:
        """Once the database is lost or full, the remaining inputs fail with that cause, untried."""
        outage: str | None = None

        async def attempt(one: Input) -> Receipt:
            nonlocal outage
            if outage:
                return Receipt(source=one.source, status="failed", reason=outage)
            try:
                receipt = await ingest(one)
            except (VouchError, psycopg.OperationalError) as error:  # A document's own faults are in its receipt.
                outage = outage or outages.explain(error, self.settings.database)
                return Receipt(source=one.source, status="failed", reason=outage)
            if receipt.reason == outages.DATABASE_FULL:
                outage = receipt.reason
            return receipt

        return await for_each(inputs, attempt)

    async def _store(
        self,
        one: Input,
        placement: Placement,
        on_embedded: OnEmbedded | None = None,
        batch: Batch | None = None,
        deferral: Deferral | None = None,
    ) -> Receipt:
        """Fetch, read, redact, split and index one input. Private, so that nothing skips the check for conflicts."""
        usage = Usage()
        receipt = await self._attempt(one, placement, on_embedded, usage, batch, deferral)
        if usage.input_tokens:
            if receipt.skipped:
                receipt.warnings.append("It shows no text, so nothing was stored.")
            receipt.warnings.append(
                f"Reading pictures took {usage.input_tokens:,} input and {usage.output_tokens:,} output tokens."
            )
        return receipt

    async def _attempt(
        self,
        one: Input,
        placement: Placement,
        on_embedded: OnEmbedded | None,
        usage: Usage,
        batch: Batch | None,
        deferral: Deferral | None,
    ) -> Receipt:
        index = await self.open_index()
        mask = self.settings.privacy.mask
        try:
            raw = await one.load()
            file_hash = await asyncio.to_thread(input_hash, raw, placement, self.settings.files, mask)
            if known := await known_document(self.db, raw, placement, file_hash):
                return Receipt(source=raw.source, status="unchanged", **known)
            is_web_page = raw.source == raw.url and "html" in (raw.media_type or "")
            file = File(file_hash, one.unchanged, raw.touched, is_web_page)
            graph = self.settings.search.graph
            async with self._reading(raw, placement, usage, one.read_elsewhere) as content:
                stored = await store(
                    self.db,
                    index,
                    raw.source,
                    raw.url,
                    content,
                    placement,
                    on_embedded,
                    graph=graph,
                    file=file,
                    batch=batch,
                    deferral=deferral,
                )
            await record_modified(self.db, stored.version, content.metadata, raw.modified)
        except IndexMoved:
            return await self._attempt(one, placement, on_embedded, usage, batch, deferral)
        except VouchError as error:
            if one.optional and isinstance(error, NoText):
                return Receipt(source=one.source, status="unchanged", skipped=True)
            return Receipt(source=one.source, status="failed", reason=clean(str(error)))
        except psycopg.errors.DiskFull:  # It lasts until somebody acts, so waiting in silence would not help.
            return Receipt(source=one.source, status="failed", reason=outages.DATABASE_FULL)
        except (psycopg.OperationalError, RetryLater):
            raise  # Not this document's fault, and the next would fail too.
        except Exception as error:
            log.exception("A document could not be ingested")
            reason = f"Vouch failed on this document ({type(error).__name__}). Save it again and retry."
            return Receipt(source=one.source, status="failed", reason=reason)
        masked = masked_in(content)
        warnings = list(content.warnings)
        if masked:
            warnings.append(describe_masked(masked))
        if stored.warning:
            warnings.append(stored.warning)
        return Receipt(
            source=raw.source,
            status=stored.outcome,
            passages=stored.passages,
            warnings=warnings,
            masked=masked,
            title=shorten(content.title, NAME_CHARACTERS),
            audience=stored.audience,
            document=stored.document,
            changed=None if stored.outcome == "unchanged" else stored.document,
            next_scan=content.next_scan,
        )

    @asynccontextmanager
    async def _reading(
        self, raw: RawDocument, placement: Placement, usage: Usage, read_elsewhere: FetchContent | None
    ) -> AsyncIterator[Content]:
        """The content. What Claude read for it is saved on leaving, since only then is there a document to own it."""
        options = (self.settings.files, self.settings.privacy.mask)
        transcript = await transcripts.load_transcript(self.db, placement.origin, raw)
        raw = replace(raw, transcript=transcript, scans_for_claude=self.scans_for_claude)
        content = await read_elsewhere() if read_elsewhere else None
        try:
            if not content or transcript != Transcript():  # A worker is not given what Claude has read before.
                content = await parse(raw, *options)
        except Scanned as scanned:
            pictures = scanned.pictures
        else:
            yield content
            return
        assert self.transcriber
        replies = await self.transcriber.transcribe(pictures, usage, for_admin=placement.owner is None)
        raw = replace(raw, transcript=await transcripts.with_replies(raw, replies, *options))
        try:
            if replies.failed and await transcripts.is_stored(self.db, placement.origin, raw):
                pages = name_places(sorted(replies.failed))
                why = next(iter(replies.failed.values()))
                raise VouchError(f"{pages} of {raw.name} could not be read, so the stored version stays. {why}")
            yield await parse(raw, *options)
        finally:
            if replies.markdown or replies.unreadable:
                await transcripts.save_transcript(self.db, placement.origin, raw)


async def _give(raw: RawDocument) -> RawDocument:
    return raw


async def _fail(error: Exception) -> RawDocument:
    raise error


async def _no_path() -> RawDocument:
    raise VouchError("The path is empty. Name a file, a folder or a URL.")


async def _no_documents() -> RawDocument:
    raise VouchError(
        f"This folder holds no documents. Vouch reads {', '.join(sorted(SUFFIXES - set(PICTURE.suffixes)))}."
    )
