"""Takes the handbook's vectors out of Vouch, and loads libraries through its own storing code with no embedding."""

import asyncio
import pickle
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.speed.corpus import Corpus, Page
from bot.app import open_services
from bot.settings import load_settings
from ingestion.index import Placement, store
from ingestion.sandbox import parse
from ingestion.split import split
from rag_engine.knowledge.vector_index import serving_index
from rag_engine.language.text import digest
from rag_engine.store.database import Database

_AT_ONCE = 3
_SLOW_TO_FILL = "(to_regclass('postings'), to_regclass('vectors'))"
_DEFERRABLE = f"""
SELECT format('DROP INDEX %s', indexrelid::regclass) AS undo, pg_get_indexdef(indexrelid) AS redo
FROM pg_index WHERE indrelid IN {_SLOW_TO_FILL} AND NOT indisunique
UNION ALL
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
FROM pg_constraint WHERE conrelid IN {_SLOW_TO_FILL} AND contype = 'f'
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
    pages = Corpus.read(corpus).library(passages)
    async with open_services(load_settings()) as services:
        index = await serving_index(services.db, None)
        window_share = cache(index.embedder.load)  # Every copy of a page is split again.

        async def take_pages() -> None:
            for page in pages:
                embedder = copy(index.embedder)
                embedder.load, embedder.embed_passages = window_share, _known_vectors(page)
                placement = Placement(audience=page.audience)
                await store(services.db, replace(index, embedder=embedder), page.source, None, page.content, placement)

        async with _indexed_afterwards(services.db):
            await asyncio.gather(*(take_pages() for _ in range(_AT_ONCE)))


def _known_vectors(page: Page):
    known = dict(zip((chunk.embedded for chunk in page.chunks), page.vectors.astype(np.float32), strict=True))

    async def embed_passages(texts: Sequence[str]) -> list[np.ndarray]:
        if any(text not in known for text in texts):
            raise RuntimeError("Vouch no longer splits pages as it did for the kept vectors. Give --keep a new folder.")
        return [known[text] for text in texts]

    return embed_passages


@asynccontextmanager
async def _indexed_afterwards(db: Database) -> AsyncIterator[None]:
    deferred = await db.all(_DEFERRABLE)
    for one in deferred:
        await db.execute(one["undo"])
    yield
    for one in deferred:
        await db.execute(one["redo"])
