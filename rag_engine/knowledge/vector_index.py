"""Which embedder made the index, and the index's shape in SQL."""

import asyncio
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from psycopg import sql

from rag_engine.errors import VouchError
from rag_engine.models.encoders import Embedder, load_embedder
from rag_engine.settings import DEFAULT_EMBEDDER
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one

# With pgvector's defaults of 16 and 64, a search of a million passages misses one in ten of the nearest.
HNSW_OPTIONS = "(m = 24, ef_construction = 128)"
_CREATE = f"""
CREATE INDEX {{}} ON vectors USING hnsw ((embedding::{{}}) halfvec_ip_ops) WITH {HNSW_OPTIONS} WHERE embedder_id = {{}}
"""
# A process that agreed with the index when it started follows it through a reindex.
_agreed = WeakKeyDictionary[Database, str | None]()


@dataclass(frozen=True)
class VectorIndex:
    id: int
    embedder: Embedder

    @property
    def name(self) -> str:
        return f"vectors_hnsw_{self.id}"

    @property
    def type(self) -> sql.Composable:
        return sql.SQL("halfvec({})").format(self.embedder.dimensions)


async def serving_index(db: Database, wanted: str | None) -> VectorIndex:
    """The index that search uses, made on first use. `wanted` is the embedder in the settings, if they name one."""
    row = await db.one("SELECT id, name FROM embedders WHERE serving")
    if row and (wanted in (None, row["name"]) or _agreed.get(db) == wanted):
        _agreed[db] = wanted or _agreed.get(db)
        return VectorIndex(row["id"], await asyncio.to_thread(load_embedder, row["name"]))
    if row and await db.one("SELECT 1 FROM passages LIMIT 1"):
        raise VouchError(
            f"These documents were indexed with the embedder {row['name']}, but VOUCH_EMBEDDING_MODEL is {wanted}. "
            "Run `vouch reindex` to move them to it, or unset it to keep the index."
        )
    embedder = await asyncio.to_thread(load_embedder, wanted or DEFAULT_EMBEDDER)
    async with db.transaction(long=True) as connection:
        index = await add_index(connection, embedder)
        await serve(connection, index)
    _agreed[db] = wanted
    return index


async def serve(connection: Connection, index: VectorIndex) -> None:
    await connection.execute("UPDATE embedders SET serving = false WHERE serving")
    await connection.execute("UPDATE embedders SET serving = true WHERE id = %s", [index.id])


async def add_index(connection: Connection, embedder: Embedder) -> VectorIndex:
    await connection.execute("LOCK embedders IN SHARE ROW EXCLUSIVE MODE")
    if row := await fetch_one(connection, "SELECT id FROM embedders WHERE name = %s", [embedder.name]):
        return VectorIndex(row["id"], embedder)
    [row] = await fetch_all(
        connection,
        "INSERT INTO embedders (name, dimensions, serving) VALUES (%s, %s, false) RETURNING id",
        [embedder.name, embedder.dimensions],
    )
    index = VectorIndex(row["id"], embedder)
    await connection.execute(sql.SQL(_CREATE).format(sql.Identifier(index.name), index.type, index.id))
    return index
