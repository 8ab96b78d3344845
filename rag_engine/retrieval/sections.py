"""Reads a named document or section exactly, and lists the tags that a search can filter by."""

import re
from collections.abc import Callable

from rag_engine.audience import Viewer
from rag_engine.knowledge.scope import NOT_SUPERSEDED, Scope
from rag_engine.knowledge.superseded import STANDING_COLUMNS, standing_passages
from rag_engine.language.terms import terms
from rag_engine.language.text import normalise
from rag_engine.passage import Passage
from rag_engine.store.database import Database

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_KIND = r"(?:(?:section|article|art\.|chapter|clause|part|§|第|제) ?)"
_NUMBERED = re.compile(rf"{_KIND}?(\d+(?:\.\d+)*)(?!\d)")
_NUMBERED_LINE = re.compile(rf"{_KIND}(\d+(?:\.\d+)*)(?!\d)|(\d+(?:\.\d+)+)\.? ")
_DIVISIONS = {"article": r"\bart(?:icle|\.)|\d ?[条조]", "chapter": r"\bchapter|\d ?[章장]", "part": r"\bpart\b"}
_MAX_TAGS = 100

_VERSIONS = """(
    SELECT * FROM readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz)
    WHERE document_id IN (SELECT id FROM documents WHERE tags @> %(tags)s)
) v"""


async def read_section(db: Database, scope: Scope, document: str, section: str) -> list[Passage]:
    """The passages of a section ("4.2", "Article 9", "Claims") with its subsections, or all if none is named."""
    versions = await db.all(f"SELECT v.id, v.title FROM {_VERSIONS} ORDER BY v.id DESC", scope.parameters)
    wanted = set(terms(re.sub(r"\.[a-z]{2,4}$", "", document)))

    def likeness(title: str) -> tuple[int, int]:
        own = set(terms(title))
        return len(wanted & own), -len(own - wanted)

    def is_meant(title: str) -> bool:
        """The travel policy may be called "Travel", but it is not the "Leave policy"."""
        shared, foreign = likeness(title)
        return 2 * shared > len(wanted) or (shared > 0 and not foreign)

    meant = [version for version in versions if is_meant(version["title"])]
    if not meant:
        return []
    best = max(meant, key=lambda version: likeness(version["title"]))
    rows = await db.all(
        f"SELECT {STANDING_COLUMNS} FROM {_VERSIONS} JOIN documents d ON d.id = v.document_id "
        f"JOIN passages p ON p.version_id = v.id WHERE v.id = %(version)s AND {NOT_SUPERSEDED} ORDER BY p.position",
        scope.parameters | {"version": best["id"]},
    )
    passages = standing_passages(rows)
    if not section.strip():
        return passages
    return _within(passages, normalise(section))


def _within(passages: list[Passage], section: str) -> list[Passage]:
    if named := _under_heading(passages, lambda heading: heading == section):
        return named
    number = _NUMBER.search(section)
    if not number:
        return _under_heading(passages, lambda heading: section in heading)

    def is_wanted(match: re.Match[str] | None) -> bool:
        """Whether this numbering is the section's, or that of a subsection."""
        if not match:
            return False
        own_number = match[match.lastindex or 0]
        if not f"{own_number}.".startswith(f"{number[0]}."):
            return False
        asked = _division(section)
        own = _division(match.string[: match.end() + 2])
        return not asked or not own or asked == own  # Article 2 is not Chapter 2.

    if numbered := _under_heading(passages, lambda heading: is_wanted(_NUMBERED.match(heading))):
        return numbered
    # In plain text a section opens a line, and runs until the next numbered line.
    found = []
    inside = False
    for passage in passages:
        matches = (_NUMBERED_LINE.match(normalise(line)) for line in passage.text.split("\n"))
        starts = [match for match in matches if match]
        continues = inside and not _NUMBERED_LINE.match(normalise(passage.text))
        if continues or any(map(is_wanted, starts)):
            found.append(passage)
        if starts:
            inside = is_wanted(starts[-1])
    return found


def _under_heading(passages: list[Passage], matches: Callable[[str], bool]) -> list[Passage]:
    return [passage for passage in passages if any(matches(normalise(heading)) for heading in passage.headings)]


def _division(label: str) -> str | None:
    for division, pattern in _DIVISIONS.items():
        if re.search(pattern, label):
            return division
    return None


async def readable_tags(db: Database, viewer: Viewer) -> dict[str, list[str]]:
    rows = await db.all(
        "SELECT key, value FROM readable_documents(%s::text[]), jsonb_each_text(tags) "
        "GROUP BY 1, 2 ORDER BY count(*) DESC, 1, 2 LIMIT %s",
        [viewer.without_hidden().sql, _MAX_TAGS],
    )
    tags: dict[str, list[str]] = {}
    for row in rows:
        tags.setdefault(row["key"], []).append(row["value"])
    return tags
