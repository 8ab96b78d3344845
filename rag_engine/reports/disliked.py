"""The documents whose answers get the most thumbs down."""

from dataclasses import dataclass
from uuid import UUID

from rag_engine.audience import Viewer
from rag_engine.reports.activity import without_folders
from rag_engine.reports.days import IN_PERIOD, Days
from rag_engine.store.database import Database

_DISLIKED = f"""
WITH thumbs AS (
    SELECT DISTINCT f.answer_id, f.person, v.document_id FROM feedback f JOIN questions q USING (answer_id)
    JOIN citations c USING (answer_id) JOIN versions v ON v.id = c.version_id
    WHERE NOT f.helpful AND {IN_PERIOD}
), worst AS (
    SELECT d.id, count(*) AS dislikes FROM thumbs JOIN readable_documents(%(viewer)s::text[]) d ON d.id = document_id
    GROUP BY d.id ORDER BY dislikes DESC, d.id LIMIT %(limit)s
)
SELECT worst.*, v.title FROM worst, LATERAL (SELECT title FROM current_versions WHERE document_id = worst.id OFFSET 0) v
ORDER BY dislikes DESC, title
"""


@dataclass(frozen=True)
class Disliked:
    id: UUID
    title: str
    dislikes: int


async def most_disliked(db: Database, viewer: Viewer, days: Days, limit: int) -> list[Disliked]:
    rows = await db.all(_DISLIKED, days.parameters | {"viewer": viewer.sql, "limit": limit})
    return [Disliked(row["id"], without_folders(row["title"]), row["dislikes"]) for row in rows]
