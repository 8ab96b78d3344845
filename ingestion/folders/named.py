"""Ingests the files, folders and links that someone names at the terminal, each with the audience that is due."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from ingestion.content import RawDocument
from ingestion.embedding.backlog import OnEmbedded
from ingestion.folders.audiences import Rules, is_under, narrowest, narrowness
from ingestion.folders.holders import documents_named
from ingestion.folders.labels import Row, due_audience, give_folder_audience
from ingestion.folders.moves import Move, absent_documents, follow_moves
from ingestion.index import TERMINAL, Placement
from ingestion.pipeline import Ingester, Input, Receipt, Watch
from ingestion.sync.absences import restore
from rag_engine.audience import COMPANY, Viewer, format_audience
from rag_engine.errors import VouchError
from rag_engine.knowledge.documents import file_name

_NOTE = """
UPDATE documents SET ingested = source_id IS NOT NULL,
    own_audience = CASE WHEN source = ANY (%(named)s::text[]) THEN %(audience)s ELSE own_audience END,
    kept_audience = CASE WHEN source = ANY (%(named)s::text[]) THEN NULL ELSE kept_audience END
WHERE id = ANY (%(ids)s::uuid[]) AND (source_id IS NOT NULL OR source = ANY (%(named)s::text[]))
"""


async def ingest_named(
    ingester: Ingester,
    inputs: list[Input],
    placement: Placement,
    watch: Watch,
    *,
    wait: bool = True,
    on_embedded: OnEmbedded | None = None,
) -> list[Receipt]:
    db = ingester.db
    before = await documents_named(db, [one.source for one in inputs])
    new = [one for one in inputs if one.source not in before and one.source.startswith("/")]
    folders = sorted({one.folder or _parent(one.source) for one in new})

    def may_be(document: Row) -> bool:
        """The same text for other readers is another document."""
        return placement.audience in (None, document["audience"])

    def may_be_edited(document: Row) -> bool:
        """A document that was added by name outlives its file, so it is replaced only to keep a file restricted."""
        is_near = any(one.folder or file_name(one.source) == file_name(document["source"]) for one in new)
        return is_near and not placement.audience and document["audience"] != COMPANY

    found = await follow_moves(ingester, new, folders, TERMINAL, may_be=may_be, may_be_edited=may_be_edited)
    moves = {move.name: move for move in found}
    async with db.transaction(long=True) as connection:
        for folder in sorted({one.folder for one in inputs if one.folder and placement.audience}):
            await give_folder_audience(connection, folder, placement.audience or COMPANY)
        rules = await Rules.load(connection)
    stored = await documents_named(db, [one.source for one in inputs])
    placer = _Placer(rules, placement, stored, await absent_documents(db, new, folders))
    placed = await asyncio.to_thread(lambda: [placer.place(one, moves.get(one.source)) for one in inputs])
    receipts = await ingester.ingest_batch(
        placed, placement, Viewer.everything(), watch=watch, wait=wait, on_embedded=on_embedded
    )
    done = [(one, receipt) for one, receipt in zip(inputs, receipts, strict=True) if receipt.audience]
    if done:
        await _note(ingester, done, placement)
    for one, receipt in done:
        earlier = before.get(one.source)
        if receipt.status == "unchanged" and (one.source in moves or (earlier and earlier["missing_since"])):
            receipt.status = "updated"
        if receipt.status == "unchanged" and earlier and earlier["audience"] != receipt.audience:
            receipt.status = "updated"
        if move := moves.get(one.source):
            receipt.warnings.append(f"It is the document that was at {move.document['source']}.")
        if placement.audience and receipt.audience != placement.audience:
            receipt.warnings.append(placer.why_narrower(one, receipt.audience or COMPANY))
    return receipts


async def _note(ingester: Ingester, done: list[tuple[Input, Receipt]], placement: Placement) -> None:
    """Remember which files have an audience of their own, and which should outlast the source that holds them."""
    documents = await documents_named(ingester.db, [receipt.source for _, receipt in done])
    named = [receipt.source for one, receipt in done if placement.audience and not one.folder]
    given = {"ids": [row["id"] for row in documents.values()], "named": named, "audience": placement.audience}
    async with ingester.db.transaction(long=True) as connection:
        await connection.execute(_NOTE, given)
        for document in documents.values():
            if document["missing_since"]:
                await restore(connection, document["id"])


class _Placer:
    def __init__(self, rules: Rules, placement: Placement, stored: Mapping[str, Row], absent: list[Row]) -> None:
        self._rules, self._placement, self._stored = rules, placement, stored
        self._absent = [document for document in absent if document["audience"] != COMPANY]
        self._neighbours = _by_folder([row for row in stored.values() if row["origin"] == TERMINAL])

    def place(self, one: Input, move: Move | None) -> Input:
        document = self._stored.get(one.source)
        placement = self._placement
        if document:
            placement = replace(placement, origin=document["origin"])
        elif one.folder and not placement.audience and (source := self._rules.excluding(one.source)):
            cure = "To add it all the same, name the file itself or give --audience."
            return _refused(one, VouchError(f"The source {source} excludes it. {cure}"))
        if placement.audience and not one.folder:
            audience = self._rules.audience(one.source, placement.audience)
            of_source = document["source_audience"] if document else None
            placement = replace(placement, audience=narrowest(audience, of_source))
        elif document:
            placement = replace(placement, audience=due_audience(self._rules, document))
        elif placement.audience:
            placement = replace(placement, audience=self._rules.audience(one.source))
        else:
            try:
                placement = replace(placement, default_audience=self._inherited(one))
            except VouchError as error:
                return _refused(one, error)
        return replace(one, placement=placement, unchanged=bool(move and move.is_exact))

    def why_narrower(self, one: Input, audience: str) -> str:
        own = self._stored.get(one.source, {}).get("own_audience") if one.folder else self._placement.audience
        rule = self._rules.deciding(one.source, own)
        cure = "To change that, give its source another audience."
        if rule and rule.audience == audience:
            command = "ingest" if rule.kind == "flag" else "sources add"
            cure = f"To change that, run `vouch {command} {rule.path} --audience ...`."
        return f"It stays readable by {format_audience(audience)} alone, because the narrower audience wins. {cure}"

    def _inherited(self, one: Input) -> str:
        """The audience of a new file, when no flag gives one."""
        rule = self._rules.deciding(one.source)
        audience = rule.audience if rule else COMPANY
        if not rule or rule.kind != "flag":
            audience = narrowest(audience, self._of_neighbours(one))
        for gone in self._absent if one.folder else []:
            is_namesake = file_name(gone["source"]) == file_name(one.source) and is_under(
                gone["source"], one.folder or ""
            )
            is_near = is_namesake or _parent(gone["source"]) == _parent(one.source)
            if is_near and narrowness(gone["audience"]) > narrowness(audience):
                raise VouchError(
                    f"It may be {gone['source']} under a new name or in a new place, which only "
                    f"{format_audience(gone['audience'])} may read. "
                    "Add this file by itself with --audience, or remove that document first."
                )
        return audience

    def _of_neighbours(self, one: Input) -> str | None:
        """For files that were added by a wildcard, and for release 1, which did not record a folder's audience."""
        folder = _parent(one.source)
        while folder not in self._neighbours and one.folder and folder != one.folder and is_under(folder, one.folder):
            folder = _parent(folder)
        neighbours = self._neighbours.get(folder, [])
        if not neighbours and one.folder:  # All that is known lies in folders beside its own.
            neighbours = [row for name, rows in self._neighbours.items() if is_under(name, folder) for row in rows]
        audiences = {row["audience"] for row in neighbours}
        unexplained = any(self._is_unexplained(row) for row in neighbours)
        if len(audiences) == 1 and (unexplained or (len(neighbours) > 1 and folder in self._neighbours)):
            return str(audiences.pop())
        if len(audiences) > 1 and unexplained and (folder in self._neighbours or COMPANY not in audiences):
            listed = ", ".join(sorted(map(format_audience, audiences)))
            raise VouchError(
                f"The documents in {folder} have several audiences ({listed}), so a new file's is not clear. "
                "Add this file by itself with --audience."
            )
        return None

    def _is_unexplained(self, document: Row) -> bool:
        return not document["own_audience"] and document["audience"] != self._rules.audience(document["source"])


def _parent(path: str) -> str:
    return str(PurePosixPath(path).parent)


def _by_folder(documents: list[Row]) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for document in documents:
        if document["source"].startswith("/"):
            found[_parent(document["source"])].append(document)
    return dict(found)


def _refused(one: Input, error: VouchError) -> Input:
    async def load() -> RawDocument:
        raise error

    return replace(one, load=load)
