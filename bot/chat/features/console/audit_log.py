"""Who changed what in the console, and when."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel

from rag_engine.audience import Identity, Viewer
from rag_engine.store import Database

# A change to a document that the reader may not read is left out, and one whose document is gone has no title.
_ENTRIES = """
SELECT a.*, (
    SELECT title FROM readable_history(%(viewer)s::text[]) v WHERE v.document_id = a.document_id
    ORDER BY v.id DESC LIMIT 1
), coalesce(
    (SELECT question FROM readable_verified(%(viewer)s::text[]) WHERE id = linked.id),
    (SELECT standalone FROM readable_answers(%(viewer)s::text[]) WHERE id = linked.id AND NOT private)
) AS question
FROM audit_log a, LATERAL (SELECT substring(a.link FROM '/([0-9a-f-]{36})$')::uuid AS id) linked
WHERE a.document_id IS NULL OR a.document_id IN (SELECT id FROM readable_documents(%(viewer)s::text[]))
ORDER BY a.id DESC LIMIT %(limit)s OFFSET %(offset)s
"""


class Entry(BaseModel):
    at: datetime
    person: str | None
    action: str
    subject: str
    link: str | None
    document_id: UUID | None
    title: str | None
    question: str | None
    """Of the review or the verified answer that it links to, if the reader may see that."""


async def record(
    db: Database, person: Identity | None, action: str, subject: str, link: str | None, document: UUID | None
) -> None:
    await db.execute(
        "INSERT INTO audit_log (person, action, subject, link, document_id) "
        "VALUES (%s, %s, %s, %s, (SELECT id FROM documents WHERE id = %s))",
        [person and person.key, action, subject, link, document],
    )


async def entries(db: Database, viewer: Viewer, limit: int, offset: int) -> list[Entry]:
    rows = await db.all(_ENTRIES, {"viewer": viewer.sql, "limit": limit, "offset": offset})
    return [Entry(**row) for row in rows]
