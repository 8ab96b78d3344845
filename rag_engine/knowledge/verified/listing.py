"""Counts, searches and pages one viewer's verified answers in SQL."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from rag_engine.answer import Citation
from rag_engine.audience import Viewer
from rag_engine.knowledge.verified.records import Stage, Verified
from rag_engine.language.dates import today
from rag_engine.language.text import clean
from rag_engine.store.database import Database

# It says in SQL what `Verified.stage` says.
_MATCHING = """(
    SELECT v.*, CASE
        WHEN state = 'retired' THEN 'retired'
        WHEN state <> 'active' OR expires < %(today)s THEN 'suspended'
        WHEN disputed_at > verified_at THEN 'disputed'
        ELSE 'active'
    END AS stage
    FROM readable_verified(%(viewer)s::text[]) v
    WHERE concat_ws(' ', question, text, array_to_string(wordings, ' ')) ILIKE ALL (%(patterns)s::text[])
) v"""
_PAGE = f"""
SELECT v.*, (SELECT count(*) FROM answers WHERE verified_id = v.id AND status = 'verified') AS given FROM (
    SELECT *, array_position(ARRAY['suspended', 'disputed'], stage) AS urgency FROM {_MATCHING}
    WHERE coalesce(stage = %(stage)s, stage <> 'retired')
    ORDER BY urgency, verified_at DESC, id LIMIT %(limit)s OFFSET %(offset)s
) v ORDER BY urgency, verified_at DESC, id
"""


class Listed(Verified):
    given: int
    """How many of the stored answers repeat it."""


async def count_verified(db: Database, viewer: Viewer, words: str = "") -> Counter[Stage]:
    rows = await db.all(f"SELECT stage, count(*) FROM {_MATCHING} GROUP BY stage", _given(viewer, words))
    return Counter({row["stage"]: row["count"] for row in rows})


async def search_verified(
    db: Database, viewer: Viewer, words: str, stage: Stage | None, *, limit: int, offset: int
) -> list[Listed]:
    """Those with all of the words, and first those that need a person. With no stage, all but the retired."""
    rows = await db.all(_PAGE, _given(viewer, words) | {"stage": stage, "limit": limit, "offset": offset})
    return [Listed(**row) for row in rows]


async def cited_documents(db: Database, viewer: Viewer, citations: Sequence[Citation]) -> dict[int, UUID]:
    """The documents of the cited versions, for those that the viewer may read."""
    rows = await db.all(
        "SELECT v.id, v.document_id FROM versions v JOIN readable_documents(%s::text[]) d ON d.id = v.document_id "
        "WHERE v.id = ANY (%s::bigint[])",
        [viewer.sql, [cited.version_id for cited in citations]],
    )
    return {row["id"]: row["document_id"] for row in rows}


def _given(viewer: Viewer, words: str) -> dict[str, Any]:
    escaped = clean(words).translate({ord(sign): f"\\{sign}" for sign in "\\%_"})
    return {"viewer": viewer.sql, "today": today(), "patterns": [f"%{word}%" for word in escaped.split()]}
