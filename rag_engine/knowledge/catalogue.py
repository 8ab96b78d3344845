"""The library, a page at a time: searched by title and by words, with how much use each document gets."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from rag_engine.audience import Viewer
from rag_engine.knowledge.documents import Document
from rag_engine.knowledge.term_index import frequency_of, holding
from rag_engine.language.terms import terms
from rag_engine.store.database import Database

_MOST_TERMS = 8

_CITED = """
SELECT v.document_id, count(DISTINCT c.answer_id) AS cited
FROM versions v JOIN citations c ON c.version_id = v.id WHERE {} GROUP BY v.document_id
"""
_DISLIKED = """
SELECT v.document_id, count(DISTINCT (f.answer_id, f.person)) AS disliked
FROM feedback f JOIN citations c USING (answer_id) JOIN versions v ON v.id = c.version_id
WHERE NOT f.helpful AND {} GROUP BY v.document_id
"""
_OF_THE_PAGE = "v.document_id = ANY (%(ids)s::uuid[])"

# The file's name counts as a title, but not its folders, which would let a search confirm a guess at a path.
_IN_TITLE = """NOT EXISTS (
    SELECT FROM unnest(%(words)s::text[]) word
    WHERE strpos(lower(v.title || ' ' || split_part(d.source, '/', -1)), lower(word)) = 0
)"""
_IN_TEXT = f"""
LEFT JOIN (
    SELECT version_id, sum(ln(1 + uses)) AS weight FROM (
        SELECT version_id, sum({frequency_of("t.term")}) AS uses
        FROM unnest(%(terms)s::text[]) t (term), LATERAL {holding("ARRAY[t.term]")} held GROUP BY version_id, term
    ) each_term GROUP BY version_id HAVING count(*) = cardinality(%(terms)s::text[])
) found ON found.version_id = v.id
"""
_BY_FIT = f"{_IN_TITLE} DESC, found.weight / ln(20 + v.passage_count) DESC NULLS LAST,"

_ORDERS = {
    "title": ("", ""),
    "newest": ("", "v.recorded_at DESC,"),
    "cited": (f"LEFT JOIN ({_CITED.format('true')}) n ON n.document_id = d.id", "cited DESC NULLS LAST,"),
    "disliked": (f"LEFT JOIN ({_DISLIKED.format('true')}) n ON n.document_id = d.id", "disliked DESC NULLS LAST,"),
}
_KINDS = {
    "warned": "v.id IN (SELECT version_id FROM contents WHERE warned)",
    "restricted": "(d.audience <> 'company' OR d.access_list IS NOT NULL)",
    "hidden": "d.prominence = 'hidden'",
    "preferred": "d.prominence = 'preferred'",
}

_PAGE = """
SELECT d.id FROM readable_documents(%(viewer)s::text[]) d JOIN current_versions v ON v.document_id = d.id {joins}
WHERE {conditions} ORDER BY {order} lower(v.title), d.id LIMIT %(limit)s OFFSET %(offset)s
"""

_ENTRIES = f"""
SELECT d.*, v.id AS version, v.title, v.passage_count AS passages, v.recorded_at AS updated_at, c.warned,
    coalesce(cited, 0) AS cited, coalesce(disliked, 0) AS disliked, (
        SELECT p.text FROM passages p, LATERAL (
            SELECT count(frequency) AS terms, sum(frequency) AS uses FROM (
                SELECT {frequency_of("t.term")} AS frequency
                FROM passage_terms, unnest(%(terms)s::text[]) t (term) WHERE passage_id = p.id
            ) each_term
        ) held
        WHERE p.version_id = v.id AND cardinality(%(terms)s::text[]) > 0 AND held.terms > 0
        ORDER BY held.terms DESC, held.uses DESC, p.position LIMIT 1
    ) AS passage
FROM readable_documents(%(viewer)s::text[]) d
JOIN LATERAL (SELECT * FROM current_versions WHERE document_id = d.id) v ON true JOIN contents c ON c.version_id = v.id
LEFT JOIN ({_CITED.format(_OF_THE_PAGE)}) citing ON citing.document_id = d.id
LEFT JOIN ({_DISLIKED.format(_OF_THE_PAGE)}) disliking ON disliking.document_id = d.id
WHERE d.id = ANY (%(ids)s::uuid[]) ORDER BY array_position(%(ids)s::uuid[], d.id)
"""


class CatalogueEntry(Document):
    source_id: UUID | None
    version: int
    warned: bool
    """Part of it could not be read."""
    cited: int
    """By how many stored answers, in any of its versions."""
    disliked: int
    """How many thumbs down those answers have had."""
    passage: str | None
    """The one with most of the words that were searched for."""


@dataclass(frozen=True)
class Selection:
    words: str = ""
    """All of them must be in the title, or all in the text."""
    kind: str = ""
    """`warned`, `restricted`, `hidden` or `preferred`. Anything else narrows nothing."""
    source: UUID | None = None
    order: str = ""
    """`title`, `newest`, `cited` or `disliked`. Anything else means the best fit for the words, and then the title."""

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(terms(self.words)))[:_MOST_TERMS]


async def catalogue(
    db: Database, viewer: Viewer, wanted: Selection, *, limit: int, offset: int = 0
) -> list[CatalogueEntry]:
    words = wanted.words.split()[:_MOST_TERMS]
    joins, order = _ORDERS.get(wanted.order, ("", _BY_FIT if words else ""))
    conditions = [_KINDS.get(wanted.kind, "true")]
    if wanted.source:
        conditions.append("d.source_id = %(source)s")
    if words:
        joins += _IN_TEXT
        conditions.append(f"(found.version_id IS NOT NULL OR {_IN_TITLE})")
    given: dict[str, Any] = {"viewer": viewer.sql, "words": words, "terms": wanted.terms, "source": wanted.source}
    query = _PAGE.format(joins=joins, conditions=" AND ".join(conditions), order=order)
    ids = [row["id"] for row in await db.all(query, given | {"limit": limit, "offset": offset})]
    return [CatalogueEntry(**row) for row in await db.all(_ENTRIES, given | {"ids": ids})]


async def catalogue_entry(db: Database, viewer: Viewer, document: UUID) -> CatalogueEntry | None:
    row = await db.one(_ENTRIES, {"viewer": viewer.sql, "ids": [document], "terms": []})
    return CatalogueEntry(**row) if row else None


async def audiences_in_use(db: Database, viewer: Viewer) -> list[str]:
    rows = await db.all("SELECT DISTINCT audience FROM readable_documents(%s::text[]) ORDER BY 1", [viewer.sql])
    return [row["audience"] for row in rows]
