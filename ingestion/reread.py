"""A better reading of an unchanged file is no change of policy: it replaces the text of the version that is stored."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from importlib import metadata
from typing import Any
from uuid import UUID

from ingestion.content import Content, Section
from ingestion.effective import REPEATABLE_VERSIONS, day_parameters
from ingestion.likeness import same_but_for_form, same_but_for_targets
from rag_engine.store.database import Database

REVISION = 3
"""Raise it when reading, masking or splitting gives another result. The next ingest or sync then reads every file."""

_CANDIDATES = f"""
SELECT v.id, v.hash, v.passage_count, v.recorded_at, c.reading, c.reader
FROM ({REPEATABLE_VERSIONS}) v JOIN contents c ON c.version_id = v.id ORDER BY v.id DESC
"""
_TEXT = "SELECT v.title, c.sections, c.metadata FROM versions v JOIN contents c ON c.version_id = v.id WHERE v.id = %s"


def reader() -> str:
    return f"{_release()}/{REVISION}"


@cache
def _release() -> str:
    return metadata.version("vouchbot")


@dataclass(frozen=True)
class File:
    """What is known of the file that was read."""

    hash: bytes | None = None
    unchanged: bool = False
    """Its source says that it is the one that was stored last."""
    touched: datetime | None = None
    is_web_page: bool = False
    """Its bytes may differ at every request."""


@dataclass(frozen=True)
class SameVersion:
    id: int
    passages: int
    needs_rewrite: bool


async def same_version(
    db: Database, document: UUID, day: date | None, content: Content, fingerprint: bytes, file: File, *, moved: bool
) -> SameVersion | None:
    """The stored version that this is a reading of. A document that has `moved` has another address for its links."""
    rows = await db.all(_CANDIDATES, day_parameters(document, day))
    for row in rows:
        if row["hash"] == fingerprint:
            return SameVersion(row["id"], row["passage_count"], needs_rewrite=row["reader"] != reader())
    for row in rows:
        same_bytes = file.hash is not None and row["reading"] == file.hash
        read_otherwise = moved or row["reader"] != reader()
        if same_bytes or (read_otherwise and await _seems_the_same(db, row, content, file)):
            return SameVersion(row["id"], row["passage_count"], needs_rewrite=True)
    if rows and file.unchanged:
        return SameVersion(rows[0]["id"], rows[0]["passage_count"], needs_rewrite=True)
    return None


async def _seems_the_same(db: Database, version: Mapping[str, Any], content: Content, file: File) -> bool:
    # No hash is kept of a file in which something was masked, and the first release kept none if it gave a warning.
    has_no_hash = version["reading"] is None
    if has_no_hash and file.touched and file.touched < version["recorded_at"]:
        return True
    if not (row := await db.one(_TEXT, [version["id"]])):
        return False
    sections = tuple(Section(tuple(each["headings"]), each["text"]) for each in row["sections"])
    stored = Content(row["title"], sections, row["metadata"])
    is_same = same_but_for_form if has_no_hash or file.is_web_page else same_but_for_targets
    return await asyncio.to_thread(is_same, stored, content)
