"""How many connections Vouch takes, and how long it waits."""

import asyncio
from contextlib import ExitStack, suppress

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from bot.app import running
from bot.doctor.database import check
from bot.settings import load_settings
from rag_engine.errors import VouchError
from rag_engine.store import direct, migrate, time_limits
from rag_engine.store.database import fetch_one, open_database
from tests.bot.driver import free_port, until
from tests.pgbouncer import pgbouncer

_OTHERS = """
SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
"""


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(time_limits, "WAIT_SECONDS", 1)


@pytest.fixture
def connections(database_url):
    with psycopg.connect(database_url, autocommit=True) as watcher:
        yield lambda: watcher.execute(_OTHERS).fetchone()[0]


async def test_a_server_stays_within_its_setting_and_gives_connections_back(connections, monkeypatch):
    monkeypatch.setattr("rag_engine.store.database._UNUSED_SECONDS", 0.1)

    async def few():
        return connections() <= 8

    async with running(load_settings(database_connections=14), ("127.0.0.1", free_port())) as services:
        await services.db.keep_open()
        burst = asyncio.gather(*(services.db.execute("SELECT pg_sleep(0.3)") for _ in range(40)))
        counts = []
        while not burst.done():
            counts.append(connections())
            await asyncio.sleep(0.05)
        assert 8 < max(counts) <= 14
        await until(few)
        for _ in range(10):
            await asyncio.sleep(0.1)
            assert await few()


@pytest.mark.parametrize("mode", ["session", "transaction"])
async def test_a_command_says_that_the_pooler_is_full(database_url, impatient, mode):
    with pgbouncer(database_url, pool_mode=mode, default_pool_size=1) as url, psycopg.connect(url) as other:
        other.execute("SELECT 1")
        with pytest.raises(VouchError, match=r"no connection.*pooler.*VOUCH_DATABASE_CONNECTIONS"):
            async with open_database(load_settings(database_url=url).database):
                pass


async def test_a_pooler_that_fills_up_later_is_named_and_work_goes_on_afterwards(database_url, impatient):
    with pgbouncer(database_url, default_pool_size=1) as url:
        async with open_database(load_settings(database_url=url).database) as db:
            await db.execute("SELECT 1")
            with psycopg.connect(url) as other:
                other.execute("SELECT 1")
                with pytest.raises(psycopg.OperationalError, match=r"no connection.*pooler"):
                    await db.execute("SELECT 1")
            assert await db.all("SELECT id FROM documents") == []


async def test_a_command_says_that_the_server_has_no_connection_left(database_url):
    with ExitStack() as others:
        with suppress(psycopg.OperationalError):
            while True:
                others.enter_context(psycopg.connect(database_url))
        with pytest.raises(VouchError, match=r"too many clients.*VOUCH_DATABASE_CONNECTIONS"):
            await direct.connect(load_settings().database)


async def test_a_slow_query_is_ended_but_long_work_is_not(database_url, impatient, monkeypatch):
    slow, known = "SELECT pg_sleep(1.3)", migrate.migrations()
    monkeypatch.setattr(migrate, "migrations", lambda: known | {900: slow})
    async with open_database(load_settings(database_timeout=0.1).database) as db:
        with pytest.raises(psycopg.errors.QueryCanceled):
            await db.execute(slow)
        async with db.transaction(long=True) as connection:
            await connection.execute(slow)
        assert await db.one("SHOW statement_timeout") == {"statement_timeout": "100ms"}


async def test_a_transaction_that_was_left_open_fails_as_a_lost_connection_so_that_its_job_runs_again(services):
    with pytest.raises(psycopg.OperationalError):
        async with services.db.transaction() as connection:
            assert await fetch_one(
                connection, "SELECT current_setting('idle_in_transaction_session_timeout') AS t"
            ) == {"t": "5min"}
            await connection.execute("SET LOCAL idle_in_transaction_session_timeout = 1")
            await asyncio.sleep(0.2)
            await connection.execute("SELECT 1")


async def test_a_server_that_falls_silent_is_given_up(database_url, impatient, tmp_path_factory):
    folder, relays = tmp_path_factory.mktemp("s"), []

    async def relay(source, sink):
        while (data := await source.read(1 << 16)) and b"swallowed" not in data:
            sink.write(data)

    async def accept(from_client, to_client):
        from_server, to_server = await asyncio.open_unix_connection(
            f"{conninfo_to_dict(database_url)['host']}/.s.PGSQL.5432"
        )
        relays.extend([to_client, to_server])
        await asyncio.gather(relay(from_client, to_server), relay(from_server, to_client))

    server = await asyncio.start_unix_server(accept, folder / ".s.PGSQL.5432")
    settings = load_settings(database_url=make_conninfo(database_url, host=str(folder)), database_timeout=0.5)
    try:
        async with open_database(settings.database) as db:
            with pytest.raises(psycopg.OperationalError, match="did not answer"):
                await db.execute("SELECT 'swallowed'")
            assert await db.all("SELECT id FROM documents") == []
    finally:
        for end in (server, *relays):
            end.close()


async def test_doctor_does_not_wait_for_good_behind_a_lock(database_url):
    with psycopg.connect(database_url) as other:
        other.execute("LOCK vouch.embedders")
        [finding, _], _ = await check(load_settings(database_timeout=0.1).database)
    assert finding.status == "failed" and "locked" in finding.detail


async def test_the_network_is_probed_unless_the_address_says_otherwise(database_url):
    url = make_conninfo(database_url, keepalives_idle=7)
    async with await direct.connect(load_settings(database_url=url).database) as connection:
        given = connection.info.get_parameters()
    assert (given["keepalives_idle"], given["tcp_user_timeout"]) == ("7", "60000")


async def test_azures_allow_list_is_named(database_url):
    refusal = 'extension "vector" is not allow-listed for "azure_pg_admin" users in Azure Database for PostgreSQL'
    with psycopg.connect(database_url) as connection:
        connection.execute(
            "DROP SCHEMA vouch CASCADE; DROP EXTENSION IF EXISTS vector; "
            "CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN RAISE feature_not_supported USING MESSAGE = '{refusal}'; END $$; "
            "CREATE EVENT TRIGGER azure ON ddl_command_start WHEN TAG IN ('CREATE EXTENSION') EXECUTE FUNCTION refuse()"
        )
    with pytest.raises(VouchError, match=r"not allow-listed.*azure\.extensions"):
        async with open_database(load_settings().database):
            pass
