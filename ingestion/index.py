"""Stores a document's content as a new version, in one transaction, with its new vectors or a request for them."""

import asyncio
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any, Literal
from uuid import UUID

from psycopg.types.json import Jsonb

from ingestion.content import Content
from ingestion.effective import Slot, place_version, stated_date
from ingestion.embedding.backlog import Deferral, OnEmbedded
from ingestion.embedding.parts import add_parts, write_vectors
from ingestion.redact import describe_masked, masked_in
from ingestion.reread import File, reader, same_version
from ingestion.split import NAME_CHARACTERS, Chunk, split
from rag_engine.audience import COMPANY
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts.checks import Batch, request_check
from rag_engine.knowledge.conflicts.follow import follow_statements
from rag_engine.knowledge.documents import record_change
from rag_engine.knowledge.graph.mentions import add_version
from rag_engine.knowledge.rereading import replace_passages, set_aside
from rag_engine.knowledge.term_index import write_terms
from rag_engine.knowledge.threads import is_thread
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.language.terms import terms
from rag_engine.language.text import clean_all, digest, shorten
from rag_engine.models.runtime import Vector
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one

Outcome = Literal["added", "updated", "unchanged"]
TERMINAL = "terminal"
"""The origin of what is added by name, from the command line or from Python."""
_BATCH = 32
_UNKNOWN_FILE = File()


class IndexMoved(Exception):
    """A reindex finished while the document was being embedded."""


@dataclass(frozen=True)
class Placement:
    """Where a document belongs."""

    origin: str = TERMINAL
    owner: str | None = None
    audience: str | None = None
    """Changes the audience of a document that exists. Unset, it keeps the one it has."""
    default_audience: str = COMPANY
    tags: Mapping[str, str] = field(default_factory=dict)
    effective: date | None = None
    """The day from which it is in force, whatever its front matter says."""
    access_list: UUID | None = None
    """Of a new document."""


@dataclass(frozen=True)
class Stored:
    outcome: Outcome
    passages: int
    audience: str
    document: UUID
    version: int
    warning: str | None = None


_LATEST = """
SELECT d.id, d.audience, d.tags, d.url, ARRAY(SELECT hash FROM versions WHERE document_id = d.id ORDER BY id) AS hashes
FROM documents d WHERE d.origin = %s AND md5(d.source) = md5(%s)
"""

_NEW_VERSION = """
INSERT INTO versions (document_id, hash, title, passage_count, term_count, effective_at, ended_at, stated_date, awaited)
VALUES (
    %(document)s, %(hash)s, %(title)s, %(passages)s, %(terms)s, %(effective_at)s, %(ended_at)s, %(day)s, %(awaited)s
) RETURNING id
"""

_REWRITE_VERSION = """
UPDATE versions SET hash = %(hash)s, title = %(title)s, passage_count = %(passages)s, term_count = %(terms)s
WHERE id = %(id)s
"""


async def store(
    db: Database,
    index: VectorIndex,
    source: str,
    url: str | None,
    content: Content,
    placement: Placement,
    on_embedded: OnEmbedded | None = None,
    *,
    graph: bool = True,
    file: File = _UNKNOWN_FILE,
    batch: Batch | None = None,
    deferral: Deferral | None = None,
) -> Stored:
    """With a `batch`, what has changed waits for its check for conflicts. With a `deferral`, the vectors may follow."""
    fingerprint = digest(json.dumps([content.title, [asdict(s) for s in content.sections], content.metadata]))
    day = placement.effective or stated_date(content)
    chunks: list[Chunk] = []
    vectors: dict[bytes, Vector] = {}
    # Embedding is slow, so it happens outside the transaction. If the document changes meanwhile, go round again.
    while True:
        latest = await db.one(_LATEST, [placement.origin, source])
        known_id = None
        same = None
        deferred: dict[int, Chunk] = {}
        if latest:
            known_id = latest["id"]
            same = await same_version(db, known_id, day, content, fingerprint, file, moved=url != latest["url"])
        if not same or same.needs_rewrite:
            if not chunks:
                chunks = await asyncio.to_thread(split, content, index.embedder.load)
            if not chunks:
                raise VouchError(f"{content.title} is empty. Add a document that has text in it.")
            new = await _without_vector(db, index, known_id, chunks, vectors)
            # A better reading replaces passages that have vectors, so it waits for its own.
            if deferral and not same and deferral.defers(len(new)):
                deferred = new
            else:
                await _embed(index, [chunk.embedded for chunk in new.values()], vectors, on_embedded)
        async with db.transaction(long=True) as connection:
            await connection.execute(
                "SELECT pg_advisory_xact_lock(hashtext(%s), hashtext(%s))", [placement.origin, source]
            )
            serving = await fetch_one(connection, "SELECT id FROM embedders WHERE serving FOR KEY SHARE")
            if not serving or serving["id"] != index.id:
                raise IndexMoved
            # This lock holds off a removal, but not the saving of answers that cite the document.
            if await fetch_one(connection, _LATEST + " FOR NO KEY UPDATE OF d", [placement.origin, source]) != latest:
                continue
            document, audience, relabelled = await _place(connection, latest, source, url, placement)
            if same:
                version = same.id
                if same.needs_rewrite:
                    await _rewrite_version(connection, document, version, fingerprint, content, chunks)
            else:
                version, slot = await _write_version(connection, document, day, fingerprint, content, chunks)
            if not same or same.needs_rewrite:
                await write_vectors(connection, index, document, vectors)
                await add_version(connection, version, content.links, names=graph)
            await _note_reading(connection, version, content, file)
            if batch and (relabelled or not same) and not is_thread(source):
                await request_check(connection, batch, version, same.passages if same else len(vectors) + len(deferred))
            if same:
                passages = len(chunks) if same.needs_rewrite else same.passages
                if relabelled:
                    await record_change(connection, document, "relabelled", version, version)
                return Stored("updated" if relabelled else "unchanged", passages, audience, document, version)
            outcome: Literal["added", "updated"] = "updated" if latest else "added"
            await record_change(connection, document, outcome, slot.displaced, version)
            if deferral and deferred:
                await add_parts(connection, index, version, deferred)
                await deferral.backlog.call_workers(connection)
            return Stored(outcome, len(chunks), audience, document, version, slot.warning)


async def _without_vector(
    db: Database, index: VectorIndex, document: UUID | None, chunks: list[Chunk], vectors: dict[bytes, Vector]
) -> dict[int, Chunk]:
    """By position, and each text once."""
    rows = await db.all("SELECT hash FROM vectors WHERE document_id = %s AND embedder_id = %s", [document, index.id])
    known = {row["hash"] for row in rows} | set(vectors)
    new = {}
    for position, chunk in enumerate(chunks):
        if (key := digest(chunk.embedded)) not in known:
            known.add(key)
            new[position] = chunk
    return new


async def _embed(
    index: VectorIndex, texts: list[str], vectors: dict[bytes, Vector], on_embedded: OnEmbedded | None
) -> None:
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        for text, vector in zip(batch, await index.embedder.embed_passages(batch), strict=True):
            vectors[digest(text)] = vector
        if on_embedded:
            on_embedded(start + len(batch), len(texts))


async def _place(
    connection: Connection, latest: dict[str, Any] | None, source: str, url: str | None, placement: Placement
) -> tuple[UUID, str, bool]:
    """The document's id and audience, and whether its audience or tags changed."""
    if not latest:
        audience = placement.audience or placement.default_audience
        tags = Jsonb(dict(placement.tags))
        [row] = await fetch_all(
            connection,
            "INSERT INTO documents (origin, source, url, owner, audience, tags, access_list) "
            "VALUES (%s, %s, %s, %s, %s, %s, %s) RETURNING id",
            [placement.origin, source, url, placement.owner, audience, tags, placement.access_list],
        )
        return row["id"], audience, False
    audience = placement.audience or latest["audience"]
    merged = {**latest["tags"], **placement.tags}
    relabelled = (audience, merged) != (latest["audience"], latest["tags"])
    await connection.execute(
        "UPDATE documents SET audience = %(audience)s, tags = %(tags)s, url = %(url)s "
        "WHERE id = %(id)s AND (audience, tags, url) IS DISTINCT FROM (%(audience)s, %(tags)s, %(url)s)",
        {"audience": audience, "tags": Jsonb(merged), "url": url, "id": latest["id"]},
    )
    return latest["id"], audience, relabelled


async def _write_version(
    connection: Connection, document: UUID, day: date | None, fingerprint: bytes, content: Content, chunks: list[Chunk]
) -> tuple[int, Slot]:
    counts = await asyncio.to_thread(_term_counts, chunks)
    slot = await place_version(connection, document, day, content)
    parameters = _summary(fingerprint, content, counts) | {"document": document}
    [row] = await fetch_all(connection, _NEW_VERSION, parameters | asdict(slot))
    version: int = row["id"]
    await connection.execute("INSERT INTO contents VALUES (%s, %s, %s)", [version, *_as_json(content)])
    await _write_passages(connection, version, chunks, counts)
    await follow_statements(connection, document, version)
    return version, slot


async def _rewrite_version(
    connection: Connection, document: UUID, version: int, fingerprint: bytes, content: Content, chunks: list[Chunk]
) -> None:
    counts = await asyncio.to_thread(_term_counts, chunks)
    await connection.execute(_REWRITE_VERSION, _summary(fingerprint, content, counts) | {"id": version})
    await connection.execute(
        "UPDATE contents SET sections = %s, metadata = %s WHERE version_id = %s", [*_as_json(content), version]
    )
    await connection.execute("DELETE FROM unembedded WHERE version_id = %s", [version])
    await set_aside(connection, version)
    await _write_passages(connection, version, chunks, counts)
    await replace_passages(connection, document, version)


def _term_counts(chunks: list[Chunk]) -> list[Counter[str]]:
    return [Counter(terms(chunk.embedded)) for chunk in chunks]


def _summary(fingerprint: bytes, content: Content, counts: list[Counter[str]]) -> dict[str, Any]:
    title = shorten(content.title, NAME_CHARACTERS)
    return {"hash": fingerprint, "title": title, "passages": len(counts), "terms": sum(c.total() for c in counts)}


def _as_json(content: Content) -> tuple[Jsonb, Jsonb]:
    return Jsonb([asdict(section) for section in content.sections]), Jsonb(content.metadata)


async def _write_passages(
    connection: Connection, version: int, chunks: list[Chunk], counts: list[Counter[str]]
) -> None:
    cursor = connection.cursor()
    async with cursor.copy("COPY passages (version_id, position, headings, page, text, hash) FROM STDIN") as copy:
        for position, chunk in enumerate(chunks):
            await copy.write_row(
                [version, position, list(chunk.headings), chunk.page, chunk.text, digest(chunk.embedded)]
            )
    rows = await fetch_all(
        connection, "SELECT id FROM passages WHERE version_id = %s AND position >= 0 ORDER BY position", [version]
    )
    await write_terms(connection, version, zip((row["id"] for row in rows), counts, strict=True))


async def _note_reading(connection: Connection, version: int, content: Content, file: File) -> None:
    masked = await asyncio.to_thread(masked_in, content)
    file_hash = None if masked else file.hash  # From a file's hash, a short masked number could be guessed.
    warnings = list(content.warnings)
    if masked:
        warnings.append(describe_masked(masked))
    await connection.execute(
        "UPDATE contents SET reading = %s, reader = %s, warned = %s, warnings = %s WHERE version_id = %s",
        [file_hash, reader(), bool(content.warnings), clean_all(warnings), version],
    )
