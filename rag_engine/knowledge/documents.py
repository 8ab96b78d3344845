"""Listing, showing and removing documents."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal
from urllib.parse import unquote, urlsplit
from uuid import UUID

from pydantic import BaseModel

from rag_engine.audience import Identity, Viewer
from rag_engine.knowledge.answers import erase_answers
from rag_engine.knowledge.disputes import concerned, settle
from rag_engine.knowledge.verified import suspend_changed, suspend_removed
from rag_engine.language.text import clean
from rag_engine.store.database import Connection, Database, fetch_one

Prominence = Literal["hidden", "normal", "preferred"]


class Document(BaseModel):
    id: UUID
    origin: str
    source: str
    url: str | None
    title: str
    owner: str | None
    audience: str
    tags: dict[str, str]
    passages: int
    updated_at: datetime
    access_list: UUID | None = None
    """Set if its source's permissions apply as well as its audience."""
    missing_since: datetime | None = None
    prominence: Prominence = "normal"


_LIST = """
SELECT d.*, v.title, v.passage_count AS passages, v.recorded_at AS updated_at
FROM permitted_documents(%s::text[]) d JOIN current_versions v ON v.document_id = d.id
WHERE (d.missing_since IS NOT NULL) = %s ORDER BY lower(v.title), d.source
"""

_SECTIONS = """
SELECT d.source, v.title, c.sections FROM readable_documents(%s::text[]) d
JOIN current_versions v ON v.document_id = d.id JOIN contents c ON c.version_id = v.id
WHERE d.id = %s
"""


async def list_documents(db: Database, viewer: Viewer, *, missing: bool = False) -> list[Document]:
    """With `missing`, only those that have vanished from their sources and are not erased yet."""
    return [Document(**row) for row in await db.all(_LIST, [viewer.sql, missing])]


async def find_documents(db: Database, viewer: Viewer, name: str, *, missing: bool = False) -> list[Document]:
    """The documents with that source or id (or its first eight characters), or else with that title or address."""
    documents = await list_documents(db, viewer, missing=missing)
    name = clean(name)  # A source keeps the file system's spelling of accents, so it is cleaned likewise.
    # Outside the terminal, a match would confirm a guess at a path on the server.
    by_source = viewer == Viewer.everything() or not name.startswith("/")
    exact = [d for d in documents if name in (str(d.id), str(d.id)[:8]) or (by_source and name == clean(d.source))]
    return exact or [d for d in documents if d.title.casefold() == name.casefold() or d.url == name]


def file_name(source: str) -> str:
    path = source
    if source.startswith(("http://", "https://")):
        path = unquote(urlsplit(source).path)
    return clean(path.rstrip("/").rpartition("/")[2])


async def document_text(db: Database, viewer: Viewer, document: UUID) -> str:
    row = await db.one(_SECTIONS, [viewer.sql, document])
    if not row:
        return ""
    return render_text(row["source"], row["title"], row["sections"])


def render_text(source: str, title: str, sections: Iterable[Mapping[str, Any]]) -> str:
    """The text as indexed: the title, unless it is only the file's name, then each heading before the text under it."""
    blocks: list[str] = []
    above: list[str] = []
    for section in sections:
        headings = list(section["headings"])
        blocks += [heading for n, heading in enumerate(headings, 1) if headings[:n] != above[:n]]
        blocks.append(section["text"])
        above = headings
    blocks = list(filter(None, blocks))
    if title.split() != file_name(source).split() and blocks[:1] != [title]:
        blocks.insert(0, title)
    return "\n\n".join(blocks)


async def remove_document(connection: Connection, document: UUID, by: Identity | None = None) -> None:
    """Erase the document, its history, and the text of every answer that drew on it. `by` gets no correction."""
    # Waits for answers that are being saved with this document as evidence, so that they are erased too.
    if await fetch_one(connection, "SELECT id FROM documents WHERE id = %s FOR UPDATE", [document]):
        await erase_answers(connection, document, by)
        await suspend_removed(connection, document)
        disputed = await concerned(connection, document)
        await connection.execute("DELETE FROM documents WHERE id = %s", [document])
        await settle(connection, disputed)
        await record_change(connection, document, "removed", None, None)


async def record_change(
    connection: Connection,
    document: UUID,
    kind: Literal["added", "updated", "relabelled", "removed", "withdrawn", "restored"],
    old_version: int | None,
    new_version: int | None,
) -> None:
    await connection.execute(
        "INSERT INTO changes (document_id, kind, old_version_id, new_version_id) VALUES (%s, %s, %s, %s)",
        [document, kind, old_version, new_version],
    )
    if kind in ("updated", "relabelled"):
        await suspend_changed(connection, document)
    await settle(connection, await concerned(connection, document))


async def record_access_change(connection: Connection, document_or_source: UUID) -> None:
    """Empties every process's search cache, and sends no correction."""
    await connection.execute(
        "INSERT INTO changes (document_id, kind, handled) VALUES (%s, 'access', true)", [document_or_source]
    )
    await settle(connection, await concerned(connection, document_or_source, access=True))
