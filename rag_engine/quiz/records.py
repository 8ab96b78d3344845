"""A learner's quiz questions, and how each went. Only that learner's own quizzes read them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal
from uuid import UUID, uuid4

from pydantic import BaseModel, Field

from rag_engine.answer import Citation
from rag_engine.audience import Viewer
from rag_engine.knowledge.scope import NOT_SUPERSEDED
from rag_engine.knowledge.superseded import STANDING_COLUMNS, standing_passage, standing_passages
from rag_engine.passage import Passage
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one

State = Literal["open", "right", "wrong", "dropped"]

_IN_FORCE = f"""
passages p JOIN readable_versions(%(audiences)s::text[], NULL) v ON v.id = p.version_id AND {NOT_SUPERSEDED}
JOIN documents d ON d.id = v.document_id
"""
_QUESTIONS = f"""
SELECT q.*, to_jsonb(cited) AS passage
FROM quiz_questions q, LATERAL (SELECT {STANDING_COLUMNS} FROM {_IN_FORCE} WHERE p.id = q.passage_id) cited
WHERE q.learner = %(learner)s AND
"""
_ATTEMPTS = """
SELECT v.document_id, p.version_id, p.headings, q.statement, q.answer, q.state = 'wrong' AS missed, q.asked_at
FROM quiz_questions q JOIN passages p ON p.id = q.passage_id JOIN versions v ON v.id = p.version_id
JOIN readable_documents(%(audiences)s::text[]) d ON d.id = v.document_id
WHERE q.learner = %(learner)s AND q.state IN ('right', 'wrong')
"""
_AROUND_MISTAKES = f"""
SELECT {STANDING_COLUMNS} FROM {_IN_FORCE}
WHERE (v.document_id, p.headings) IN (SELECT document_id, headings FROM ({_ATTEMPTS}) a WHERE missed) ORDER BY p.id
"""
# From passages, so that a document which was removed meanwhile leaves nothing here.
_SAVE = """
INSERT INTO quiz_questions (id, quiz, learner, number, total, passage_id, quote, statement, text, answer, again)
SELECT %(id)s, %(quiz)s, %(learner)s, %(number)s, %(total)s, id, %(quote)s, %(statement)s, %(text)s, %(answer)s,
    %(again)s
FROM passages WHERE id = %(passage_id)s FOR KEY SHARE
"""


class QuizQuestion(BaseModel):
    id: UUID = Field(default_factory=uuid4)
    quiz: UUID
    number: int
    total: int
    passage: Passage
    quote: str
    statement: str
    """The quote as it is shown."""
    text: str
    answer: str
    again: bool
    state: State = "open"
    comment: str = ""

    @property
    def citation(self) -> Citation:
        return Citation.of(self.passage, self.quote)


class Attempt(BaseModel):
    document_id: UUID
    version_id: int
    headings: tuple[str, ...]
    statement: str
    answer: str
    missed: bool
    asked_at: datetime


class Progress:
    """One learner's. A question is read only while its passage is in force, and they may read it."""

    def __init__(self, db: Database, learner: str, viewer: Viewer) -> None:
        self.db, self.viewer = db, viewer
        self._given: dict[str, Any] = {"learner": learner, "audiences": viewer.without_hidden().sql, "as_of": None}

    async def attempts(self) -> list[Attempt]:
        """Oldest first."""
        return [Attempt(**row) for row in await self.db.all(f"{_ATTEMPTS} ORDER BY q.asked_at", self._given)]

    async def passages_around_mistakes(self) -> list[Passage]:
        """As they read today."""
        return standing_passages(await self.db.all(_AROUND_MISTAKES, self._given))

    async def question(self, question: UUID) -> QuizQuestion | None:
        row = await self.db.one(f"{_QUESTIONS} q.id = %(id)s", self._given | {"id": question})
        return _unless_superseded(row) if row else None

    async def score(self, quiz: UUID) -> tuple[int, int]:
        """How many were right, of how many that were marked."""
        query = "SELECT state FROM quiz_questions WHERE learner = %(learner)s AND quiz = %(quiz)s"
        states = [row["state"] for row in await self.db.all(query, self._given | {"quiz": quiz})]
        return states.count("right"), states.count("right") + states.count("wrong")

    async def save(self, connection: Connection, questions: Sequence[QuizQuestion]) -> None:
        for question in questions:
            await connection.execute(_SAVE, self._given | dict(question) | {"passage_id": question.passage.id})

    async def ask_next(self, connection: Connection, quiz: UUID) -> QuizQuestion | None:
        waiting = f"{_QUESTIONS} q.quiz = %(quiz)s AND q.state = 'open' AND q.asked_at IS NULL ORDER BY q.number"
        rows = await fetch_all(connection, waiting, self._given | {"quiz": quiz})
        if not (question := next(filter(None, map(_unless_superseded, rows)), None)):
            return None
        await connection.execute("UPDATE quiz_questions SET asked_at = clock_timestamp() WHERE id = %s", [question.id])
        return question

    async def record(self, connection: Connection, marked: QuizQuestion) -> bool:
        """False means that another reply came first."""
        update = (
            "UPDATE quiz_questions SET state = %(state)s, comment = %(comment)s "
            "WHERE id = %(id)s AND learner = %(learner)s AND state = 'open' RETURNING id"
        )
        return await fetch_one(connection, update, self._given | dict(marked)) is not None

    async def stop(self, connection: Connection, question: UUID) -> list[UUID]:
        """Drop what is left of this question's quiz, and return those questions. They are no weak spots."""
        update = (
            "UPDATE quiz_questions SET state = 'dropped' WHERE learner = %(learner)s AND state = 'open' "
            "AND quiz = (SELECT quiz FROM quiz_questions WHERE id = %(id)s AND state = 'open') RETURNING id"
        )
        return [row["id"] for row in await fetch_all(connection, update, self._given | {"id": question})]


def _unless_superseded(row: dict[str, Any]) -> QuizQuestion | None:
    passage = standing_passage(row["passage"])
    if not passage or (row["passage"]["cuts"] and row["quote"] not in passage.text):
        return None
    return QuizQuestion(**row | {"passage": passage})


async def awaiting_reply(db: Database, learner: str, within: timedelta) -> tuple[UUID, datetime] | None:
    """The last question that the learner was asked, and when, if it is still open."""
    row = await db.one(
        "SELECT id, state, asked_at FROM quiz_questions WHERE learner = %s AND asked_at > now() - %s "
        "ORDER BY asked_at DESC LIMIT 1",
        [learner, within],
    )
    if not row or row["state"] != "open":
        return None
    return row["id"], row["asked_at"]
