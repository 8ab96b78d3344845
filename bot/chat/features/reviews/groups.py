"""Notes which undecided reviews ask the same question, so that a list of them needs no model."""

from typing import Any
from uuid import UUID

from bot.services import Services
from rag_engine.language import digest
from rag_engine.retrieval import best_match, has_lost_words, subject_terms

# Oldest first, so that two workers come to the same groups.
_UNGROUPED = """
SELECT a.id, a.question, a.standalone, a.as_of FROM reviews r JOIN answers a ON a.id = r.answer_id
WHERE (r.state = 'open' OR r.state = 'lapsed') AND NOT EXISTS (SELECT FROM review_groups WHERE answer_id = r.answer_id)
ORDER BY a.created_at LIMIT 200
"""
_GROUPS_ABOUT = """
SELECT DISTINCT ON (group_id) group_id, a.standalone
FROM review_groups JOIN reviews r USING (answer_id) JOIN answers a ON a.id = answer_id
WHERE subject = %s AND r.state IN ('open', 'lapsed') ORDER BY group_id, a.created_at
"""
_ADD = """
INSERT INTO review_groups SELECT answer_id, %s, %s FROM reviews WHERE answer_id = %s FOR KEY SHARE
ON CONFLICT DO NOTHING
"""


async def group_reviews(services: Services) -> None:
    for review in await services.db.all(_UNGROUPED):
        subject = _subject(review)
        group = await _group_of(services, review["standalone"], subject) if subject else None
        await services.db.execute(_ADD, [group or review["id"], subject, review["id"]])


def _subject(review: dict[str, Any]) -> bytes | None:
    """None for a question that the answer to another may not fit: it is about the past, or says more than was kept."""
    if review["as_of"] or has_lost_words(review["question"], review["standalone"]):
        return None
    return digest(" ".join(sorted(subject_terms(review["standalone"]))))


async def _group_of(services: Services, question: str, subject: bytes) -> UUID | None:
    groups = await services.db.all(_GROUPS_ABOUT, [subject])
    if not groups:
        return None
    models = await services.engine.search_context()
    same = await best_match(models.index.embedder, models.reranker, question, [one["standalone"] for one in groups])
    return None if same is None else groups[same]["group_id"]
