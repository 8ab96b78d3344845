"""Failures of the machine or the database, which are no fault of the document or the question at hand."""

import errno
import os
import shutil
from pathlib import Path

import psycopg

from rag_engine.errors import VouchError
from rag_engine.settings import DatabaseSettings

DATABASE_FULL = (
    "The database's disk is full. Free some space on it (the local database is in VOUCH_HOME), "
    "or give the server more storage, and try again."
)
_LEAST_ROOM = 16 * 2**20  # Postgres writes its log in files of this size.


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return isinstance(error, psycopg.errors.DiskFull)


def disk_full(path: Path | str) -> str:
    return f"The disk that holds {path} is full. Free some space on it, and try again."


def has_no_room(path: Path) -> bool:
    """Whether the disk is all but full. The path need not exist yet."""
    existing = next(folder for folder in (path, *path.parents) if os.path.exists(folder))  # noqa: PTH110 - never raises
    return shutil.disk_usage(existing).free < _LEAST_ROOM


def explain(error: Exception, settings: DatabaseSettings | None = None) -> str:
    """The cause and the cure, for a `VouchError`, a database that was lost, or a full disk."""
    if isinstance(error, psycopg.errors.DiskFull):
        return DATABASE_FULL
    if isinstance(error, OSError):
        return disk_full(error.filename or "Vouch's files")
    message = str(error)
    if not isinstance(error, VouchError):
        message = f"The database was lost ({' '.join(message.split())}). Try again."
    # On a full disk the local database crashes or does not start, and cannot even write the reason in its log.
    if settings and not settings.url and has_no_room(settings.home) and "is full" not in message:
        return f"{message}\n{disk_full(settings.home)}"
    return message
