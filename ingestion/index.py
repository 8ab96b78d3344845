"""Stores a document's content as a new version, in one transaction, embedding only the passages that are new."""

import asyncio
import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any, Literal
from uuid import UUID

from pgvector import HalfVector
from psycopg.types.json import Jsonb

from ingestion.content import Content
from ingestion.effective import SAME_VERSION, Slot, day_parameters, make_room, stated_date
from ingestion.split import NAME_CHARACTERS, Chunk, split
from rag_engine.audience import COMPANY
from rag_engine.errors import VouchError
from rag_engine.knowledge.documents import record_change
from rag_engine.knowledge.graph.mentions import add_version
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.language.terms import terms
from rag_engine.language.text import digest, shorten
from rag_engine.models.runtime import Vector
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one

Outcome = Literal["added", "updated", "unchanged"]
OnEmbedded = Callable[[int, int], None]
"""Told how many of how many passages are embedded."""
_BATCH = 32


class IndexMoved(Exception):
    """A reindex finished while the document was being embedded."""


@dataclass(frozen=True)
class Placement:
    """Where a document belongs."""

    origin: str = "terminal"
    owner: str | None = None
    audience: str | None = None
    """Changes the audience of a document that exists. Unset, it keeps the one it has."""
    default_audience: str = COMPANY
    tags: Mapping[str, str] = field(default_factory=dict)
    effective: date | None = None
    """The day from which it is in force, whatever its front matter says."""


@dataclass(frozen=True)
class Stored:
    outcome: Outcome
    passages: int
    audience: str
    document: UUID
    version: int
    warning: str | None = None


_LATEST = """
SELECT d.id, d.audience, d.tags, (SELECT max(id) FROM versions WHERE document_id = d.id) AS version_id
FROM documents d WHERE d.origin = %s AND md5(d.source) = md5(%s)
"""

_NEW_VERSION = """
INSERT INTO versions (document_id, hash, title, passage_count, term_count, effective_at, ended_at, stated_date, awaited)
VALUES (
    %(document)s, %(hash)s, %(title)s, %(passages)s, %(terms)s, %(effective_at)s, %(ended_at)s, %(day)s, %(awaited)s
) RETURNING id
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
) -> Stored:
    fingerprint = digest(json.dumps([content.title, [asdict(s) for s in content.sections], content.metadata]))
    day = placement.effective or stated_date(content)
    chunks: list[Chunk] = []
    vectors: dict[bytes, Vector] = {}
    # Embedding is slow, so it happens outside the transaction. If the document changes meanwhile, go round again.
    while True:
        latest = await db.one(_LATEST, [placement.origin, source])
        known_id = None
        same = None
        if latest:
            known_id = latest["id"]
            same = await db.one(SAME_VERSION, day_parameters(known_id, day) | {"hash": fingerprint})
        if not same:
            if not chunks:
                chunks = await asyncio.to_thread(split, content, index.embedder.load)
            if not chunks:
                raise VouchError(f"{content.title} is empty. Add a document that has text in it.")
            await _embed_new(db, index, known_id, chunks, vectors, on_embedded)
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
            if same and relabelled:
                await record_change(connection, document, "relabelled", same["id"], same["id"])
                return Stored("updated", same["passage_count"], audience, document, same["id"])
            if same:
                return Stored("unchanged", same["passage_count"], audience, document, same["id"])
            version, slot = await _write_version(connection, document, day, fingerprint, content, chunks)
            await write_vectors(connection, index, document, vectors)
            await add_version(connection, version, content.links, names=graph)
            outcome: Literal["added", "updated"] = "updated" if latest else "added"
            await record_change(connection, document, outcome, slot.displaced, version)
            return Stored(outcome, len(chunks), audience, document, version, slot.warning)


async def _embed_new(
    db: Database,
    index: VectorIndex,
    document: UUID | None,
    chunks: list[Chunk],
    vectors: dict[bytes, Vector],
    on_embedded: OnEmbedded | None,
) -> None:
    rows = await db.all("SELECT hash FROM vectors WHERE document_id = %s AND embedder_id = %s", [document, index.id])
    known = {row["hash"] for row in rows} | set(vectors)
    texts = list(dict.fromkeys(chunk.embedded for chunk in chunks if digest(chunk.embedded) not in known))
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
        [row] = await fetch_all(
            connection,
            "INSERT INTO documents (origin, source, url, owner, audience, tags) VALUES (%s, %s, %s, %s, %s, %s) "
            "RETURNING id",
            [placement.origin, source, url, placement.owner, audience, Jsonb(dict(placement.tags))],
        )
        return row["id"], audience, False
    audience = placement.audience or latest["audience"]
    tags = {**latest["tags"], **placement.tags}
    relabelled = (audience, tags) != (latest["audience"], latest["tags"])
    await connection.execute(
        "UPDATE documents SET audience = %(audience)s, tags = %(tags)s, url = %(url)s "
        "WHERE id = %(id)s AND (audience, tags, url) IS DISTINCT FROM (%(audience)s, %(tags)s, %(url)s)",
        {"audience": audience, "tags": Jsonb(tags), "url": url, "id": latest["id"]},
    )
    return latest["id"], audience, relabelled


async def _write_version(
    connection: Connection, document: UUID, day: date | None, fingerprint: bytes, content: Content, chunks: list[Chunk]
) -> tuple[int, Slot]:
    counts = await asyncio.to_thread(lambda: [Counter(terms(chunk.embedded)) for chunk in chunks])
    sizes = {"passages": len(chunks), "terms": sum(count.total() for count in counts)}
    title = shorten(content.title, NAME_CHARACTERS)
    slot = await make_room(connection, document, day)
    parameters = {"document": document, "hash": fingerprint, "title": title, "day": day}
    [row] = await fetch_all(connection, _NEW_VERSION, parameters | sizes | asdict(slot))
    version: int = row["id"]
    await connection.execute(
        "INSERT INTO contents VALUES (%s, %s, %s)",
        [version, Jsonb([asdict(section) for section in content.sections]), Jsonb(content.metadata)],
    )
    cursor = connection.cursor()
    async with cursor.copy("COPY passages (version_id, position, headings, page, text, hash) FROM STDIN") as copy:
        for position, chunk in enumerate(chunks):
            await copy.write_row(
                [version, position, list(chunk.headings), chunk.page, chunk.text, digest(chunk.embedded)]
            )
    rows = await fetch_all(connection, "SELECT id FROM passages WHERE version_id = %s ORDER BY position", [version])
    async with cursor.copy("COPY postings (passage_id, version_id, length, frequency, term) FROM STDIN") as copy:
        for row, count in zip(rows, counts, strict=True):
            # Terms hold no tabs or backslashes, so they need no escaping.
            prefix = f"{row['id']}\t{version}\t{count.total()}"
            await copy.write("".join(f"{prefix}\t{frequency}\t{term}\n" for term, frequency in count.items()))
            await asyncio.sleep(0)  # A copy that is keeping up never yields to other work.
    return version, slot


async def write_vectors(
    connection: Connection, index: VectorIndex, document: UUID, vectors: dict[bytes, Vector]
) -> None:
    await connection.cursor().executemany(
        "INSERT INTO vectors VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
        ((document, key, index.id, HalfVector(vector)) for key, vector in vectors.items()),
    )
