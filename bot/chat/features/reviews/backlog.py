"""The reviews that wait for one reviewer, with the same question grouped and the most asked first."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel

from bot.chat.features.reviews.remit import IN_REMIT, Remit
from bot.chat.queue.outbox import ADDRESSEE
from bot.services import Services
from rag_engine.audience import Identity, Viewer
from rag_engine.store import Database

_COLUMNS = """
a.id, a.created_at, a.private, a.topic_id, a.evidence <> '{}' AS has_evidence, r.state, r.reason, r.joined_to,
    CASE WHEN NOT a.private THEN (asked.address #>> '{conversation,place,platform}')
        || ':' || (asked.address #>> '{conversation,place,tenant}')
        || ':' || (asked.address #>> '{conversation,place,id}') END AS channel
"""
_STILL_GIVEN = "(%(terminal)s OR EXISTS (SELECT FROM readable_answers(a.audiences) given WHERE given.id = a.id))"


def visible(condition: str) -> str:
    """SQL for the reviews that chat shows a person. An owner who may not read the evidence has the question alone."""
    return f"""
    SELECT {_COLUMNS}, false AS question_alone
    FROM reviews r JOIN readable_answers(%(viewer)s::text[]) a ON a.id = r.answer_id
    LEFT JOIN outbox asked ON asked.answer_id = a.id
    WHERE {condition} AND {IN_REMIT} AND {_STILL_GIVEN}
    UNION ALL
    SELECT {_COLUMNS}, true
    FROM reviews r JOIN answers a ON a.id = r.answer_id JOIN outbox asked ON asked.answer_id = a.id
    WHERE {condition} AND a.topic_id = ANY (%(topics)s::uuid[]) AND r.reason IS NOT NULL AND {_STILL_GIVEN}
        AND EXISTS (SELECT FROM outbox WHERE subject = a.id AND kind = 'review' AND {ADDRESSEE} = %(person)s)
        AND NOT EXISTS (SELECT FROM readable_answers(%(viewer)s::text[]) readable WHERE readable.id = a.id)
    """


# A question that has joined another has no card, so it counts for a group and never stands for it.
_GROUPS = f"""
WITH members AS (
    SELECT v.*, coalesce(g.group_id, v.joined_to, v.id) AS group_id FROM ({visible("r.state = %(state)s")}) v
    LEFT JOIN review_groups g ON g.answer_id = coalesce(v.joined_to, v.id) AND NOT v.question_alone
), groups AS (
    SELECT count(*) AS asked, min(created_at) AS since, bool_or(private) AS in_private,
        array_agg(id ORDER BY joined_to IS NOT NULL, private, NOT has_evidence, reason IS NULL, created_at) AS answers,
        array_remove(array_agg(channel), NULL) AS channels, array_remove(array_agg(topic_id), NULL) AS topics,
        bool_or(question_alone) AS question_alone
    FROM members GROUP BY group_id HAVING bool_or(joined_to IS NULL)
), chosen AS (
    SELECT *, row_number() OVER (ORDER BY asked DESC, since, answers[1]) AS position FROM groups
    WHERE (%(topic)s::uuid IS NULL OR %(topic)s = ANY (topics))
        AND (%(channel)s::text IS NULL OR %(channel)s = ANY (channels))
)
"""
# The words of a question alone are the asker's own, since a rewording may draw on the evidence.
_DESCRIBED = """
SELECT c.*, a.id, r.reason, t.name AS topic,
    CASE WHEN question_alone THEN a.question ELSE a.standalone END AS question,
    CASE WHEN NOT question_alone THEN a.text END AS draft, a.markdown,
    NOT question_alone
        AND (a.similar_id IS NOT NULL OR EXISTS (SELECT FROM citations WHERE answer_id = a.id)) AS is_backed,
    ARRAY(SELECT title FROM citations WHERE answer_id = a.id AND NOT question_alone ORDER BY number) AS sources
FROM shown c JOIN answers a ON a.id = c.answers[1] JOIN reviews r ON r.answer_id = a.id
LEFT JOIN topics t ON t.id = c.topics[1] AND NOT t.sensitive ORDER BY position
"""
_PAGE = f"{_GROUPS}, shown AS (SELECT * FROM chosen ORDER BY position LIMIT %(limit)s OFFSET %(offset)s) {_DESCRIBED}"
_COUNT = f"{_GROUPS} SELECT count(*) FROM groups"


@dataclass(frozen=True)
class Selection:
    state: Literal["open", "lapsed"] = "open"
    topic: UUID | None = None
    channel: str | None = None
    """A public channel's key. Nothing tells where a private question was asked."""


class Group(BaseModel):
    """The reviews of one question. The draft is that of the first."""

    id: UUID
    answers: list[UUID]
    position: int
    question: str
    draft: str | None
    markdown: bool
    is_backed: bool
    sources: list[str]
    reason: str | None
    topic: str | None
    asked: int
    since: datetime
    channels: list[str]
    in_private: bool


async def count_open_reviews(services: Services, person: Identity | None, viewer: Viewer) -> int:
    """How many questions wait for this person's decision. No person means the one at the terminal."""
    remit = await Remit.of(services, person, viewer)
    if remit.is_empty:
        return 0
    [row] = await services.db.all(_COUNT, _given(remit, Selection()))
    return int(row["count"])


async def list_groups(db: Database, remit: Remit, selection: Selection, limit: int, offset: int = 0) -> list[Group]:
    return [Group(**row) for row in await db.all(_PAGE, _given(remit, selection) | {"limit": limit, "offset": offset})]


def _given(remit: Remit, selection: Selection) -> dict[str, Any]:
    return remit.sql | vars(selection)
