"""People's verdicts on answers, and their feedback."""

from uuid import UUID

from rag_engine.audience import Identity
from rag_engine.knowledge.answers import Record, ReviewState
from rag_engine.store.database import Connection, Database, fetch_one
from rag_engine.text import normalise

# Of two people who click at once, one updates the open row and the other finds it closed.
_DECIDE = """
INSERT INTO reviews VALUES (%(answer)s, %(state)s, %(by)s, now(), %(revision)s)
ON CONFLICT (answer_id) DO UPDATE
SET state = excluded.state, decided_by = excluded.decided_by, decided_at = now(), revision = excluded.revision
WHERE reviews.state = 'open'
RETURNING answer_id
"""

# Not the passages: an edit elsewhere moves their edges, and a quote may then lie across two of them.
_TEXT_NOW = """
SELECT v.title, c.sections FROM versions cited
JOIN readable_versions(%s::text[], %s::timestamptz) v ON v.document_id = cited.document_id
JOIN contents c ON c.version_id = v.id
WHERE cited.id = %s
"""


async def decide(
    connection: Connection, answer: UUID, state: ReviewState, by: Identity | None, revision: str | None = None
) -> bool:
    """Record the verdict, unless there is one already."""
    given = {"answer": answer, "state": state, "by": by and by.key, "revision": revision}
    return await fetch_one(connection, _DECIDE, given) is not None


async def evidence_changed(db: Database, record: Record) -> bool:
    """Whether a cited quote is no longer in the version in force. An edit elsewhere in the document is no change."""
    for citation in record.answer.citations:
        if citation.version_id is not None:
            if not (row := await db.one(_TEXT_NOW, [record.viewer.sql, record.answer.as_of, citation.version_id])):
                return True
            blocks = [block for section in row["sections"] for block in (*section["headings"], section["text"])]
            text = normalise(" ".join([row["title"], *blocks]))
            if any(normalise(line) not in text for line in citation.quote.split("\n")):
                return True
    return False


async def set_feedback(connection: Connection, answer: UUID, person: Identity, *, helpful: bool, given: bool) -> None:
    await connection.execute(
        "INSERT INTO feedback (answer_id, person, helpful) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"
        if given
        else "DELETE FROM feedback WHERE (answer_id, person, helpful) = (%s, %s, %s)",
        [answer, person.key, helpful],
    )
