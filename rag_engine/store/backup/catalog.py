"""What is in Vouch's schema, by Postgres's own account, so that a new table needs no change here."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any

from psycopg import sql

from rag_engine.store.backup.archive import Table
from rag_engine.store.direct import SCHEMA, Direct
from rag_engine.store.time_limits import allow_long_work

# Values are written the same way on every server.
_SESSION = """
SET LOCAL datestyle = 'ISO'; SET LOCAL intervalstyle = 'postgres'; SET LOCAL extra_float_digits = 3;
SET LOCAL row_security = off
"""

# With these in the path, an index's definition does not name pgvector's schema, which differs between servers.
_PATH = """
SELECT set_config('search_path', concat_ws(', ', quote_ident(%s), (
    SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector'
)), true)
"""

_TABLES = """
SELECT c.relname,
    ARRAY(
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum
    ),
    (
        SELECT coalesce(json_strip_nulls(json_object_agg(i.relname, pg_get_indexdef(i.oid))), '{}')
        FROM pg_index x JOIN pg_class i ON i.oid = x.indexrelid
        WHERE x.indrelid = c.oid AND x.indisvalid
            AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = i.oid AND contype <> 'f')
    )
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname = %s AND c.relkind = 'r' AND c.relname <> 'migrations' ORDER BY c.relname
"""

_UNLOGGED = """
SELECT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname = %s AND c.relkind = 'r' AND c.relpersistence = 'u'
"""

_FOREIGN_KEYS = """
SELECT c.relname, k.conname, pg_get_constraintdef(k.oid)
FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname = %s AND k.contype = 'f' ORDER BY k.oid
"""

# Not the members of an extension, since pgvector may have been created in this schema.
_OBJECTS = """
SELECT o.type, o.identity
FROM pg_depend d JOIN pg_namespace n ON n.oid = d.refobjid, pg_identify_object(d.classid, d.objid, 0) o
WHERE d.refclassid = 'pg_namespace'::regclass AND n.nspname = %s
    AND d.classid IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_type'::regclass)
    AND NOT EXISTS (
        SELECT FROM pg_depend e WHERE (e.classid, e.objid) = (d.classid, d.objid) AND e.deptype IN ('e', 'i')
    )
ORDER BY o.type <> 'table'
"""


@asynccontextmanager
async def long_transaction(connection: Direct) -> AsyncIterator[None]:
    async with connection.transaction():
        await allow_long_work(connection)
        await connection.execute(_SESSION)
        yield


def named(name: str) -> sql.Identifier:
    return sql.Identifier(SCHEMA, name)


def copy_statement(name: str, table: Table, direction: str) -> sql.Composed:
    columns = sql.SQL(", ").join(map(sql.Identifier, table.columns))
    return sql.SQL("COPY {} ({}) {}").format(named(name), columns, sql.SQL(direction))


async def lock(connection: Direct, names: Iterable[str], mode: str) -> None:
    for name in names:
        await connection.execute(sql.SQL("LOCK {} IN {} MODE").format(named(name), sql.SQL(mode)))


async def tables(connection: Direct) -> dict[str, Table]:
    """All but the record of migrations, with the indexes that no constraint brings along."""
    async with connection.transaction(force_rollback=True):
        await connection.execute(_PATH, [SCHEMA])
        rows = await _rows(connection, _TABLES)
    return {name: Table(columns=columns, indexes=indexes) for name, columns, indexes in rows}


async def unlogged_tables(connection: Direct) -> set[str]:
    return {name for (name,) in await _rows(connection, _UNLOGGED)}


async def sequences(connection: Direct) -> dict[str, int | None]:
    return dict(await _rows(connection, "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = %s"))


async def foreign_keys(connection: Direct) -> list[tuple[str, str, str]]:
    """Each one's table, name and definition."""
    return await _rows(connection, _FOREIGN_KEYS)


async def objects(connection: Direct) -> list[tuple[str, str]]:
    """The kind and the quoted name of each table, function and type."""
    return await _rows(connection, _OBJECTS)


async def _rows(connection: Direct, query: str) -> list[Any]:
    return await (await connection.execute(query, [SCHEMA])).fetchall()
