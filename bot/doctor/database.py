"""Postgres, the role's rights and pgvector."""

import psycopg
from psycopg import sql

from bot.doctor.finding import Finding
from rag_engine.errors import VouchError
from rag_engine.settings import DatabaseSettings
from rag_engine.store import SCHEMA, Direct, connect, migrate

_SOUND_VACUUM = (0, 8, 4)
_UNEMBEDDED = """
SELECT e.name, e.serving, coalesce(sum(cardinality(positions)), 0), count(retry_at)
FROM {0}.embedders e LEFT JOIN {0}.unembedded ON e.id = embedder_id GROUP BY e.id ORDER BY e.id
"""


async def check(settings: DatabaseSettings) -> tuple[list[Finding], str | None]:
    """The findings, and the embedder of the index if there is one."""
    pgvector = Finding("pgvector", "skipped", "It needs the database.")
    try:
        async with await connect(settings) as connection:
            pgvector = await _pgvector(connection, local=not settings.url)
            if pgvector.status == "failed":
                return [Finding("database", "skipped", "It answers, but the rest needs pgvector."), pgvector], None
            state, embedder = await _try_out(connection, settings.timeout)
            where = "from VOUCH_DATABASE_URL" if settings.url else f"in {settings.home}"
            detail = f"Postgres {connection.info.server_version // 10_000} {where}. {state}"
            return [Finding("database", "ok", detail), pgvector, *await _unembedded(connection)], embedder
    except VouchError as error:
        return [Finding.of("database", error), pgvector], None
    except psycopg.errors.LockNotAvailable:
        fix = "If a migration or a restore is running, let it finish. Otherwise look for the holder in pg_locks."
        return [Finding("database", "failed", "Another session keeps Vouch's tables locked.", fix), pgvector], None
    except psycopg.Error as error:
        cause = error.diag.message_primary or "the connection was lost"
        fix = (
            f"Check the server's log, and that the role in VOUCH_DATABASE_URL owns the schema {SCHEMA} and its tables."
        )
        return [Finding("database", "failed", f"A query failed ({cause}).", fix), pgvector], None


async def _try_out(connection: Direct, seconds: float) -> tuple[str, str | None]:
    """Does what a start does, but keeps none of it, and does not migrate the database of an older Vouch."""
    current = await migrate.version(connection, SCHEMA)
    known = max(migrate.migrations())
    async with connection.transaction(force_rollback=True):
        await connection.execute("SELECT set_config('lock_timeout', %s, true)", [f"{seconds}s"])
        await migrate.upgrade(connection, SCHEMA, current or known)
        cursor = await connection.execute("SELECT name FROM embedders WHERE serving")
        embedder = await cursor.fetchone()
        indexed = await (await connection.execute("SELECT FROM passages LIMIT 1")).fetchall()
    if not current:
        return "It is empty, and the role may set it up.", None
    state = "Its schema is up to date."
    if current != known:
        state = f"The next start moves schema {current} to {known}."
    if embedder and indexed:
        return state, embedder[0]
    return state, None


async def _unembedded(connection: Direct) -> list[Finding]:
    if await migrate.version(connection, SCHEMA) != max(migrate.migrations()):
        return []
    rows = await (await connection.execute(sql.SQL(_UNEMBEDDED).format(sql.Identifier(SCHEMA)))).fetchall()
    findings = []
    for name, serving, waiting, failed in rows:
        if not serving:
            detail = f"The move to the embedder {name} is unfinished. Passages left: {waiting:,}."
            findings.append(Finding("reindex", "warning", detail, f"Run `vouch reindex {name}` to finish it."))
        elif waiting:
            findings.append(_keyword_only(waiting, failed))
    return findings


def _keyword_only(waiting: int, failed: int) -> Finding:
    detail = f"Passages that can be found only by keyword so far: {waiting:,}."
    if failed:
        fix = "Check the workers' free memory and their logs."
        return Finding("vectors", "warning", f"{detail} The embedder has failed on some.", fix)
    fix = "Keep `vouch serve` or `vouch worker` running, or repeat the ingest or the sync without --no-wait."
    return Finding("vectors", "warning", detail, fix)


async def _pgvector(connection: Direct, *, local: bool) -> Finding:
    try:
        release = await migrate.pgvector_release(connection)
    except VouchError as error:
        return Finding.of("pgvector", error)
    if migrate.release_numbers(release) >= _SOUND_VACUUM:
        return Finding("pgvector", "ok", f"Version {release}.")
    how = "run `vouch db stop` and delete the cache's postgres-18 folder" if local else "upgrade it on the server"
    return Finding(
        "pgvector",
        "warning",
        f"Version {release} works, but can damage an HNSW index during vacuum.",
        f"Once 0.8.4 or later is offered, {how}. `vouch reindex` repairs an index.",
    )
