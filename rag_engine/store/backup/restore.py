"""Fills an empty database from a backup, in one transaction: its schema as it was, its rows, then newer migrations."""

import re
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile

import psycopg
from psycopg import sql

from rag_engine import outages
from rag_engine.errors import VouchError
from rag_engine.settings import DatabaseSettings
from rag_engine.store import migrate
from rag_engine.store.backup import archive, catalog
from rag_engine.store.backup.archive import Manifest, Table
from rag_engine.store.direct import SCHEMA, Direct, connect

_CHUNK = 1 << 18
_WORKERS = "procrastinate_workers"
_FILLED_BY_STARTING = {"embedders", "console_address", _WORKERS}
_REFUSED_CONTENTS = (psycopg.DataError, psycopg.IntegrityError, psycopg.ProgrammingError)
_RUNNING = "SELECT FROM {} WHERE last_heartbeat > now() - interval '20 seconds'"
# An HNSW index that outgrows this is built several times more slowly.
_INDEX_MEMORY = """
SELECT set_config(name, '256MB', true) FROM pg_settings WHERE name = 'maintenance_work_mem' AND setting::int < 262144
"""


async def restore_backup(settings: DatabaseSettings, path: Path) -> tuple[Manifest, dict[str, int]]:
    """Returns the manifest and each table's number of rows. A table that no migration makes is left out."""
    manifest = archive.verified(path)
    if manifest.schema_version > (known := max(migrate.migrations())):
        raise VouchError(
            f"{path} was written by a newer Vouch (schema {manifest.schema_version}; this one knows {known}). "
            "Upgrade Vouch."
        )
    try:
        async with await connect(settings) as connection, catalog.long_transaction(connection):
            await _clear(connection)
            await migrate.upgrade(connection, SCHEMA, manifest.schema_version)
            with ZipFile(path) as members:
                try:
                    rows = await _load(connection, manifest, members)
                except _REFUSED_CONTENTS as error:
                    if isinstance(error, psycopg.errors.InsufficientPrivilege):
                        raise
                    raise _edited(error.diag.message_primary or "a name that Postgres cannot take") from None
            await migrate.upgrade(connection, SCHEMA)
    except psycopg.errors.DiskFull:
        raise VouchError(f"Nothing was changed. {outages.DATABASE_FULL}") from None
    except psycopg.Error as error:
        if not (cause := error.diag.message_primary):  # The rest of a server's message can quote a row.
            raise
        raise VouchError(
            f"Postgres refused the restore ({cause}), and nothing was changed. "
            "Run `vouch doctor` with the same settings."
        ) from None
    return manifest, rows


def _edited(symptom: str) -> VouchError:
    """The checksums have matched by now, so this is not damage in transit."""
    return VouchError(
        f"The backup seems to have been edited ({symptom}), and nothing was changed. {archive.USE_THE_ORIGINAL}"
    )


async def _clear(connection: Direct) -> None:
    """Drop what an earlier start left, which may be newer than the backup. The role may be unable to make a schema."""
    # First without locks, which would stall a database that is in use.
    await _refuse_unless_empty(connection, await catalog.tables(connection))
    await migrate.upgrade(connection, SCHEMA)  # Checks the server and the role, and makes other commands wait.
    tables = await catalog.tables(connection)
    await catalog.lock(connection, tables, "ACCESS EXCLUSIVE")
    await _refuse_unless_empty(connection, tables)
    for kind, name in await catalog.objects(connection):
        await connection.execute(sql.SQL("DROP {} IF EXISTS {} CASCADE").format(sql.SQL(kind), sql.SQL(name)))


async def _refuse_unless_empty(connection: Direct, tables: Iterable[str]) -> None:
    async def finds(query: str, table: str) -> bool:
        return bool(await (await connection.execute(sql.SQL(query).format(catalog.named(table)))).fetchall())

    if used := [t for t in tables if t not in _FILLED_BY_STARTING and await finds("SELECT FROM {} LIMIT 1", t)]:
        raise VouchError(
            f"This database is not empty (it has {', '.join(used[:3])}), and nothing was changed. "
            "Point VOUCH_DATABASE_URL at a new database, or VOUCH_HOME at a new folder."
        )
    if _WORKERS in tables and await finds(_RUNNING, _WORKERS):
        raise VouchError("Vouch is running on this database. Stop `vouch serve` and `vouch worker`, and try again.")


async def _load(connection: Direct, manifest: Manifest, members: ZipFile) -> dict[str, int]:
    async def alter(table: str, change: str, *parts: sql.Composable) -> None:
        await connection.execute(sql.SQL("ALTER TABLE {} " + change).format(catalog.named(table), *parts))

    tables = await catalog.tables(connection)
    if missing := sorted(tables.keys() - manifest.tables.keys()):
        raise _edited(f"it lacks the table {missing[0]}")
    # Without its foreign keys a table can be filled in any order, and without its indexes much faster.
    keys = await catalog.foreign_keys(connection)
    for table, key, _ in keys:
        await alter(table, "DROP CONSTRAINT {}", sql.Identifier(key))
    await connection.execute(_INDEX_MEMORY)
    rows = {}
    for name, made in tables.items():
        await alter(name, "DISABLE TRIGGER USER")  # What they wrote the first time is in the backup.
        rows[name] = await _fill(connection, name, made, manifest.tables[name], members)
        await alter(name, "ENABLE TRIGGER USER")
    for table, key, definition in keys:
        await alter(table, "ADD CONSTRAINT {} {}", sql.Identifier(key), sql.SQL(definition))
    for name in manifest.sequences.keys() & await catalog.sequences(connection):
        await connection.execute("SELECT setval(%s, %s)", [catalog.named(name).as_string(), manifest.sequences[name]])
    return rows


async def _fill(connection: Direct, name: str, made: Table, saved: Table, members: ZipFile) -> int:
    await connection.execute(sql.SQL("TRUNCATE {}").format(catalog.named(name)))  # A migration may have added rows.
    for index in made.indexes:
        await connection.execute(sql.SQL("DROP INDEX {}").format(catalog.named(index)))
    cursor = connection.cursor()
    with members.open(archive.member(name)) as member:
        async with cursor.copy(catalog.copy_statement(name, saved, "FROM STDIN")) as copy:
            while chunk := member.read(_CHUNK):
                await copy.write(chunk)
    for index, definition in (saved.indexes | made.indexes).items():
        if not re.match(r"CREATE (UNIQUE )?INDEX ", definition):
            raise _edited(f"its index {index} is no index")
        await connection.execute(definition.encode(), binary=True)  # This protocol takes one statement only.
    await connection.execute(sql.SQL("ANALYZE {}").format(catalog.named(name)))
    return cursor.rowcount
