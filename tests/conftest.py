"""One real Postgres for the run, and a fresh database in it for each test."""

import asyncio
import gc
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import psycopg
import pytest
from cryptography.hazmat.primitives import serialization
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from hypothesis.internal.conjecture import providers
from psycopg.conninfo import make_conninfo
from typer.testing import CliRunner

from bot.app import open_services
from bot.cli import app
from bot.settings import load_settings
from rag_engine.store import cluster
from rag_engine.store.database import open_database
from tests.fakes.claude import FakeClaude
from tests.fakes.claude.roles import agreeable
from tests.support.library import Library
from tests.support.model_outputs import shared_outputs

MEMORY = "/dev/shm"
POSTGRES_SETTINGS = {
    # Nothing here has to outlive a power cut, or to reach a replica.
    "fsync": "off",
    "full_page_writes": "off",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "wal_init_zero": "off",
    "shared_preload_libraries": "plpgsql, vector",  # Or each of thousands of connections loads them.
}

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")
# Hypothesis also draws on the constants of whichever modules are imported, which depends on the tests that ran before.
providers._get_local_constants = lambda: providers._local_constants
# A shell starts a background job with Ctrl-C ignored, and the processes that tests interrupt would inherit that.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, lambda *_: None)
# With Python's threshold of 700, the collector takes a fifth of the time of the imports.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()  # The modules live until the end, so no collection needs to look through them.


@pytest.fixture(autouse=True, scope="session")
def _no_settings_of_the_developer(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("VOUCH_", "ANTHROPIC_", "SLACK_", "MICROSOFT_", "OTEL_")):
                patch.delenv(name)
        patch.chdir(tmp_path_factory.mktemp("cwd"))  # Away from any .env file.
        yield


@pytest.fixture(autouse=True, scope="session")
def _each_text_through_a_model_once(tmp_path_factory, worker_id):
    own = tmp_path_factory.getbasetemp()
    with shared_outputs((own if worker_id == "master" else own.parent) / "model-outputs.sqlite"):
        yield


@pytest.fixture(autouse=True, scope="session")
def _each_private_key_checked_once():
    """Loading an RSA key tests its primes, and the connectors' SDKs load theirs for every sign-in."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(serialization, "load_pem_private_key", cache(serialization.load_pem_private_key))
        yield


@pytest.fixture(scope="session")
def postgres_home():
    """In memory if there is room, because each test's database is hundreds of files. A container may offer 64 MB."""
    has_room = os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > 4 << 30
    with TemporaryDirectory(prefix="vouch-tests-", dir=MEMORY if has_room else None) as home:
        yield Path(home)


@pytest.fixture(scope="session")
def postgres(postgres_home):
    with psycopg.connect(cluster.start(postgres_home), autocommit=True) as connection:
        for name, value in POSTGRES_SETTINGS.items():
            connection.execute(f"ALTER SYSTEM SET {name} = {value}")
        connection.execute("CREATE DATABASE migrated")
    cluster.stop(postgres_home)
    address = cluster.start(postgres_home)

    async def migrate():
        async with open_database(load_settings(database_url=make_conninfo(address, dbname="migrated")).database):
            pass

    asyncio.run(migrate())
    yield address
    cluster.stop(postgres_home)


@pytest.fixture
def database_url(postgres, monkeypatch, tmp_path):
    """Points the environment at a new database."""
    name = f"test_{uuid4().hex}"
    url = make_conninfo(postgres, dbname=name)
    monkeypatch.setenv("VOUCH_DATABASE_URL", url)
    monkeypatch.setenv("VOUCH_HOME", str(tmp_path / "home"))
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE migrated STRATEGY file_copy")
        yield url
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
async def services(database_url):
    async with open_services(load_settings()) as services:
        yield services


@pytest.fixture
def library(services):
    return Library(services)


@pytest.fixture
async def claude(monkeypatch):
    """List this before `services` or `library`, which read the environment."""
    async with FakeClaude() as claude:
        for name, value in claude.env().items():
            monkeypatch.setenv(name, value)
        yield agreeable(claude)
        assert claude.refusals == []


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def vouch(database_url):
    """Runs the installed command."""

    def run(*arguments, stdin="", **env):
        command = [Path(sys.executable).with_name("vouch"), *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=os.environ | env, timeout=600)
        return Run(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def vouch_here(database_url):
    """Runs a command in this process, which saves seconds. Its log is not in `err`."""

    def run(*arguments, stdin="", **env):
        invoke = partial(CliRunner().invoke, app, list(map(str, arguments)), stdin, env, catch_exceptions=False)
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            done = invoke()
        else:
            with ThreadPoolExecutor(1) as thread:  # The command runs a loop of its own.
                done = thread.submit(invoke).result()
        return Run(done.exit_code, done.stdout, done.stderr)

    return run
