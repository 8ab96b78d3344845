"""A real PgBouncer in front of a test's database, on a socket of its own."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

_LEFT_BEHIND = """
SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('client_encoding', 'application_name')
    AND (name NOT LIKE 'transaction%' OR setting <> reset_val) -- These end with the transaction, but keep their source.
UNION ALL SELECT 'LISTEN ' || pg_listening_channels()
UNION ALL SELECT 'PREPARE ' || name FROM pg_prepared_statements
UNION ALL SELECT 'a lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
UNION ALL SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
"""


def _program():
    if program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin"):
        return program
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return stop("PgBouncer is not installed. Install the package pgbouncer to run this test.")


@contextmanager
def pgbouncer(url, **settings):
    """Yields the address of the same database through the pooler, which has its defaults but for transaction mode."""
    program, server = _program(), conninfo_to_dict(url)
    host, identity = server["host"], {}
    with tempfile.TemporaryDirectory(dir="/tmp") as name:  # A socket's path must be short.
        folder = Path(name)
        if os.geteuid() == 0:  # PgBouncer refuses root. The server's id may enter its folder, but not those above.
            owner = Path(host).stat()
            identity, host = {"user": owner.st_uid, "group": owner.st_gid, "cwd": host}, "/proc/self/cwd"
            os.chown(folder, owner.st_uid, owner.st_gid)
        settings = {
            "pool_mode": "transaction",
            "unix_socket_dir": folder,
            "auth_type": "trust",
            "auth_file": folder / "users",
        } | settings
        lines = ["[databases]", f"* = host={host}", "[pgbouncer]", *(f"{k} = {v}" for k, v in settings.items())]
        (folder / "ini").write_text("\n".join(lines) + "\n")
        (folder / "users").write_text(f'"{server["user"]}" ""\n')
        with subprocess.Popen([program, "--quiet", folder / "ini"], **identity) as process:
            try:
                while not (folder / ".s.PGSQL.6432").exists():
                    assert process.poll() is None, "PgBouncer did not start."
                    time.sleep(0.01)
                yield make_conninfo(url, host=name, port=6432)
            finally:
                process.kill()


def left_behind(url):
    """The session state that the pooler's next clients would find, on any of its 20 connections to the server."""
    with ExitStack() as stack:
        clients = [stack.enter_context(psycopg.connect(url)) for _ in range(20)]
        return {name for client in clients for (name,) in client.execute(_LEFT_BEHIND)}
