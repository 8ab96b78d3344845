"""The days that a report or a page covers, and the pieces of SQL that say what became of their questions."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, Self

Outcome = Literal["answered", "reviewed", "not_found", "other"]
OUTCOMES: dict[str, Outcome] = {
    "answered": "answered",
    "verified": "answered",
    "caution": "reviewed",
    "needs_review": "reviewed",
    "not_found": "not_found",
}

IN_PERIOD = "q.created_at >= %(since)s AND q.created_at < %(until)s"
WITH_REVIEWS = "questions q LEFT JOIN reviews r ON r.answer_id = q.answer_id"

# As `readable_answers`, which is too slow for every question of a year. An erased answer no longer says who could read
# its evidence.
READABLE = """q.status <> 'erased' AND (TABLE readable) ?& q.evidence"""
READABLE_DOCUMENTS = """readable AS (
    SELECT coalesce(jsonb_object_agg(id, true), '{}') FROM readable_documents(%(viewer)s::text[])
)"""

# Approving "not found" answers nothing.
ANSWERED = """CASE r.state WHEN 'approved' THEN q.status <> 'not_found' WHEN 'revised' THEN true
    WHEN 'rejected' THEN false ELSE q.status IN ('answered', 'verified') END"""

# Only a chat thread gets a late answer. Elsewhere, people ask again.
UNANSWERED = f"""failed AS MATERIALIZED (
    SELECT q.* FROM {WITH_REVIEWS} WHERE {IN_PERIOD} AND NOT q.followed_up AND NOT q.mended AND CASE
        WHEN r.state IN ('approved', 'revised') THEN false
        ELSE q.status = 'not_found' OR r.state = 'rejected' OR (r.state = 'lapsed' AND q.status = 'needs_review') END
), repeated AS MATERIALIZED (
    SELECT q.* FROM questions q WHERE {IN_PERIOD} AND NOT q.private AND q.wording IN (SELECT wording FROM failed)
), answered AS MATERIALIZED (
    SELECT q.wording, max(q.created_at) AS at FROM repeated q LEFT JOIN reviews r ON r.answer_id = q.answer_id
    WHERE {ANSWERED} AND {READABLE} GROUP BY q.wording
), unanswered AS (
    SELECT q.* FROM failed q LEFT JOIN answered a USING (wording) WHERE a.at IS NULL OR a.at < q.created_at
)"""
"""Defines `unanswered`, after `READABLE_DOCUMENTS`."""


@dataclass(frozen=True)
class Days:
    """In UTC, with both ends included."""

    start: date
    end: date

    @classmethod
    def last(cls, count: int) -> Self:
        today = datetime.now(UTC).date()
        return cls(today - timedelta(days=count - 1), today)

    @property
    def count(self) -> int:
        return (self.end - self.start).days + 1

    @property
    def before(self) -> "Days":
        return Days(self.start - timedelta(days=self.count), self.start - timedelta(days=1))

    @property
    def parameters(self) -> dict[str, object]:
        since = datetime.combine(self.start, time.min, UTC)
        return {"since": since, "until": since + timedelta(days=self.count)}
