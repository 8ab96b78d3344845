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

NO_OWNER = "none"
# A setting or a flag names a person without their tenant.
_PERSON = "regexp_replace({}, ':[^:]*:', '::')"
_OWNER = _PERSON.format(f"coalesce(owner, '{NO_OWNER}')")

# It says in SQL what `Verified.stage` says.
_MATCHING = f"""(
    SELECT v.*, CASE
        WHEN state = 'retired' THEN 'retired'
        WHEN state <> 'active' OR expires < %(today)s THEN 'suspended'
        WHEN disputed_at > verified_at THEN 'disputed'
        ELSE 'active'
    END AS stage
    FROM readable_verified(%(viewer)s::text[]) v
    WHERE concat_ws(' ', question, text, array_to_string(wordings, ' ')) ILIKE ALL (%(patterns)s::text[])
        AND (%(owner)s = '' OR {_OWNER} = {_PERSON.format("%(owner)s")})
) v"""
_PAGE = f"""
SELECT v.*, (SELECT count(*) FROM answers WHERE verified_id = v.id AND status = 'verified') AS given FROM (
    SELECT *, array_position(ARRAY['suspended', 'disputed'], stage) AS urgency FROM {_MATCHING}
    WHERE coalesce(stage = %(stage)s, stage <> 'retired')
    ORDER BY urgency, verified_at DESC, id LIMIT %(limit)s OFFSET %(offset)s
) v ORDER BY urgency, verified_at DESC, id
"""
_NEXT_IN_DOUBT = f"""
SELECT id FROM {_MATCHING} WHERE stage IN ('suspended', 'disputed') AND id <> %(id)s
ORDER BY (verified_at, id) > (%(at)s, %(id)s), verified_at DESC, id DESC LIMIT 1
"""
_OWNERS = f"""
SELECT DISTINCT ON ({_OWNER}) owner FROM readable_verified(%s::text[]) WHERE owner IS NOT NULL
ORDER BY {_OWNER}, length(owner) DESC
"""


class Listed(Verified):
    given: int
    """How many of the stored answers repeat it."""


async def count_verified(db: Database, viewer: Viewer, words: str = "", owner: str = "") -> Counter[Stage]:
    rows = await db.all(f"SELECT stage, count(*) FROM {_MATCHING} GROUP BY stage", _given(viewer, words, owner))
    return Counter({row["stage"]: row["count"] for row in rows})


async def search_verified(
    db: Database, viewer: Viewer, words: str, owner: str, stage: Stage | None, *, limit: int, offset: int
) -> list[Listed]:
    """Those with all of the words, and first those that need a person. With no stage, all but the retired.

    `owner` is a person's key or `NO_OWNER`, or empty for any.
    """
    rows = await db.all(_PAGE, _given(viewer, words, owner) | {"stage": stage, "limit": limit, "offset": offset})
    return [Listed(**row) for row in rows]


async def next_in_doubt(db: Database, viewer: Viewer, after: Verified) -> UUID | None:
    """The next older one that is suspended or needs a check, or from the oldest the newest."""
    row = await db.one(_NEXT_IN_DOUBT, _given(viewer) | {"id": after.id, "at": after.verified_at})
    return row["id"] if row else None


async def verified_owners(db: Database, viewer: Viewer) -> list[str]:
    """The key of each person who owns one."""
    return [row["owner"] for row in await db.all(_OWNERS, [viewer.sql])]


async def cited_documents(db: Database, viewer: Viewer, citations: Sequence[Citation]) -> dict[int, UUID]:
    """The documents of the cited versions, for those that the viewer may read."""
    rows = await db.all(
        "SELECT v.id, v.document_id FROM versions v JOIN readable_documents(%s::text[]) d ON d.id = v.document_id "
        "WHERE v.id = ANY (%s::bigint[])",
        [viewer.sql, [cited.version_id for cited in citations]],
    )
    return {row["id"]: row["document_id"] for row in rows}


def _given(viewer: Viewer, words: str = "", owner: str = "") -> dict[str, Any]:
    escaped = clean(words).translate({ord(sign): f"\\{sign}" for sign in "\\%_"})
    patterns = [f"%{word}%" for word in escaped.split()]
    return {"viewer": viewer.sql, "today": today(), "patterns": patterns, "owner": owner}
