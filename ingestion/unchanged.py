"""Knows a file that has been ingested before by its bytes, so that it need not be read again."""

import hashlib
from functools import cache
from importlib import metadata
from typing import Any

from psycopg.types.json import Jsonb

from ingestion.content import RawDocument
from ingestion.index import Placement
from ingestion.settings import IngestionSettings
from rag_engine.store.database import Database

_KNOWN = """
SELECT v.title, v.passage_count AS passages, d.audience FROM documents d
JOIN versions v ON v.id = (SELECT max(id) FROM versions WHERE document_id = d.id) JOIN contents c ON c.version_id = v.id
WHERE d.origin = %(origin)s AND md5(d.source) = md5(%(source)s) AND c.reading = %(reading)s
AND d.audience = coalesce(%(audience)s, d.audience) AND d.tags @> %(tags)s AND d.url IS NOT DISTINCT FROM %(url)s
"""


def reading_of(raw: RawDocument, placement: Placement, settings: IngestionSettings) -> bytes:
    """A hash of all that decides what the file's version holds."""
    limits = (
        settings.files.max_pages,
        settings.files.max_rows,
        settings.files.max_unpacked_mb,
        settings.files.max_text_mb,
    )
    how = (_release(), raw.name, raw.media_type, raw.title, placement.effective, sorted(settings.privacy.mask), limits)
    return hashlib.sha256(ascii(how).encode() + hashlib.sha256(raw.data).digest()).digest()


async def known_document(db: Database, raw: RawDocument, placement: Placement, reading: bytes) -> dict[str, Any] | None:
    """Its title, passages and audience, if ingesting it again would change nothing."""
    given = {"origin": placement.origin, "source": raw.source, "url": raw.url, "reading": reading}
    return await db.one(_KNOWN, given | {"audience": placement.audience, "tags": Jsonb(dict(placement.tags))})


async def remember_reading(db: Database, version: int, reading: bytes) -> None:
    await db.execute("UPDATE contents SET reading = %s WHERE version_id = %s", [reading, version])


@cache
def _release() -> str:
    return metadata.version("vouchbot")
