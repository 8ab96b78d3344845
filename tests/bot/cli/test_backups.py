import asyncio
import errno
import json
import random
from contextlib import suppress
from uuid import uuid4
from zipfile import ZipFile

import psycopg
import pytest
from psycopg.conninfo import make_conninfo
from typer.testing import CliRunner

from bot.app import open_services
from bot.cli import app
from bot.settings import load_settings
from rag_engine.errors import VouchError
from rag_engine.store import migrate
from rag_engine.store.backup import archive, save
from tests.bot.chat.scenery import HANDBOOK, LEAVE
from tests.bot.slack.driver import slack_chat
from tests.support.library import Library

AWKWARD = "Tabs\tand \\N and \\. and 休假 stay.\n\n\\.\n\nSo does 'this'; --"


def query(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("SET search_path = vouch, public, extensions")
        cursor = connection.execute(statement)
        return cursor.description and cursor.fetchall()


def everything(url):
    """Found another way than the backup finds it."""
    tables = query(url, "SELECT table_name FROM information_schema.tables WHERE table_schema = 'vouch'")
    return {
        **{t: sorted(query(url, f"SELECT t::text FROM {t} t")) for (t,) in tables if t != "migrations"},
        "indexes": sorted(query(url, "SELECT indexdef FROM pg_indexes WHERE schemaname = 'vouch'")),
        "sequences": sorted(query(url, "SELECT sequencename, last_value FROM pg_sequences")),
        "constraints": sorted(
            query(
                url,
                "SELECT conname, pg_get_constraintdef(c.oid) FROM pg_constraint c "
                "JOIN pg_namespace n ON n.oid = connamespace WHERE nspname = 'vouch'",
            )
        ),
        "triggers": sorted(query(url, "SELECT tgname, tgenabled FROM pg_trigger WHERE NOT tgisinternal")),
    }


async def call(*arguments, url=None):
    env = {"VOUCH_DATABASE_URL": url} if url else {}
    command = [*map(str, arguments), "--json"]
    run = await asyncio.to_thread(CliRunner().invoke, app, command, env=env, catch_exceptions=False)
    reply = json.loads(run.stdout)
    assert run.exit_code == ("error" in reply)
    return reply | {"stderr": run.stderr}


@pytest.fixture
def target(postgres):
    name = f"target_{uuid4().hex}"
    query(postgres, f"CREATE DATABASE {name}")
    yield make_conninfo(postgres, dbname=name)
    query(postgres, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "vouch.backup"


@pytest.fixture
async def saved(library, file):
    await library.add("leave.md", HANDBOOK)
    await call("backup", file)
    return file


def managed(url, extension_in):
    """As a service hands it over: an ordinary role with its own habits, and pgvector wherever the service keeps it."""
    role = f"role_{uuid4().hex}"
    query(
        url,
        f"CREATE ROLE {role} LOGIN; "
        f"ALTER ROLE {role} SET datestyle = 'ISO, DMY'; ALTER ROLE {role} SET timezone = 'Asia/Kolkata'; "
        f"CREATE SCHEMA vouch AUTHORIZATION {role}; CREATE SCHEMA extensions; "
        f"GRANT USAGE ON SCHEMA extensions TO {role}; CREATE EXTENSION vector SCHEMA {extension_in}",
    )
    return make_conninfo(url, user=role)


def rewrite(file, change):
    with ZipFile(file) as old:
        members = {name: old.read(name) for name in old.namelist()}
    manifest = json.loads(members["vouch-backup.json"])
    change(manifest, members)
    with ZipFile(file, "w") as new:
        for name, content in (members | {"vouch-backup.json": json.dumps(manifest)}).items():
            new.writestr(name, content)


@pytest.mark.parametrize("extension_in", ["public", "extensions", "vouch"])
async def test_everything_moves_to_a_managed_postgres(library, database_url, target, file, extension_in):
    await library.add("leave.md", HANDBOOK.replace("25", "20") + "\n\nAsk for Leave Without Pay (LWOP).")
    await library.add("leave.md", HANDBOOK)
    await library.add("odd.txt", AWKWARD, "user:U1", team="a\tb")
    await call("glossary", "add", "PTO", "flex days")
    await library.answered(LEAVE)
    async with library.db.transaction() as connection:
        await library.services.jobs.enqueue(connection, "queue", "key", "lock")
    written = await call("backup", file)
    assert written["documents"] == 2 and file.stat().st_mode & 0o777 == 0o600

    url = managed(target, extension_in)
    assert await call("restore", file, url=url) == written
    assert everything(target) == everything(database_url)
    assert any("USING hnsw" in definition for (definition,) in everything(target)["indexes"])
    async with open_services(load_settings(database_url=url)) as services:
        moved = Library(services)
        assert await moved.search(LEAVE) == await library.search(LEAVE)
        await moved.add("parking.md", "Visitors park in bay seven.")
        assert (await moved.search("Where do visitors park?"))[0].source == "parking.md"
    assert (await call("backup", file, url=url))["documents"] == 3


async def test_an_ordinary_role_sets_up_ingests_and_serves(target, monkeypatch):
    monkeypatch.setenv("VOUCH_DATABASE_URL", managed(target, "extensions"))
    async with slack_chat("socket", monkeypatch) as chat:
        await chat.restart()
        await chat.library.add("leave.md", HANDBOOK)
        [reply] = await chat.mention(LEAVE)
    assert "25 days" in reply.text


async def test_a_role_that_may_not_use_pgvector_s_schema_is_told_what_to_ask_for(saved, target):
    url = managed(target, "extensions")
    query(target, f"REVOKE USAGE ON SCHEMA extensions FROM {query(url, 'SELECT user')[0][0]}")
    query(target, (await call("restore", saved, url=url))["error"].partition("run: ")[2])
    assert (await call("restore", saved, url=url))["documents"] == 1


async def test_waiting_and_interrupted_jobs_run_after_a_restore(services, target, file):
    async with services.db.transaction() as connection:
        for key in ("interrupted", "waiting"):
            await services.jobs.enqueue(connection, "queue", key, "thread")
        await connection.execute(
            "INSERT INTO procrastinate_workers (last_heartbeat) VALUES (now() - interval '1 minute'); "
            "UPDATE procrastinate_jobs SET status = 'doing', worker_id = 1 WHERE id = 1"
        )
    await call("backup", file)
    await call("restore", file, url=target)
    done = asyncio.Queue()
    async with open_services(load_settings(database_url=target)) as restored, asyncio.timeout(60):
        working = asyncio.create_task(restored.jobs.work({"queue": (done.put, 2)}))
        assert [await done.get(), await done.get()] == ["interrupted", "waiting"]
        working.cancel()
        with suppress(asyncio.CancelledError):
            await working


async def test_what_happens_during_a_backup_is_wholly_left_out(library, database_url, target, file, monkeypatch):
    await library.add("leave.md", HANDBOOK)
    before, copy, changed = everything(database_url), save._copy, []

    async def copy_while_documents_change(*arguments):
        if not changed:
            changed.append(await library.add("parking.md", "Visitors park in bay seven."))
            await library.remove("leave.md")
        return await copy(*arguments)

    monkeypatch.setattr(save, "_copy", copy_while_documents_change)
    await save.back_up(load_settings().database, file)
    await call("restore", file, url=target)
    assert everything(target) == before != everything(database_url)


async def test_an_older_backup_is_restored_and_then_migrated(saved, database_url, target, monkeypatch):
    known = migrate.migrations()
    later = "ALTER TABLE documents RENAME owner TO keeper; CREATE TABLE titles AS SELECT title FROM versions"
    monkeypatch.setattr(migrate, "migrations", lambda: known | {900: later})
    await call("backup", saved)
    assert query(database_url, "SELECT max(number) FROM migrations") == [(max(known),)]
    async with open_services(load_settings(database_url=target)):  # The newer Vouch has been started there.
        pass
    await call("restore", saved, url=target)
    assert query(target, "SELECT keeper, title FROM documents, titles") == query(
        database_url, "SELECT owner, title FROM documents, versions"
    )


async def test_a_backup_of_the_first_schema_is_restored(target, database_url, file):
    async with await psycopg.AsyncConnection.connect(target, autocommit=True) as connection:
        await migrate.upgrade(connection, "vouch", up_to=1)
    query(target, "INSERT INTO documents (origin, source, audience) VALUES ('terminal', 'a.md', 'company')")
    await call("backup", file, url=target)
    await call("restore", file)
    assert query(database_url, "SELECT source, source_id FROM documents") == [("a.md", None)]
    assert query(database_url, "SELECT count(*) FROM migrations") == [(len(migrate.migrations()),)]


async def test_a_database_that_vouch_only_started_on_is_empty_once_it_stops(saved, database_url, target, monkeypatch):
    monkeypatch.setenv("VOUCH_DATABASE_URL", target)
    async with slack_chat("socket", monkeypatch) as chat:
        await chat.restart()
        assert "Vouch is running" in (await call("restore", saved))["error"]
    await call("restore", saved)
    assert everything(target) == everything(database_url)


async def test_a_database_in_use_is_left_alone(saved, library, database_url):
    await library.add("parking.md", "Visitors park in bay seven.")
    before = everything(database_url)
    assert "not empty" in (await call("restore", saved))["error"]
    assert everything(database_url) == before


async def test_a_table_of_someone_else_s_is_named_and_does_not_stop_the_restore(database_url, target, file):
    query(database_url, "CREATE TABLE notes (id serial)")
    await call("backup", file)
    reply = await call("restore", file, url=target)
    assert reply["documents"] == 0 and "not restored: notes" in reply["stderr"]


async def test_a_file_that_cannot_be_restored_changes_nothing(saved, target):
    async with open_services(load_settings(database_url=target)) as services:
        await services.engine.warm_up()
    before, whole = everything(target), saved.read_bytes()

    def foreign_zip():
        with ZipFile(saved, "w") as other:
            other.writestr("word/document.xml", "<w/>")

    def two_statements(manifest, _):
        manifest["tables"]["vectors"]["indexes"]["extra"] = "CREATE INDEX ON vectors (hash); SELECT 1"

    for spoil, named in [
        (lambda: saved.write_bytes(whole[: len(whole) // 2]), "cut short"),
        (lambda: saved.write_bytes(b""), "not a Vouch backup"),
        (lambda: saved.write_text("-- PostgreSQL database dump"), "not a Vouch backup"),
        (foreign_zip, "not a Vouch backup"),
        (saved.unlink, "Cannot read"),
        (lambda: rewrite(saved, lambda manifest, _: manifest.update(format=2, tables=7)), "Upgrade Vouch"),
        (lambda: rewrite(saved, lambda manifest, _: manifest.update(schema_version=9999)), "Upgrade Vouch"),
        (lambda: rewrite(saved, lambda _, members: members.pop("tables/passages")), "damaged"),
        (lambda: rewrite(saved, lambda _, members: members.update({"tables/versions": b""})), "nothing was changed"),
        (lambda: rewrite(saved, two_statements), "nothing was changed"),
    ]:
        saved.write_bytes(whole)
        spoil()
        assert named in (await call("restore", saved, url=target))["error"]
    assert everything(target) == before


async def test_a_backup_that_was_edited_and_packed_again_is_blamed_and_not_the_server(saved, target):
    whole = saved.read_bytes()

    def pack_again(folder):
        with ZipFile(saved) as old:
            members = {name: old.read(name) for name in sorted(old.namelist())}
        with ZipFile(saved, "w") as new:
            for name, content in members.items():
                new.writestr(folder + name, content)

    def edit(change):
        return lambda: rewrite(saved, change)

    for spoil in [
        lambda: pack_again(""),
        lambda: pack_again("unpacked/"),
        edit(lambda _, members: members.update({"tables/documents": b"a line of my own\n"})),
        edit(lambda _, members: members.update({"tables/documents": members["tables/documents"] * 2})),
        edit(lambda _, members: members.update({"tables/versions": b""})),
        edit(lambda manifest, _: manifest["tables"]["documents"]["columns"].append("colour")),
        edit(lambda manifest, _: manifest["tables"].pop("vectors")),
        edit(lambda manifest, _: manifest.update(schema_version=1)),
        edit(lambda manifest, _: manifest.update(schema_version=0, tables={})),
    ]:
        saved.write_bytes(whole)
        spoil()
        error = (await call("restore", saved, url=target))["error"]
        assert "as `vouch backup` wrote it" in error and "free space" not in error
    assert query(target, "SELECT FROM pg_tables WHERE schemaname = 'vouch'") == []


async def test_a_restore_that_fills_the_server_s_disk_says_so(saved, target):
    query(
        target,
        "CREATE FUNCTION public.no_room() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN "
        "RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device'; END $$; "
        "CREATE EVENT TRIGGER no_room ON ddl_command_start WHEN TAG IN ('DROP INDEX') EXECUTE FUNCTION no_room()",
    )
    error = (await call("restore", saved, url=target))["error"]
    assert "disk is full" in error and "Nothing was changed" in error and "doctor" not in error


async def test_damage_anywhere_is_noticed_or_harmless(saved):
    def contents():
        manifest = archive.verified(saved)
        with ZipFile(saved) as members:
            return manifest, [members.read(archive.member(table)) for table in manifest.tables]

    whole, expected, dice = saved.read_bytes(), contents(), random.Random(0)
    for place in dice.sample(range(len(whole)), 200):
        saved.write_bytes(whole[:place])
        with pytest.raises(VouchError):
            contents()
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << dice.randrange(8)]) + whole[place + 1 :])
        with suppress(VouchError):
            assert contents() == expected


async def test_a_backup_that_fails_keeps_the_last_one(saved, target, monkeypatch):
    async def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    whole = saved.read_bytes()
    assert "nothing to back up" in (await call("backup", saved, url=target))["error"]
    monkeypatch.setattr(save, "_copy", full_disk)
    assert f"The disk that holds {saved} is full" in (await call("backup", saved))["error"]
    assert saved.read_bytes() == whole and list(saved.parent.iterdir()) == [saved]


async def test_a_backup_replaces_no_other_file(database_url, file):
    file.write_text("The only copy of the handbook.")
    for taken in (file, file.parent):
        assert "left alone" in (await call("backup", taken))["error"]
    assert "Cannot write" in (await call("backup", file.parent / "missing/backup"))["error"]
    assert file.read_text() == "The only copy of the handbook."
