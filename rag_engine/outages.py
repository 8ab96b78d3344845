"""Failures of the machine or the database, which are no fault of the document or the question at hand."""

import errno
from pathlib import Path

import psycopg

DATABASE_FULL = (
    "The database's disk is full. Free some space on it (the local database is in VOUCH_HOME), "
    "or give the server more storage, and try again."
)


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return isinstance(error, psycopg.errors.DiskFull)


def disk_full(path: Path | str) -> str:
    return f"The disk that holds {path} is full. Free some space on it, and try again."
