"""What people ask most, and what goes unanswered. A topic is a group of questions, as one viewer may see it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from rag_engine.audience import Viewer
from rag_engine.language.text import shorten
from rag_engine.reports.activity import without_folders
from rag_engine.reports.days import (
    ANSWERED,
    IN_PERIOD,
    READABLE,
    READABLE_DOCUMENTS,
    UNANSWERED,
    WITH_REVIEWS,
    Days,
)
from rag_engine.reports.shared_words import LEAST_PEOPLE, is_among, shared_words
from rag_engine.store.database import Database, fetch_all

GapKind = Literal["missing", "other_words", "covered"]
_SAMPLE, _OTHERS, _LONGEST, _NAME_WORDS = 30, 4, 300, 3

_COLUMNS = "q.answer_id, q.group_id, q.private, q.asker, q.created_at"
_ALL = f"""seen AS NOT MATERIALIZED (
    SELECT {_COLUMNS}, {ANSWERED} AS answered FROM {WITH_REVIEWS} WHERE {IN_PERIOD} AND {READABLE}
)"""
_UNANSWERED = f"""{UNANSWERED}, seen AS MATERIALIZED (
    SELECT {_COLUMNS}, false AS answered FROM unanswered q WHERE {READABLE}
)"""
_TOPICS = f"""
parts AS (
    SELECT group_id, private, count(*), count(*) FILTER (WHERE answered) AS answered, max(created_at) AS last_asked
    FROM seen WHERE group_id IS NOT NULL GROUP BY group_id, private
    HAVING NOT private OR (%(private)s AND count(DISTINCT asker) FILTER (WHERE private) >= {LEAST_PEOPLE})
), topics AS (
    SELECT group_id, sum(count)::int AS count, sum(answered)::int AS answered,
        coalesce(sum(count) FILTER (WHERE private), 0)::int AS private,
        max(last_asked) FILTER (WHERE NOT private) AS last_asked
    FROM parts GROUP BY group_id ORDER BY count DESC, last_asked DESC NULLS LAST, group_id
    LIMIT %(limit)s OFFSET %(offset)s
)
"""
# A topic's newest public questions, or if it has none, one from each of its people.
_SAMPLES = """
SELECT t.*, CASE WHEN t.last_asked IS NOT NULL THEN ARRAY(
    SELECT answer_id FROM seen WHERE group_id = t.group_id AND NOT private ORDER BY created_at DESC LIMIT %(sample)s
) ELSE ARRAY(
    SELECT DISTINCT ON (asker) answer_id FROM seen WHERE group_id = t.group_id AND asker IS NOT NULL
    ORDER BY asker, created_at DESC LIMIT %(sample)s
) END AS sample
FROM topics t ORDER BY count DESC, last_asked DESC NULLS LAST, group_id
"""
_WORDS = """
SELECT a.id, left(a.standalone, 1000) AS text, q.wording, q.group_id, q.private
FROM questions q JOIN readable_answers(%(viewer)s::text[]) a ON a.id = q.answer_id
WHERE q.answer_id = ANY (%(answers)s::uuid[]) ORDER BY q.created_at DESC
"""
_GAPS = """
SELECT g.wording, g.kind, g.term, g.meaning, v.document_id, v.title,
    c.id AS verified_id, c.question AS verified_question
FROM gaps g LEFT JOIN readable_versions(%(viewer)s::text[], NULL) v ON v.id = g.version_id
LEFT JOIN readable_verified(%(viewer)s::text[]) c ON c.id = g.verified_id AND c.state = 'active'
WHERE g.wording = ANY (%(wordings)s::bigint[]) AND (g.version_id IS NULL OR v.id IS NOT NULL)
"""


@dataclass(frozen=True)
class Gap:
    """Why a topic goes unanswered."""

    kind: GapKind
    """`covered` if a search finds an answer as the question stands, and `other_words` if it does with `meaning`."""
    term: str | None
    meaning: str | None
    document_id: UUID | None
    title: str | None
    verified_id: UUID | None
    """The answer to a close question."""
    verified_question: str | None


@dataclass
class Topic:
    count: int
    private: int
    """How many of `count` were asked in private. Until enough people have, those are not counted at all."""
    answered: int
    last_asked: datetime | None
    """In public."""
    example: UUID
    """The answer to its most frequent question, which may be private."""
    wording: int
    """The example's."""
    question: str | None = None
    """Its most frequent public question."""
    others: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    """Without a public question, those that enough of its people have used, the commonest first."""
    gap: Gap | None = None

    @property
    def name(self) -> str:
        return self.question or ", ".join(sorted(self.words[:_NAME_WORDS]))


async def list_topics(
    db: Database, viewer: Viewer, days: Days, *, unanswered: bool, limit: int, offset: int = 0, private: bool = True
) -> list[Topic]:
    """The most asked first. With `unanswered`, only such questions count, and without `private`, only public ones."""
    given = days.parameters | {"viewer": viewer.sql, "private": private, "sample": _SAMPLE}
    query = f"WITH {READABLE_DOCUMENTS}, {_UNANSWERED if unanswered else _ALL}, {_TOPICS} {_SAMPLES}"
    async with db.transaction() as connection:
        await connection.execute("SET LOCAL work_mem = '32MB'")  # A year's questions are then sorted in memory.
        rows = await fetch_all(connection, query, given | {"limit": limit, "offset": offset})
    samples = defaultdict(list)
    for asked in await db.all(_WORDS, given | {"answers": [answer for row in rows for answer in row["sample"]]}):
        samples[asked["group_id"]].append(asked)
    topics = [_topic(row, samples[row["group_id"]]) for row in rows if row["group_id"] in samples]
    if unanswered:
        await _add_gaps(db, viewer, topics)
    return topics


def _topic(row: dict[str, Any], sample: Sequence[dict[str, Any]]) -> Topic:
    newest = {asked["wording"]: asked for asked in reversed(sample)}
    ranked = [newest[wording] for wording, _ in Counter(asked["wording"] for asked in sample).most_common()]
    topic = Topic(
        row["count"], row["private"], row["answered"], row["last_asked"], ranked[0]["id"], ranked[0]["wording"]
    )
    if any(asked["private"] for asked in sample):
        topic.words = shared_words([asked["text"] for asked in sample])
    else:
        texts = [shorten(" ".join(asked["text"].split()), _LONGEST) for asked in ranked[: 1 + _OTHERS]]
        topic.question, *topic.others = texts
    return topic


async def _add_gaps(db: Database, viewer: Viewer, topics: Sequence[Topic]) -> None:
    named = {topic.wording: topic for topic in topics if topic.name}
    for row in await db.all(_GAPS, {"viewer": viewer.sql, "wordings": list(named)}):
        topic = named[row.pop("wording")]
        if topic.question or not row["term"] or is_among(row["term"], topic.words):
            row["title"] = row["title"] and without_folders(row["title"])
            topic.gap = Gap(**row)
