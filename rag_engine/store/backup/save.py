"""Writes one snapshot of the database to a file, while Vouch keeps running."""

from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import psycopg
from psycopg import sql

from rag_engine.errors import VouchError
from rag_engine.settings import DatabaseSettings
from rag_engine.store import migrate
from rag_engine.store.backup import archive, catalog
from rag_engine.store.backup.archive import Manifest
from rag_engine.store.direct import SCHEMA, Direct, connect

_CHUNK = 1 << 18


async def back_up(settings: DatabaseSettings, path: Path) -> tuple[Manifest, dict[str, int]]:
    """Returns the manifest and each table's number of rows. It migrates nothing, so it can come before an upgrade."""
    async with await connect(settings) as connection:
        try:
            return await _snapshot(connection, path)
        except psycopg.errors.InsufficientPrivilege as error:
            raise VouchError(
                f"The database role lacks a right ({error.diag.message_primary}). Use the role that Vouch runs as."
            ) from None


async def _snapshot(connection: Direct, path: Path) -> tuple[Manifest, dict[str, int]]:
    if not await migrate.version(connection, SCHEMA):
        raise VouchError(
            "Vouch has never used this database, so there is nothing to back up. "
            "Check VOUCH_DATABASE_URL, or VOUCH_HOME for the local one."
        )
    names = await catalog.tables(connection)
    await connection.set_isolation_level(psycopg.IsolationLevel.REPEATABLE_READ)
    await connection.set_read_only(True)
    async with catalog.long_transaction(connection):
        # Before the first query takes the snapshot: a table that a migration rewrote after it would look empty.
        await catalog.lock(connection, names, "ACCESS SHARE")
        manifest = Manifest(
            format=archive.FORMAT,
            schema_version=await migrate.version(connection, SCHEMA),
            taken_at=datetime.now(UTC),
            tables=await catalog.tables(connection),
            sequences={name: last for name, last in (await catalog.sequences(connection)).items() if last is not None},
        )
        rows = dict.fromkeys(manifest.tables, 0)
        unlogged = await catalog.unlogged_tables(connection)  # What is not to outlive a crash is not to be kept.
        with archive.writing(path, manifest) as members:
            for name, table in manifest.tables.items():
                with members.open(archive.member(name), "w", force_zip64=True) as member:
                    if name not in unlogged:
                        rows[name] = await _copy(connection, catalog.copy_statement(name, table, "TO STDOUT"), member)
    return manifest, rows


async def _copy(connection: Direct, statement: sql.Composed, member: IO[bytes]) -> int:
    cursor = connection.cursor()
    pending = bytearray()
    async with cursor.copy(statement) as copy:
        async for row in copy:
            pending += row
            if len(pending) >= _CHUNK:
                member.write(pending)
                pending.clear()
    member.write(pending)
    return cursor.rowcount
