"""Counts the sources that need a person."""

from dataclasses import dataclass

from rag_engine.audience import Viewer
from rag_engine.store.database import Database

FAILING = "(s.result ->> 'status' = 'failed' OR l.report ->> 'error' IS NOT NULL) IS TRUE"
"""A condition on the source `s` and its listing `l`. One broken link among a site's pages does not meet it."""
REMOVAL_WAITS = "EXISTS (SELECT FROM documents WHERE source_id = s.id AND absence = 'held' AND NOT spared)"
READABLE = "(s.audience = ANY (%(audiences)s) OR '*' = ANY (%(audiences)s))"

_COUNT = f"""
SELECT count(*) FILTER (WHERE {FAILING}) AS failing, count(*) FILTER (WHERE {REMOVAL_WAITS}) AS removals
FROM sources s LEFT JOIN listings l ON l.source_id = s.id WHERE {READABLE}
"""


@dataclass(frozen=True)
class Troubles:
    failing: int
    """Sources whose last sync, or last refresh of permissions, failed."""
    removals: int
    """Sources with a large removal that waits to be confirmed or declined."""


async def count_troubles(db: Database, viewer: Viewer) -> Troubles:
    [row] = await db.all(_COUNT, {"audiences": viewer.sql})
    return Troubles(**row)
