"""Numbered migrations, applied in one transaction under a lock."""

import re
from importlib import resources
from typing import Any

import psycopg
from psycopg import sql

from rag_engine.errors import VouchError
from rag_engine.store.time_limits import allow_long_work

_MIN_PGVECTOR = (0, 8)  # Iterative index scans, without which a filtered search returns too little.
_LOCK = 0x766F756368
_PGVECTOR_SCHEMA = """
SELECT nspname, has_schema_privilege(n.oid, 'USAGE') FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace
WHERE extname = 'vector'
"""


def migrations() -> dict[int, str]:
    files = resources.files("rag_engine.store").joinpath("migrations").iterdir()
    return dict(sorted((int(file.name[:4]), file.read_text("utf-8")) for file in files if file.name.endswith(".sql")))


async def version(connection: psycopg.AsyncConnection[Any], schema: str) -> int:
    """The number of the last migration that was applied, or 0 for a database that Vouch has not used."""
    exists = "SELECT FROM pg_tables WHERE schemaname = %s AND tablename = 'migrations'"
    if not await (await connection.execute(exists, [schema])).fetchall():
        return 0
    query = sql.SQL("SELECT coalesce(max(number), 0) FROM {}").format(sql.Identifier(schema, "migrations"))
    [(number,)] = await (await connection.execute(query)).fetchall()
    return int(number)


async def upgrade(connection: psycopg.AsyncConnection[Any], schema: str, up_to: int | None = None) -> sql.Composable:
    """Apply what is missing, and return the search path that finds Vouch's tables and pgvector."""
    if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
        raise VouchError(f"This database's encoding, {encoding}, cannot hold all text. Create one with ENCODING UTF8.")
    try:
        async with connection.transaction():
            await allow_long_work(connection)
            await connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
            path = sql.SQL(", ").join(map(sql.Identifier, (schema, await _pgvector_schema(connection))))
            await connection.execute(sql.SQL("SET LOCAL search_path = {}").format(path))
            if not await (await connection.execute("SELECT FROM pg_namespace WHERE nspname = %s", [schema])).fetchall():
                await connection.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(schema)))
            await _apply(connection, up_to)
    except psycopg.errors.ReadOnlySqlTransaction as error:
        raise VouchError("This database is read-only. Point VOUCH_DATABASE_URL at the primary server.") from error
    # A schema that the role may not use is left out of the search path, as if it did not exist.
    except (psycopg.errors.InsufficientPrivilege, psycopg.errors.InvalidSchemaName) as error:
        raise VouchError(
            f"The database role lacks a right ({error.diag.message_primary}). Have an administrator run: "
            f"CREATE EXTENSION IF NOT EXISTS vector; CREATE SCHEMA IF NOT EXISTS {schema}; "
            f"GRANT ALL ON SCHEMA {schema} TO {sql.Identifier(connection.info.user).as_string()};"
        ) from error
    return path


async def pgvector_release(connection: psycopg.AsyncConnection[Any]) -> str:
    """The release of pgvector that the server runs, if Vouch can use it."""
    query = "SELECT default_version, installed_version FROM pg_available_extensions WHERE name = 'vector'"
    if not (row := await (await connection.execute(query)).fetchone()):
        raise VouchError("This Postgres has no pgvector. Install it, or unset VOUCH_DATABASE_URL.")
    release, created = row
    used = created or release
    if release_numbers(used) < _MIN_PGVECTOR:
        raise VouchError(f"pgvector {used} is too old. Install 0.8 or later and run ALTER EXTENSION vector UPDATE.")
    return str(release)


def release_numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", release)))  # Some services add a suffix of their own.


async def _pgvector_schema(connection: psycopg.AsyncConnection[Any]) -> str:
    await pgvector_release(connection)
    # Looked for first, because a managed service may refuse even IF NOT EXISTS to an ordinary role.
    if not (row := await (await connection.execute(_PGVECTOR_SCHEMA)).fetchone()):
        await _create_pgvector(connection)
        [row] = await (await connection.execute(_PGVECTOR_SCHEMA)).fetchall()
    schema, usable = row
    if not usable:
        grant = sql.SQL("GRANT USAGE ON SCHEMA {} TO {};").format(*map(sql.Identifier, (schema, connection.info.user)))
        raise VouchError(
            f"The database role may not use pgvector's schema. Have an administrator run: {grant.as_string()}"
        )
    return str(schema)


async def _create_pgvector(connection: psycopg.AsyncConnection[Any]) -> None:
    try:
        await connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.Error as error:
        cause = error.diag.message_primary or ""
        if "allow-listed" not in cause:
            raise
        raise VouchError(
            f"Azure refused pgvector ({cause}). Add VECTOR to the server parameter azure.extensions, and try again."
        ) from None


async def _apply(connection: psycopg.AsyncConnection[Any], up_to: int | None) -> None:
    await connection.execute(
        "CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY, applied_at timestamptz DEFAULT now())"
    )
    [(current,)] = await (await connection.execute("SELECT coalesce(max(number), 0) FROM migrations")).fetchall()
    known = migrations()
    if current > max(known):
        raise VouchError(
            f"This database was written by a newer Vouch (schema {current}; this one knows {max(known)}). "
            "Upgrade Vouch."
        )
    if current == 0:
        from procrastinate.schema import SchemaManager

        await connection.execute(SchemaManager.get_schema().encode())
    for number, script in known.items():
        if number > current and (up_to is None or number <= up_to):
            await connection.execute(script.encode())
            await connection.execute("INSERT INTO migrations (number) VALUES (%s)", [number])
