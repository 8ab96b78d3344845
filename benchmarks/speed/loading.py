"""Takes the handbook's vectors out of Vouch, and loads libraries with no embedding.

Each page goes through Vouch's own storing code once, and SQL then copies its rows for each document of the library.
"""

import pickle
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch
from uuid import UUID

import numpy as np
from pgvector import HalfVector

from benchmarks.speed.corpus import MARK, Copy, Corpus, Page
from bot.app import open_services
from bot.settings import load_settings
from ingestion.index import Placement, store
from ingestion.sandbox import parse
from ingestion.split import split
from rag_engine.knowledge.vector_index import VectorIndex, serving_index
from rag_engine.language.text import digest
from rag_engine.store.database import Connection, Database, fetch_all

_ORIGINALS = "originals"
_FIRST_ID = 1_000_000
# Each table that is copied, and its column that names the original.
_COPIED = {
    "documents": "t.id = c.old_document",
    "versions": "t.id = c.old_version",
    "changes": "t.new_version_id = c.old_version",
} | dict.fromkeys(
    ["contents", "passages", "passage_terms", "entities", "mentions", "aliases", "acronyms"],
    "t.version_id = c.old_version",
)
_NEW_VALUES = {
    "documents.id": "c.document",
    "documents.origin": "'terminal'",
    "documents.source": "c.source",
    "documents.audience": "c.audience",
    "versions.id": "c.version",
    "changes.id": "c.version",
    "changes.handled": "true",
    "passages.id": "t.id + c.shift",
    "document_id": "c.document",
    "version_id": "c.version",
    "new_version_id": "c.version",
} | {column: f"t.{column} + c.shift" for column in ("passage_id", "first_passage", "last_passage")}
_COPIES = """
CREATE TEMPORARY TABLE copies (
    old_document uuid, old_version bigint, document uuid, version bigint, shift bigint, source text, audience text,
    ending text
) ON COMMIT DROP
"""
_STORED = """
SELECT d.source, d.id AS document, v.id AS version, min(p.id) AS first_passage
FROM documents d JOIN versions v ON v.document_id = d.id JOIN passages p ON p.version_id = v.id GROUP BY d.id, v.id
"""
_COLUMNS = """
SELECT attname AS name, format_type(atttypid, NULL) AS type FROM pg_attribute
WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
"""
_DEFERRABLE = """
SELECT format('DROP INDEX %%s', indexrelid::regclass) AS undo, pg_get_indexdef(indexrelid) AS redo
FROM pg_index WHERE indrelid = ANY (%(tables)s::regclass[]) AND NOT indisunique
UNION ALL
SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
    format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname, pg_get_constraintdef(oid))
FROM pg_constraint WHERE conrelid = ANY (%(tables)s::regclass[]) AND contype = 'f'
UNION ALL SELECT 'ALTER TABLE passages DISABLE TRIGGER USER', 'ALTER TABLE passages ENABLE TRIGGER USER'
"""


async def save_corpus(path: Path, folder: Path, questions: list[str]) -> None:
    async with open_services(load_settings()) as services:
        embedder, pages = (await serving_index(services.db, None)).embedder, []
        rows = await services.db.all("SELECT hash, embedding FROM vectors")
        known = {row["hash"]: row["embedding"].to_numpy() for row in rows}
        for one in services.ingester.from_terminal([str(folder)]):
            content = await parse(await one.load(), services.settings.files, services.settings.privacy.mask)
            chunks = split(content, embedder.load)
            vectors = np.array([known[digest(chunk.embedded)] for chunk in chunks], np.float16)
            pages.append(Page(str(Path(one.source).relative_to(folder)), content, chunks, vectors))
        asked = {question: (await embedder.embed_question(question)).astype(np.float16) for question in questions}
    path.write_bytes(pickle.dumps(Corpus(pages, asked)))


async def load(corpus: Path, passages: int | None) -> None:
    copies = list(Corpus.read(corpus).library(passages))
    async with open_services(load_settings()) as services:
        db, index = services.db, await serving_index(services.db, None)
        deferred = await db.all(_DEFERRABLE, {"tables": [*_COPIED, "sampled_terms", "vectors"]})
        await _store_originals(db, index, {one.page.source: one.page for one in copies}.values())
        async with db.transaction(long=True) as connection:
            await _list_copies(connection, copies)
            await connection.execute("TRUNCATE vectors")
            for table in _COPIED:  # The originals are kept aside, and deleted while their keys still cascade.
                await connection.execute(f"CREATE TEMPORARY TABLE old_{table} ON COMMIT DROP AS TABLE {table}")
            await connection.execute("DELETE FROM documents; DELETE FROM changes")
            for one in deferred:
                await connection.execute(one["undo"])
            for table, original in _COPIED.items():
                await _copy_rows(connection, table, original)
            await _write_vectors(connection, index, copies)
        for one in deferred:
            async with db.transaction(long=True) as connection:
                await connection.execute(one["redo"])


async def _store_originals(db: Database, index: VectorIndex, pages: Iterable[Page]) -> None:
    async def embed_passages(texts: Sequence[str]) -> list[np.ndarray]:
        return [np.ones(index.embedder.dimensions, np.float32)] * len(texts)

    embedder = copy(index.embedder)
    embedder.embed_passages = embed_passages
    for page in pages:
        with patch("ingestion.index.split", return_value=page.chunks):
            await store(db, replace(index, embedder=embedder), page.source, None, page.content, Placement(_ORIGINALS))


async def _list_copies(connection: Connection, copies: list[Copy]) -> None:
    stored = {row["source"]: row for row in await fetch_all(connection, _STORED)}
    await connection.execute(_COPIES)
    passage = _FIRST_ID
    async with connection.cursor().copy("COPY copies FROM STDIN") as rows:
        for number, one in enumerate(copies):
            old = stored[one.page.source]
            new = [_document(number), _FIRST_ID + number, passage - old["first_passage"]]
            await rows.write_row([old["document"], old["version"], *new, one.source, one.audience, one.ending])
            passage += len(one.vectors)


async def _copy_rows(connection: Connection, table: str, original: str) -> None:
    values = {}
    for column in await fetch_all(connection, _COLUMNS, [table]):
        name, kind = column["name"], column["type"]
        same = f"t.{name}"
        if kind in ("text", "text[]", "jsonb"):
            same = f"replace(t.{name}::text, '{MARK}', c.ending)::{kind}"
        values[name] = _NEW_VALUES.get(f"{table}.{name}", _NEW_VALUES.get(name, same))
    await connection.execute(
        f"CREATE INDEX ON old_{table} ({original.split()[0].removeprefix('t.')}); "
        f"INSERT INTO {table} ({', '.join(values)}) OVERRIDING SYSTEM VALUE SELECT {', '.join(values.values())} "
        f"FROM copies c, LATERAL (SELECT * FROM old_{table} t WHERE {original} OFFSET 0) t"
    )


async def _write_vectors(connection: Connection, index: VectorIndex, copies: list[Copy]) -> None:
    statement = "COPY vectors (document_id, hash, embedder_id, embedding) FROM STDIN (FORMAT BINARY)"
    async with connection.cursor().copy(statement) as rows:
        rows.set_types(["uuid", "bytea", "integer", "halfvec"])
        for number, one in enumerate(copies):
            hashes = [digest(chunk.embedded) for chunk in one.page.chunks]
            for passage_hash, vector in dict(zip(hashes, one.vectors, strict=True)).items():
                await rows.write_row([_document(number), passage_hash, index.id, HalfVector(vector)])


def _document(number: int) -> UUID:
    return UUID(bytes=digest(str(number))[:16])
