"""The reviews that wait for one reviewer, with the same question grouped and the most asked first."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel

from bot.chat.features.reviews.remit import Remit, visible
from bot.services import Services
from rag_engine.audience import Identity, Viewer
from rag_engine.language import as_plain, shorten, without_marks, without_targets
from rag_engine.retrieval import bare_wording
from rag_engine.store import Database

# A question that has joined another has no card, so it counts for a group and never stands for it.
_GROUPS = f"""
WITH members AS (
    SELECT v.*, coalesce(g.group_id, v.joined_to, v.id) AS group_id FROM ({visible("r.state = %(state)s")}) v
    LEFT JOIN review_groups g ON g.answer_id = coalesce(v.joined_to, v.id) AND NOT v.question_alone
), groups AS (
    SELECT count(*) AS asked, min(created_at) AS since, bool_or(private) AS in_private,
        array_agg(id ORDER BY joined_to IS NOT NULL, private, NOT has_evidence, reason IS NULL, created_at) AS answers,
        array_remove(array_agg(channel), NULL) AS channels, array_remove(array_agg(topic_id), NULL) AS topics,
        question_alone
    FROM members GROUP BY group_id, question_alone HAVING bool_or(joined_to IS NULL)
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
_PLACE = f"""{_GROUPS}, placed AS (
    SELECT *, lag(answers[1]) OVER in_order AS previous, lead(answers[1]) OVER in_order AS next,
        count(*) OVER () AS total
    FROM chosen WINDOW in_order AS (ORDER BY position)
)
SELECT * FROM placed WHERE answers && %(answers)s::uuid[]
"""
_MEMBERS = f"""
SELECT CASE WHEN v.question_alone THEN a.question ELSE a.standalone END AS question, r.comment
FROM ({visible("r.answer_id = ANY (%(answers)s::uuid[])")}) v JOIN answers a USING (id)
JOIN reviews r ON r.answer_id = a.id ORDER BY a.created_at
"""
_FILTERS = f"""{_GROUPS}
SELECT (SELECT count(*) FROM chosen) AS total,
    ARRAY(SELECT DISTINCT unnest(channels) FROM groups ORDER BY 1) AS channels, ARRAY(
        SELECT ARRAY[id::text, name] FROM topics WHERE NOT sensitive AND id IN (SELECT unnest(topics) FROM groups)
        ORDER BY lower(name)
    ) AS topics
"""


@dataclass(frozen=True)
class Selection:
    state: Literal["open", "lapsed"] = "open"
    topic: UUID | None = None
    channel: str | None = None
    """A public channel's key. Nothing tells where a private question was asked."""


class Group(BaseModel):
    """The reviews of one question."""

    answers: list[UUID]
    position: int
    since: datetime
    channels: list[str]
    in_private: bool


class PlacedGroup(Group):
    previous: UUID | None
    next: UUID | None
    total: int


class ListedGroup(Group):
    """With the review that stands for it."""

    id: UUID
    question: str
    draft: str | None
    markdown: bool
    is_backed: bool
    sources: list[str]
    reason: str | None
    topic: str | None

    @property
    def excerpt(self) -> str:
        text = without_marks(self.draft or "", len(self.sources))
        return shorten(" ".join((as_plain(text) if self.markdown else without_targets(text)).split()), 320)


class Summary(BaseModel):
    total: int
    """The number of groups in the selection."""
    channels: list[str]
    topics: list[tuple[UUID, str]]
    """These and the channels are all that there are to select."""


@dataclass(frozen=True)
class Voices:
    """What the people in a group wrote, each text once."""

    wordings: list[str]
    comments: list[str]

    def others_than(self, question: str) -> list[str]:
        return [wording for wording in self.wordings if bare_wording(wording) != bare_wording(question)]


async def count_open_reviews(services: Services, person: Identity | None, viewer: Viewer) -> int:
    """How many questions wait for this person's decision. No person means the one at the terminal."""
    remit = await Remit.of(services, person, viewer)
    if remit.is_empty:
        return 0
    [row] = await services.db.all(_COUNT, _given(remit, Selection()))
    return int(row["count"])


async def list_groups(
    db: Database, remit: Remit, selection: Selection, limit: int, offset: int = 0
) -> list[ListedGroup]:
    rows = await db.all(_PAGE, _given(remit, selection) | {"limit": limit, "offset": offset})
    return [ListedGroup(**row) for row in rows]


async def summarise(db: Database, remit: Remit, selection: Selection) -> Summary:
    [row] = await db.all(_FILTERS, _given(remit, selection))
    return Summary(**row)


async def groups_of(db: Database, remit: Remit, selection: Selection, answers: list[UUID]) -> list[PlacedGroup]:
    return [PlacedGroup(**row) for row in await db.all(_PLACE, _given(remit, selection) | {"answers": answers})]


async def voices_in(db: Database, remit: Remit, answers: list[UUID]) -> Voices:
    rows = await db.all(_MEMBERS, remit.sql | {"answers": answers})
    wordings = {bare_wording(row["question"]): row["question"] for row in reversed(rows)}
    return Voices(list(wordings.values()), list(dict.fromkeys(row["comment"] for row in rows if row["comment"])))


def _given(remit: Remit, selection: Selection) -> dict[str, Any]:
    return remit.sql | vars(selection)
