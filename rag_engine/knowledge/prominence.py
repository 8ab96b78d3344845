"""Hiding a document from answers, and preferring it to others. Neither changes who may read it."""

from uuid import UUID

from rag_engine.audience import Viewer
from rag_engine.knowledge.documents import Document, Prominence, record_access_change
from rag_engine.store.database import Database, fetch_one

_SET = "UPDATE documents SET prominence = %(to)s WHERE id = %(id)s AND prominence <> %(to)s RETURNING id"
_CITING = """
SELECT count(*) FROM readable_verified(%s::text[]) WHERE state = 'active' AND documents @> ARRAY[%s::uuid]
"""
_DOCUMENTS = """
SELECT d.*, v.title, v.passage_count AS passages, v.recorded_at AS updated_at
FROM readable_documents(%(viewer)s::text[]) d, LATERAL (SELECT * FROM current_versions WHERE document_id = d.id) v
WHERE {} ORDER BY lower(v.title), d.source LIMIT %(limit)s OFFSET %(offset)s
"""


async def set_prominence(db: Database, document: UUID, prominence: Prominence) -> None:
    """It holds from the next question on, in every process. Nobody gets a correction."""
    async with db.transaction() as connection:
        if await fetch_one(connection, _SET, {"id": document, "to": prominence}):
            await record_access_change(connection, document)


async def readable_document(db: Database, viewer: Viewer, document: UUID) -> Document | None:
    given = {"viewer": viewer.sql, "id": document, "limit": 1, "offset": 0}
    row = await db.one(_DOCUMENTS.format("d.id = %(id)s"), given)
    return Document(**row) if row else None


async def documents_of(db: Database, viewer: Viewer, versions: list[int]) -> dict[int, Document]:
    """The document of each of these versions, if the viewer may read it."""
    rows = await db.all("SELECT id, document_id FROM versions WHERE id = ANY (%s::bigint[])", [versions])
    given = {"viewer": viewer.sql, "ids": [row["document_id"] for row in rows], "limit": None, "offset": 0}
    found = {
        row["id"]: Document(**row) for row in await db.all(_DOCUMENTS.format("d.id = ANY (%(ids)s::uuid[])"), given)
    }
    return {row["id"]: found[row["document_id"]] for row in rows if row["document_id"] in found}


async def hidden_and_preferred(db: Database, viewer: Viewer, *, limit: int, offset: int = 0) -> list[Document]:
    given = {"viewer": viewer.sql, "limit": limit, "offset": offset}
    return [Document(**row) for row in await db.all(_DOCUMENTS.format("d.prominence <> 'normal'"), given)]


async def count_verified_citing(db: Database, viewer: Viewer, document: UUID) -> int:
    """They are not given while the document is hidden."""
    [row] = await db.all(_CITING, [viewer.sql, document])
    return int(row["count"])
