"""Create, start, recover and stop the Postgres server of one data folder."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

from rag_engine.errors import VouchError
from rag_engine.store import binaries, cluster_process, cluster_socket

_START_SECONDS = 120  # Seconds. Recovery after a crash can be slow on a small disk.
_GRACE = 20  # Seconds allowed for a clean shutdown.

# Given on the command line, so that they also reach data folders made by an earlier Vouch.
_SETTINGS = {
    "listen_addresses": "",
    "port": str(cluster_socket.PORT),
    "unix_socket_directories": ".",  # The data folder, however long its path.
    "unix_socket_permissions": "0700",
    # Documents are private, and even an error's first line can quote a value. For the log, `log` ranks above `error`.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_statement": "none",
    "log_min_duration_statement": "-1",
    "log_checkpoints": "off",
    "jit": "off",
    "io_method": "sync",
    "max_wal_size": "256MB",
    "maintenance_work_mem": "256MB",  # An HNSW index builds far faster in memory.
    "random_page_cost": "1.1",
    # A container's /dev/shm holds 64 MB, and systemd empties a user's share of it at logout.
    "dynamic_shared_memory_type": "mmap",
    "max_parallel_workers_per_gather": "0",
    "max_parallel_maintenance_workers": "0",
}


def start(data: Path, host: Path) -> None:
    """Return once the server takes connections, whatever state it was left in."""
    data.parent.parent.mkdir(parents=True, exist_ok=True)
    data.parent.mkdir(mode=0o700, exist_ok=True)
    with cluster_process.locked(data.parent):
        if data.exists():
            if _comes_up(data, host):
                return
            _check_version(data)
            _halt(data)
        programs = binaries.install()
        with _new_log(data) as log:
            if not data.exists():
                _create(data, programs, log)
            if data.stat().st_uid == 0:  # Restored from a backup by root.
                cluster_process.give_to_server(data)
            data.chmod(0o700)
            # No server is alive, but Postgres would trust these if their pid has been reused.
            (data / "postmaster.pid").unlink(missing_ok=True)
            (data / f"{cluster_socket.SOCKET}.lock").unlink(missing_ok=True)
            cluster_process.launch(programs / "postgres", data, _SETTINGS, log)
        _wait(lambda: cluster_socket.is_ready(host) or not cluster_process.is_alive(data), _START_SECONDS)
        if not cluster_socket.is_ready(host):
            raise _failure("did not start", data)


def stop(data: Path) -> bool:
    with cluster_process.locked(data.parent):
        was_alive = cluster_process.is_alive(data)
        _halt(data)
        return was_alive


def _comes_up(data: Path, host: Path) -> bool:
    """Wait for a server that is starting or recovering. False if there is none, or it has lost its socket."""

    def is_hopeless() -> bool:
        if not cluster_process.is_alive(data) or not cluster_process.has_postmaster(data):
            return True
        # A server that was launched a moment ago has no socket yet.
        return not _wait((data / cluster_socket.SOCKET).exists, 1)

    if not _wait(lambda: cluster_socket.is_ready(host) or is_hopeless(), _START_SECONDS):
        raise _failure("is running but takes no connections", data)
    return cluster_socket.is_ready(host)


def _halt(data: Path) -> None:
    def is_gone(at_once: bool) -> bool:
        if not cluster_process.is_alive(data):
            return True
        cluster_process.shut_down(data, at_once=at_once)
        return False

    if not _wait(lambda: is_gone(False), _GRACE) and not _wait(lambda: is_gone(True), _GRACE):
        raise VouchError(
            f"The database in {data} is held by a server that Vouch cannot stop, perhaps in another container. "
            "Run `vouch db stop` where it was started."
        )


def _check_version(data: Path) -> None:
    if not (data / "PG_VERSION").exists():
        raise VouchError(
            f"{data} is not a complete database: it has no PG_VERSION. "
            "Restore it from a backup, or move it away to start afresh."
        )
    major = (data / "PG_VERSION").read_text(errors="replace").strip()
    if major != binaries.MAJOR:
        raise VouchError(
            f"{data} was made by Postgres {major}, and this Vouch runs Postgres {binaries.MAJOR}. Convert it with "
            f"pg_upgrade, or serve it with Postgres {major} yourself and set VOUCH_DATABASE_URL."
        )


def _create(data: Path, programs: Path, log: IO[bytes]) -> None:
    """Build the data folder under another name, so that it exists whole or not at all."""
    for abandoned in data.parent.glob("unfinished-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = Path(tempfile.mkdtemp(prefix="unfinished-", dir=data.parent))
    cluster_process.lend_to_nobody(draft)
    initdb: list[str | Path] = [
        programs / "initdb",
        f"--username={cluster_socket.USER}",
        "--auth-local=trust",  # The folder's permissions are the lock on the door.
        "--auth-host=reject",
        "--no-instructions",
        "--encoding=UTF8",
        # The built-in provider knows Unicode, and no system upgrade can reorder its indexes.
        "--locale=C",
        "--locale-provider=builtin",
        "--builtin-locale=C.UTF-8",
    ]
    single_user: list[str | Path] = [programs / "postgres", "--single", "--exit_on_error=on", "postgres"]
    create_database = f"CREATE DATABASE {cluster_socket.DATABASE}\n".encode()
    if not (
        cluster_process.run(initdb, draft, log) and cluster_process.run(single_user, draft, log, stdin=create_database)
    ):
        raise _failure("could not be created", data)
    cluster_process.give_to_server(draft)
    draft.rename(data)


def _log_path(data: Path) -> Path:
    return data.with_name("server.log")


def _new_log(data: Path) -> IO[bytes]:
    """Keep the log of the last run, which says why it ended, and no older one."""
    path = _log_path(data)
    if path.exists():
        path.replace(path.with_suffix(".log.old"))
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600), "ab")


def _failure(what: str, data: Path) -> VouchError:
    path = _log_path(data)
    tail = "\n".join(path.read_text(errors="replace").strip().splitlines()[-8:])
    return VouchError(
        f"The local database {what}. {path} ends:\n{tail}\n"
        "Put that right and try again, or set VOUCH_DATABASE_URL to your own Postgres with pgvector."
    )


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
