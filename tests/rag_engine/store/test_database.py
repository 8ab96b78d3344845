import asyncio
import traceback
from uuid import uuid4

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from bot.settings import load_settings
from rag_engine.errors import VouchError
from rag_engine.store import migrate
from rag_engine.store.database import open_database
from rag_engine.store.direct import checked_url


def administer(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


async def applied(url):
    async with open_database(load_settings(database_url=url).database) as db:
        return [row["number"] for row in await db.all("SELECT number FROM migrations ORDER BY number")]


@pytest.fixture
def blank(database_url):
    administer(database_url, "DROP SCHEMA vouch CASCADE; DROP EXTENSION IF EXISTS vector")
    return database_url


async def test_commands_that_start_at_once_migrate_once(blank):
    assert await asyncio.gather(*(applied(blank) for _ in range(4))) == [list(migrate.migrations())] * 4


async def test_an_upgrade_applies_only_what_is_new_and_all_of_it_or_none(database_url, monkeypatch):
    known = migrate.migrations()
    later = {900: "CREATE TABLE extra ()", 901: "SELECT 1 / 0"}
    monkeypatch.setattr(migrate, "migrations", lambda: known | later)
    with pytest.raises(psycopg.DataError):
        await applied(database_url)
    del later[901]
    assert await applied(database_url) == [*known, 900]


async def test_a_newer_schema_is_refused(database_url):
    administer(database_url, "INSERT INTO vouch.migrations VALUES (9999)")
    with pytest.raises(VouchError, match=r"newer Vouch.*Upgrade"):
        await applied(database_url)


@pytest.mark.parametrize("prepared", ["SELECT", "CREATE EXTENSION vector; CREATE SCHEMA vouch"])
async def test_an_ordinary_role_works_once_the_administrator_has_run_what_the_error_says(blank, prepared):
    role = f"role_{uuid4().hex}"
    administer(blank, f"CREATE ROLE {role} LOGIN; {prepared}")
    url = make_conninfo(blank, user=role)
    with pytest.raises(VouchError, match="administrator") as refusal:
        await applied(url)
    administer(blank, str(refusal.value).partition("run: ")[2])
    assert await applied(url) == list(migrate.migrations())


async def test_a_read_only_database_is_refused(database_url):
    with pytest.raises(VouchError, match="read-only"):
        await applied(make_conninfo(database_url, options="-c default_transaction_read_only=on"))


async def test_a_database_that_cannot_hold_all_text_is_refused(postgres):
    administer(postgres, "CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1 LOCALE_PROVIDER libc LOCALE 'C'")
    with pytest.raises(VouchError, match="UTF8"):
        await applied(make_conninfo(postgres, dbname="latin"))


@pytest.mark.parametrize(
    "url",
    [
        "postgres//ada:hunter2@db/vouch",
        "postgresql+psycopg://ada:hunter2@db/vouch",
        "postgresql://ada:hunter2%zz@db/vouch",
        "postgresql://ada:hunter2%ff@db/vouch",
        "postgresql://ada:my@hunter2@db/vouch",
        "postgresql://ada:hunter2/x@db/vouch",
        "postgresql://ada:12/hunter2@db/vouch",
        "postgresql://ada:hunter2",
    ],
)
def test_a_malformed_url_is_refused_without_its_password(url):
    with pytest.raises(VouchError, match="VOUCH_DATABASE_URL") as refusal:
        checked_url(url)
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize(
    "url",
    ["postgres://ada:a%40b@one:5432,two:5433/vouch", "postgresql:///vouch?user=ada@corp", "host=db password=a@b/c@"],
)
def test_unusual_urls_are_accepted(url):
    assert checked_url(url) == url


async def test_a_server_that_is_not_there_is_reported_without_the_password(tmp_path):
    with pytest.raises(VouchError, match=r"could not be reached.*VOUCH_DATABASE_URL") as refusal:
        await applied(f"postgresql://ada:hunter2@/vouch?host={tmp_path}")
    assert "hunter2" not in str(refusal.value)


async def test_lost_connections_are_replaced_unnoticed(services, database_url):
    await asyncio.gather(*(services.db.execute("SELECT pg_sleep(0.05)") for _ in range(6)))
    administer(
        database_url,
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid(); SELECT pg_sleep(0.1)",
    )
    assert await services.db.one("SELECT count(*) FROM documents") == {"count": 0}
