"""A better reading of an unchanged file is no change of policy: it replaces the text of the version that is stored."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import date
from functools import cache
from importlib import metadata
from typing import Any
from uuid import UUID

from ingestion.content import Content
from ingestion.effective import REPEATABLE_VERSIONS, day_parameters
from rag_engine.language.inline_links import without_targets
from rag_engine.store.database import Database

REVISION = 2
"""Raise it when reading, masking or splitting gives another result. The next ingest or sync then reads every file."""

_CANDIDATES = f"""
SELECT v.id, v.hash, v.passage_count, c.reading, c.reader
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
        # No hash is kept of a file in which something was masked.
        read_otherwise = moved or row["reader"] != reader()
        if same_bytes or (read_otherwise and await _says_the_same(db, row["id"], content)):
            return SameVersion(row["id"], row["passage_count"], needs_rewrite=True)
    if rows and file.unchanged:
        return SameVersion(rows[0]["id"], rows[0]["passage_count"], needs_rewrite=True)
    return None


async def _says_the_same(db: Database, version: int, content: Content) -> bool:
    stored = await db.one(_TEXT, [version])
    if not stored or (stored["title"], stored["metadata"]) != (content.title, content.metadata):
        return False
    return _without_layout(stored["sections"]) == _without_layout(map(asdict, content.sections))


def _without_layout(sections: Iterable[Mapping[str, Any]]) -> list[tuple[list[str], list[str]]]:
    return [(list(section["headings"]), without_targets(section["text"]).split()) for section in sections]
