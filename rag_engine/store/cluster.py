"""The Postgres that Vouch runs for itself when VOUCH_DATABASE_URL is unset."""

import os
import sys
from pathlib import Path

from rag_engine.errors import VouchError
from rag_engine.store import cluster_socket

_OWN_POSTGRES = "set VOUCH_DATABASE_URL to your own Postgres with pgvector"


def start(home: Path) -> str:
    """Make sure that the home's server is running, and return a conninfo that is the same every time.

    The server outlives the caller. Blocks; it is cheap when the server is already up.
    """
    _check_platform()
    data = _data_folder(home)
    try:
        host = cluster_socket.host(data)
        if not cluster_socket.is_ready(host):
            _bring_up(data, host)
    except OSError as error:
        as_root = " (as root, Vouch must be able to switch to another user)" if os.geteuid() == 0 else ""
        raise VouchError(
            f"The local database in {data} could not be started: {error}. "
            f"Check permissions and free space{as_root}, or {_OWN_POSTGRES}."
        ) from error
    return cluster_socket.conninfo(host)


def stop(home: Path) -> bool:
    """Stop the home's server and wait until it has gone. Return False if it was not running."""
    data = _data_folder(home)
    try:
        if not data.exists():
            return False
        from rag_engine.store import cluster_server

        return cluster_server.stop(data)
    except OSError as error:
        raise VouchError(
            f"The local database in {data} could not be stopped: {error}. Run this as the user who started it."
        ) from error


def _data_folder(home: Path) -> Path:
    return home.expanduser().resolve() / "postgres" / "data"


def _check_platform() -> None:
    if sys.platform not in ("linux", "darwin"):
        raise VouchError(f"Vouch runs its own database only on Linux and macOS. Please {_OWN_POSTGRES}.")
    if sys.platform != "linux" and os.geteuid() == 0:
        raise VouchError(f"Postgres will not run as root here. Run Vouch as an ordinary user, or {_OWN_POSTGRES}.")


def _bring_up(data: Path, host: Path) -> None:
    # Imported late: these need POSIX, and most commands find the server running.
    from rag_engine.store import binaries, cluster_server

    try:
        cluster_server.start(data, host)
    except binaries.InstallError as error:
        raise VouchError(
            f"Postgres could not be installed from conda-forge: {error}\n"
            f"The first run needs the internet. Check the connection and try again, or {_OWN_POSTGRES}."
        ) from error
