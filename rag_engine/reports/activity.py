"""The questions of a period. What may not be shown is left behind in SQL, so no later step can leak it."""

import re
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from rag_engine.audience import Viewer
from rag_engine.reports.days import IN_PERIOD, READABLE_DOCUMENTS, UNANSWERED, WITH_REVIEWS, Days
from rag_engine.store.database import Database

# An erased answer no longer says who could read its evidence, so its question is withheld too.
_ASKED = f"""
WITH {READABLE_DOCUMENTS}, {UNANSWERED}
SELECT q.created_at, q.status, q.seconds, q.input_tokens, q.output_tokens, a.confidence, r.state AS review,
    u.answer_id IS NOT NULL AS unanswered,
    CASE WHEN NOT a.private AND q.status <> 'erased'
        AND EXISTS (SELECT FROM readable_answers(%(viewer)s::text[]) shown WHERE shown.id = a.id)
        THEN a.standalone END AS question,
    (SELECT count(*) FROM feedback f WHERE f.answer_id = a.id AND f.helpful) AS likes,
    (SELECT count(*) FROM feedback f WHERE f.answer_id = a.id AND NOT f.helpful) AS dislikes,
    ARRAY(
        SELECT DISTINCT v.document_id FROM citations c JOIN versions v ON v.id = c.version_id WHERE c.answer_id = a.id
    ) AS documents
FROM {WITH_REVIEWS} JOIN answers a ON a.id = q.answer_id LEFT JOIN unanswered u ON u.answer_id = a.id
WHERE {IN_PERIOD} ORDER BY q.created_at
"""
_TITLES = """
SELECT d.id, v.title FROM readable_documents(%s::text[]) d JOIN current_versions v ON v.document_id = d.id
"""
_FOLDERS = re.compile(r"^(?:~?/|[A-Za-z]:[\\/]|\\\\|file:).*[\\/]")


@dataclass(frozen=True)
class Asked:
    created_at: datetime
    question: str | None
    """None if it was asked in private, or drew on a document that the viewer may not read."""
    status: str
    confidence: float
    review: str | None
    unanswered: bool
    seconds: float
    input_tokens: int
    output_tokens: int
    likes: int
    dislikes: int
    documents: list[UUID]
    """The cited ones."""


@dataclass(frozen=True)
class Activity:
    asked: list[Asked]
    titles: dict[UUID, str]
    """Of the documents that the viewer may read."""


async def load_activity(db: Database, viewer: Viewer, days: Days) -> Activity:
    rows = await db.all(_ASKED, days.parameters | {"viewer": viewer.sql})
    titles = {row["id"]: without_folders(row["title"]) for row in await db.all(_TITLES, [viewer.sql])}
    return Activity([Asked(**row) for row in rows], titles)


def without_folders(title: str) -> str:
    """Some programs store a file's path as its title."""
    return _FOLDERS.sub("", title)
