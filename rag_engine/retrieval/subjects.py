"""Tells a question about the whole library, and which documents it is about."""

import re
from collections import Counter
from collections.abc import Mapping
from heapq import nlargest
from typing import Any, Literal, NamedTuple

from rag_engine.knowledge.scope import VISIBLE, Scope
from rag_engine.knowledge.term_index import holding
from rag_engine.language.terms import terms
from rag_engine.retrieval.folders import folders_of
from rag_engine.settings import Layer
from rag_engine.store.database import Database

MAX_DOCUMENTS = 5000
EVERY_SUBJECT = "all documents"
_THEMES = r"(?:themes|topics|subjects|patterns|trends)"
_MANY = (
    r"(?:documents|docs|documentation|reports|policies|notes|post-?mortems|retros(?:pectives)?|reviews|pages|files"
    r"|incidents|handbook|manual|intranet|library|knowledge base|wiki|corpus)"
)
_OVERVIEW = re.compile(
    rf"""(?ix)
    \b{_THEMES}\b (?!.{{0,40}}\b(?:must|should|shall|may|ha(?:ve|s)\ to|needs?\ to)\b)
        .{{0,80}} \b(?:{_MANY}|r[au]n(?:s|ning)?\ through(?:out)?|across\ (?:all|our|the\ company))\b
    | \b(?:recurring|(?:most\ )?common) \ (?:\w+\ )? (?:{_THEMES}|causes|problems|issues|lessons) \b
        .{{0,40}} \b{_MANY}\b
    | \b{_MANY}\ (?:all\ )?have\ in\ common\b
    | ^\W* (?:what\ are\ |list\ )? the\ (?:main|key|major|big)\ {_THEMES} \W*$
    | \b(?:overview\ of|summari[sz]e) \ (?:all\ (?:of\ )?)? (?:our|the|your|these) \ (?:\w+\ )? {_MANY} \W*$
    | \bwhat\ (?:is|are|do|does) \ (?:all\ )? (?:our|the|your|these) \ {_MANY} \ (?:about|cover) \W*$
    | 主要(?:主题|话题) | 共同的?主题"""
)
_ABOUT_OVERVIEWS = frozenset(
    terms(
        """themes topics subjects patterns trends main key major big common most recurring run ran through throughout
        across all overview summarise summarize summary cover keep come up appear emerge give list tell show see company
        causes problems issues lessons documents docs documentation pages files library knowledge base corpus"""
    )
)
# Cut out of the text, because its terms are pairs of characters that run across the words.
_ABOUT_OVERVIEWS_UNSPACED = re.compile(
    "我们|公司|所有|这些|文档|文件|主要|共同|主题|话题|是什么|有哪些|有什么|[的中里]"
)
_KINDS_OF_DOCUMENT = frozenset(terms("reports policies notes reviews guides"))
_LIBRARIES = frozenset(terms("handbook manual wiki intranet"))
_WHOSE_LIBRARY = frozenset(terms("employee staff team internal whole entire"))
_LIBRARY_SHARE = 0.25
_BOOK_PASSAGES = 30
_ENOUGH_DOCUMENTS = 3
_ENOUGH_PASSAGES = 8

_DOCUMENTS = f"""
WITH {VISIBLE},
found AS (
    SELECT version_id, array_agg(DISTINCT term) AS terms FROM unnest(%(terms)s::text[]) t (term),
    LATERAL {holding("ARRAY[t.term]")} held WHERE version_id IN (SELECT id FROM visible) GROUP BY 1
)
SELECT v.id, v.title, v.passage_count, d.source, d.tags, coalesce(found.terms, '{{}}') AS terms
FROM visible JOIN versions v USING (id) JOIN documents d ON d.id = v.document_id
LEFT JOIN found ON found.version_id = v.id ORDER BY v.id DESC
"""


class Selection(NamedTuple):
    versions: tuple[int, ...]
    """The newest first."""
    has_subject: bool
    """False if the question is about a library as a whole."""


def layer_for(question: str, forced: Layer | Literal["auto"]) -> Layer:
    """The choice where there is no planner, or it has yet to reply."""
    if forced != "auto":
        return forced
    if _OVERVIEW.search(question):
        return "global"
    return "local"


def names_the_library(text: str) -> bool:
    """Whether it is no more than "the handbook" or "our staff wiki"."""
    words = set(terms(text)) - _ABOUT_OVERVIEWS - _WHOSE_LIBRARY
    return bool(words) and words <= _LIBRARIES


async def versions_about(db: Database, scope: Scope, question: str) -> Selection:
    """The documents that are named after the question's subject, or else those that speak of it."""
    subject = set(terms(_ABOUT_OVERVIEWS_UNSPACED.sub(" ", question))) - _ABOUT_OVERVIEWS
    rows = await db.all(_DOCUMENTS, scope.parameters | {"terms": list(subject - _KINDS_OF_DOCUMENT - _LIBRARIES)})
    if library := subject & _LIBRARIES:
        subject -= library | _WHOSE_LIBRARY
        # In "the Acme handbook", a word that most documents have says whose it is.
        counts = Counter(term for row in rows for term in row["terms"])
        subject -= {term for term, count in counts.items() if 2 * count > len(rows) >= 2 * _ENOUGH_DOCUMENTS}
        if not subject:
            rows = _in_library(library, rows)
    wanted = subject - _KINDS_OF_DOCUMENT
    if subject:
        labels = {row["id"]: _label_terms(row) for row in rows}
        named = [row for row in rows if (wanted or subject) <= labels[row["id"]]]
        if len(named) >= _ENOUGH_DOCUMENTS or _passages(named) >= _ENOUGH_PASSAGES:
            rows = named
        elif wanted:
            rows = _speaking_of(wanted, rows, labels)
    return Selection(tuple(row["id"] for row in rows[:MAX_DOCUMENTS]), has_subject=bool(wanted))


def _in_library(library: set[str], rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The folder, tag or book of that name, or else everything. Pages about the handbook are not the handbook."""

    def is_part(row: Mapping[str, Any]) -> bool:
        if row["passage_count"] >= _BOOK_PASSAGES and library <= set(terms(row["title"])):
            return True
        return any(library == set(terms(name)) for name in [*folders_of(row["source"]), *row["tags"].values()])

    named = [row for row in rows if is_part(row) or library <= _label_terms(row)]
    if _passages(named) >= _LIBRARY_SHARE * _passages(rows):
        return named
    parts = [row for row in named if is_part(row)]
    return parts if _passages(parts) >= _BOOK_PASSAGES else rows


def _passages(rows: list[dict[str, Any]]) -> int:
    return sum(row["passage_count"] for row in rows)


def _speaking_of(wanted: set[str], rows: list[dict[str, Any]], labels: dict[int, set[str]]) -> list[dict[str, Any]]:
    """The documents that have half of the terms, or are labelled with one that labels several."""
    shared = {row["id"]: len(wanted & {*row["terms"], *labels[row["id"]]}) for row in rows}
    label_counts = Counter(term for label in labels.values() for term in label & wanted)
    common_labels = {term for term, count in label_counts.items() if count >= _ENOUGH_DOCUMENTS}
    rows = [row for row in rows if 2 * shared[row["id"]] >= len(wanted) or common_labels & labels[row["id"]]]
    # A stray word of the question that one document happens to have must not shut out the rest.
    least = min(nlargest(_ENOUGH_DOCUMENTS, (shared[row["id"]] for row in rows)), default=0)
    return [row for row in rows if shared[row["id"]] >= least]


def _label_terms(row: Mapping[str, Any]) -> set[str]:
    return set(terms(" ".join([row["title"], *row["source"].split("/")[-2:], *row["tags"].values()])))
