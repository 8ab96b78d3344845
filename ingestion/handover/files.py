"""The rows of `handed_files`, and the job that reads them. Only those rows and the job's key reach the worker."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from typing import Any
from uuid import UUID, uuid4

from pydantic import TypeAdapter

from ingestion.content import Content, RawDocument, Scanned
from ingestion.reread import reader
from ingestion.sandbox import parse
from ingestion.settings import FileSettings, IngestionSettings
from rag_engine.errors import VouchError
from rag_engine.store.database import Database
from rag_engine.store.jobs import Jobs

QUEUE = "reading"
_FILE = ("source", "name", "media_type", "url", "title", "scans_for_claude")
_LIMITS = {"max_pages", "max_rows", "max_unpacked_mb", "max_text_mb", "parse_seconds", "parse_memory_mb"}

_TAKE = """
UPDATE handed_files h SET data = NULL
FROM (SELECT id, data FROM handed_files WHERE id = %s AND reader = %s AND data IS NOT NULL FOR UPDATE) taken
WHERE h.id = taken.id RETURNING h.task, taken.data
"""
# One that is taken and not read, when its job starts, was in the hands of a worker that was killed.
_GIVE_UP = "DELETE FROM handed_files WHERE id = ANY (%s::uuid[]) AND data IS NULL AND content IS NULL"
_TAKE_BACK = """
WITH taken AS (
    DELETE FROM handed_files WHERE id = %(id)s AND (data IS NOT NULL OR content IS NOT NULL) RETURNING content
)
SELECT (SELECT content FROM taken),
    NOT EXISTS (SELECT FROM taken) AND EXISTS (SELECT FROM handed_files WHERE id = %(id)s) AS is_being_read
"""


async def hand_over(db: Database, jobs: Jobs, settings: IngestionSettings, files: Mapping[UUID, RawDocument]) -> None:
    options = {"limits": settings.files.model_dump(include=_LIMITS), "mask": sorted(settings.privacy.mask)}
    rows = [
        (key, _reader(), json.dumps(options | {"file": {name: getattr(raw, name) for name in _FILE}}), raw.data)
        for key, raw in files.items()
    ]
    async with db.transaction() as connection:
        await connection.cursor().executemany("INSERT INTO handed_files VALUES (%s, %s, %s, %b)", rows)
        await jobs.enqueue(connection, QUEUE, " ".join(map(str, files)), uuid4().hex)


async def read_handed(db: Database, settings: FileSettings, key: str) -> None:
    """The job. A file that it cannot read is left to its sender, who knows how to report that or to ask Claude."""
    files = [UUID(one) for one in key.split()]
    await db.execute(_GIVE_UP, [files])
    for file in files:
        if not (row := await db.one(_TAKE, [file, _reader()])):
            continue
        task: dict[str, Any] = json.loads(row["task"])
        raw = RawDocument(data=row["data"], **task["file"])
        try:
            content = await parse(raw, settings.model_copy(update=task["limits"]), frozenset(task["mask"]))
        except (VouchError, Scanned):
            await erase(db, [file])
        else:
            as_json = _contents().dump_json(content).decode()
            await db.execute("UPDATE handed_files SET content = %s WHERE id = %s", [as_json, file])


async def take_back(db: Database, file: UUID) -> tuple[bool, Content | None]:
    """Whether it is back, which it is unless a worker is reading it just now, and what a worker has made of it."""
    [row] = await db.all(_TAKE_BACK, {"id": file})
    return not row["is_being_read"], _contents().validate_json(row["content"]) if row["content"] else None


async def erase(db: Database, files: list[UUID]) -> None:
    await db.execute("DELETE FROM handed_files WHERE id = ANY (%s::uuid[])", [files])


async def erase_abandoned(db: Database) -> None:
    await db.execute("DELETE FROM handed_files WHERE handed_at < now() - interval '10 minutes'")


@cache
def _contents() -> TypeAdapter[Content]:
    return TypeAdapter(Content)


def _reader() -> str:
    return f"{reader()} with OCR" if find_spec("rapidocr") else reader()
