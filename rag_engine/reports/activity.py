"""The questions of a period. What may not be shown is left behind in SQL, so no later step can leak it."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal
from uuid import UUID

from rag_engine.audience import Viewer
from rag_engine.knowledge.answers import ERASED
from rag_engine.store.database import Database

Outcome = Literal["answered", "reviewed", "not_found", "other"]
_OUTCOMES: dict[str, Outcome] = {
    "answered": "answered",
    "verified": "answered",
    "caution": "reviewed",
    "needs_review": "reviewed",
    "not_found": "not_found",
}

# An erased answer no longer says who could read its evidence, so its question is withheld too.
_ASKED = """
SELECT a.created_at, a.confidence, a.followed_up, r.state AS review,
    CASE WHEN a.text = %(erased)s THEN 'erased' ELSE a.status END AS status,
    CASE WHEN NOT a.private AND a.text <> %(erased)s
        AND EXISTS (SELECT FROM readable_answers(%(viewer)s::text[]) shown WHERE shown.id = a.id)
        THEN a.standalone END AS question,
    (a.usage ->> 'seconds')::float AS seconds,
    (a.usage ->> 'input_tokens')::bigint AS input_tokens,
    (a.usage ->> 'output_tokens')::bigint AS output_tokens,
    (SELECT count(*) FROM feedback f WHERE f.answer_id = a.id AND f.helpful) AS likes,
    (SELECT count(*) FROM feedback f WHERE f.answer_id = a.id AND NOT f.helpful) AS dislikes,
    ARRAY(
        SELECT DISTINCT v.document_id FROM citations c JOIN versions v ON v.id = c.version_id WHERE c.answer_id = a.id
    ) AS documents
FROM answers a LEFT JOIN reviews r ON r.answer_id = a.id
WHERE a.created_at >= %(since)s AND a.status <> 'chitchat'
ORDER BY a.created_at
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
    followed_up: bool
    """It has had another reply since, or the same question has been answered."""
    seconds: float
    input_tokens: int
    output_tokens: int
    likes: int
    dislikes: int
    documents: list[UUID]
    """The cited ones."""

    @property
    def outcome(self) -> Outcome:
        return _OUTCOMES.get(self.status, "other")

    @property
    def answered(self) -> bool:
        if self.review == "approved":  # Approving "not found" answers nothing.
            return self.status != "not_found"
        return self.review == "revised" or (self.outcome == "answered" and self.review != "rejected")

    @property
    def unanswered(self) -> bool:
        if self.followed_up or self.review in ("approved", "revised"):
            return False
        return (
            self.status == "not_found"
            or self.review == "rejected"
            or (self.review == "lapsed" and self.status == "needs_review")
        )


@dataclass(frozen=True)
class Activity:
    asked: list[Asked]
    titles: dict[UUID, str]
    """Of the documents that the viewer may read."""


async def load_activity(db: Database, viewer: Viewer, since: datetime) -> Activity:
    rows = await db.all(_ASKED, {"erased": ERASED, "viewer": viewer.sql, "since": since})
    # Some programs store a file's path as its title.
    titles = {row["id"]: _FOLDERS.sub("", row["title"]) for row in await db.all(_TITLES, [viewer.sql])}
    return Activity(_with_later_answers([Asked(**row) for row in rows]), titles)


def _with_later_answers(asked: list[Asked]) -> list[Asked]:
    """Only a chat thread gets a late answer. Elsewhere, people ask again."""
    answered: set[str] = set()
    marked = []
    for one in reversed(asked):
        wording = " ".join(re.findall(r"\w+", (one.question or "").casefold()))
        marked.append(replace(one, followed_up=one.followed_up or wording in answered))
        if wording and one.answered:
            answered.add(wording)
    return marked[::-1]
