"""What a search may look at, and the pieces of SQL that hold a query to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from psycopg.types.json import Jsonb

from rag_engine.audience import Viewer

VISIBLE = """visible AS MATERIALIZED (
    SELECT v.id, v.document_id, v.passage_count, v.term_count
    FROM readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v
    WHERE %(tags)s = '{}'::jsonb OR v.document_id IN (SELECT id FROM documents WHERE tags @> %(tags)s)
)"""

DATED = "coalesce(v.stated_date, v.modified, v.recorded_at::date)"

PASSAGE_COLUMNS = f"""p.id, v.document_id, p.version_id, d.source, d.url, v.title, p.headings, p.page, p.text,
    {DATED} AS dated, v.stated_date IS NOT NULL AS states_its_date, d.prominence = 'preferred' AS preferred"""


def is_visible(version: str) -> str:
    """A condition on one version's id, for a query that meets few."""
    return f"""EXISTS (
        SELECT FROM readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v
        JOIN documents d ON d.id = v.document_id AND d.tags @> %(tags)s WHERE v.id = {version} OFFSET 0
    )"""


# Not a join, for which the planner may compare each passage with every vector of its document.
SIMILARITY = """(
    SELECT -(e.embedding <#> %(vector)s::halfvec) FROM vectors e
    WHERE (e.document_id, e.hash, e.embedder_id) = (v.document_id, p.hash, %(index)s)
)"""

NOT_SUPERSEDED = """NOT EXISTS (
    SELECT FROM readable_superseded(%(audiences)s::text[], %(as_of)s::timestamptz) s
    WHERE (s.document_id, s.hash) = (v.document_id, p.hash)
)"""


@dataclass(frozen=True)
class Scope:
    viewer: Viewer
    as_of: datetime | None = None
    tags: Mapping[str, str] = field(default_factory=dict)

    @property
    def parameters(self) -> dict[str, Any]:
        return {"audiences": self.viewer.without_hidden().sql, "as_of": self.as_of, "tags": Jsonb(dict(self.tags))}
