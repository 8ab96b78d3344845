"""Finds out why the most asked of the unanswered topics go unanswered, and notices when one has been mended.

It searches as the company, with the local models, so that it costs nothing and every reviewer may see the result.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any
from uuid import UUID

from rag_engine.answering.confidence import DELIVER
from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.unembedded import EMBEDDING_STAMP
from rag_engine.knowledge.verified_index import nearest_verified
from rag_engine.reports.days import Days
from rag_engine.reports.other_words import find_other_words, look_up
from rag_engine.reports.topics import GapKind, Topic, list_topics
from rag_engine.retrieval.matching import best_match, close_questions
from rag_engine.retrieval.search import SearchContext
from rag_engine.store.database import Database

_PERIODS = (30, 365)
_MOST_TOPICS, _AT_A_TIME = 100, 5
_COMPANY = Scope(Viewer.company())

_STAMP = f"""
SELECT md5(concat_ws(' ',
    (SELECT (count(*), max(id)) FROM changes),
    {EMBEDDING_STAMP},
    (SELECT sum(hashtext(key || group_id)) FROM glossary),
    (SELECT sum(hashtext(concat(id, question, wordings))) FROM verified WHERE state = 'active')
)) AS stamp
"""
_CURRENT = "SELECT wording FROM gaps WHERE stamp = %s AND wording = ANY (%s::bigint[])"
_EXAMPLE = """
SELECT a.standalone, a.created_at, (SELECT kind FROM gaps WHERE wording = %s) AS was FROM answers a WHERE a.id = %s
"""
_IS_NEWER = "SELECT 1 FROM versions WHERE id = %s AND recorded_at > %s"
# The question, the document or the verified answer may have been erased during the search.
_SAVE = """
INSERT INTO gaps SELECT wording, answer_id, %(kind)s, %(term)s, %(meaning)s, %(version)s,
    (SELECT id FROM verified WHERE id = %(verified)s), %(stamp)s
FROM questions WHERE (answer_id, wording) = (%(answer)s, %(wording)s)
    AND (%(version)s::bigint IS NULL OR EXISTS (SELECT FROM versions WHERE id = %(version)s FOR KEY SHARE SKIP LOCKED))
FOR KEY SHARE SKIP LOCKED
ON CONFLICT (wording) DO UPDATE SET (answer_id, kind, term, meaning, version_id, verified_id, stamp) = (
    excluded.answer_id, excluded.kind, excluded.term, excluded.meaning, excluded.version_id, excluded.verified_id,
    excluded.stamp
)
"""
_MEND = """
WITH closed AS (DELETE FROM gaps WHERE wording = %(wording)s)
UPDATE questions SET mended = true WHERE answer_id IN (
    SELECT answer_id FROM questions WHERE wording = %(wording)s AND NOT mended FOR NO KEY UPDATE SKIP LOCKED
)
"""


@dataclass(frozen=True)
class _Finding:
    kind: GapKind
    version: int | None = None
    term: str | None = None
    meaning: str | None = None
    verified: UUID | None = None


async def examine_gaps(engine: Engine) -> None:
    """A few of those that are new, or were judged by what has changed since."""
    db = engine.db
    [row] = await db.all(_STAMP)
    for topic in await _due(db, row["stamp"]):
        if not (example := await db.one(_EXAMPLE, [topic.wording, topic.example])):
            continue
        given = {"answer": topic.example, "wording": topic.wording, "stamp": row["stamp"]}
        if finding := await _examine(engine, example):
            await db.execute(_SAVE, given | asdict(finding))
        else:
            await db.execute(_MEND, given)


async def _due(db: Database, stamp: str) -> list[Topic]:
    for days in _PERIODS:
        topics = await list_topics(db, _COMPANY.viewer, Days.last(days), unanswered=True, limit=_MOST_TOPICS)
        current = {row["wording"] for row in await db.all(_CURRENT, [stamp, [topic.wording for topic in topics]])}
        if due := [topic for topic in topics if topic.wording not in current]:
            return due[:_AT_A_TIME]
    return []


async def _examine(engine: Engine, example: dict[str, Any]) -> _Finding | None:
    """None if the question has been mended."""
    context, question = await engine.search_context(), example["standalone"]
    embedder, reranker = context.index.embedder, context.reranker
    days = engine.settings.answers.verified_days
    nearest = await nearest_verified(engine.db, context.index, _COMPANY, question, days)
    if await best_match(embedder, reranker, question, [one.question for one, _ in nearest]) is not None:
        return None
    finding = await _search(context, question)
    # A search that found as much when the question failed proves nothing: Claude or a reviewer has overruled it.
    if finding.kind == "covered" and (
        example["was"] in ("missing", "other_words")
        or await engine.db.one(_IS_NEWER, [finding.version, example["created_at"]])
    ):
        return None
    if close := await close_questions(embedder, reranker, question, [(one.question, cos) for one, cos in nearest]):
        return replace(finding, verified=nearest[close[0]][0].id)
    return finding


async def _search(context: SearchContext, question: str) -> _Finding:
    found = await look_up(context, _COMPANY, question)
    if found.passage and found.confidence >= DELIVER:
        return _Finding("covered", found.passage.version_id)
    if other := await find_other_words(context, _COMPANY, found):
        return _Finding("other_words", other.passage.version_id, other.term, other.meaning)
    return _Finding("missing")
