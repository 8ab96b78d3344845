"""The section behind a citation, for a document that has no address to open."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rag_engine.answer import Citation
from rag_engine.audience import Viewer
from rag_engine.knowledge.evidence import bare_words
from rag_engine.knowledge.scope import DATED, PASSAGE_COLUMNS
from rag_engine.knowledge.superseded import standing_sections, version_cuts_sql
from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import Unit, readable, units
from rag_engine.language.text import shorten
from rag_engine.passage import Passage
from rag_engine.store.database import Database

# The version in force. For a question about another time it is the cited one, unless that was corrected.
_VERSION = f"""
SELECT v.id, v.title, {DATED} AS dated, c.sections, v.id = latest.id AS in_force,
    {version_cuts_sql("%(audiences)s::text[]", "%(as_of)s::timestamptz")} AS cut
FROM versions cited JOIN readable_documents(%(audiences)s::text[]) d ON d.id = cited.document_id
JOIN current_versions latest ON latest.document_id = d.id
JOIN readable_history(%(audiences)s::text[]) v ON v.id = CASE
    WHEN %(as_of)s::timestamptz IS NOT NULL AND cited.ended_at IS DISTINCT FROM cited.effective_at
    THEN cited.id ELSE latest.id END
JOIN contents c ON c.version_id = v.id WHERE cited.id = %(cited)s
"""
_PASSAGE = f"""
SELECT {PASSAGE_COLUMNS} FROM passages p JOIN readable_history(%s::text[]) v ON v.id = p.version_id
JOIN documents d ON d.id = v.document_id WHERE p.id = %s
"""


@dataclass(frozen=True)
class CitedSection:
    citation: Citation
    """With the title, date and place of the version that is shown."""
    text: str
    """Empty if the document no longer has the section."""
    changed: bool
    """The document has had a new version since it was cited."""
    in_force: bool
    overruled: bool


async def cited_section(
    db: Database, viewer: Viewer, citation: Citation, characters: int, *, as_of: datetime | None = None
) -> CitedSection | None:
    """About that many characters around the quote. None if the document is gone, or not for this viewer."""
    row = await db.one(_VERSION, {"audiences": viewer.sql, "cited": citation.version_id, "as_of": as_of})
    if not row:
        return None
    return await asyncio.to_thread(_section, row, citation, characters)


async def citation_of_passage(db: Database, viewer: Viewer, passage: int) -> Citation | None:
    """Only for finding its section: the quote is the stored text, with any statement that has lost a conflict."""
    row = await db.one(_PASSAGE, [viewer.sql, passage])
    if not row:
        return None
    return Citation.of(Passage(**row), row["text"])


def _section(version: dict[str, Any], citation: Citation, characters: int) -> CitedSection:
    quoted = {words for unit in units(citation.quote) if (words := _words(unit.text))}

    def likeness(section: dict[str, Any]) -> tuple[bool, int, bool]:
        words = _words(section["text"])
        same_headings = tuple(section["headings"]) == citation.headings
        return same_headings, sum(sentence in words for sentence in quoted), section["page"] == citation.page

    section = max(standing_sections(version["sections"], version["cut"]), key=likeness, default=None)
    place = {"title": version["title"], "dated": version["dated"]}
    text = ""
    if section and any(likeness(section)[:2]):
        place |= {"headings": tuple(section["headings"]), "page": section["page"]}
        text = _around(section["text"], quoted, characters) or "".join(section["headings"][-1:])
    return CitedSection(
        citation.model_copy(update=place),
        text,
        changed=version["id"] != citation.version_id,
        in_force=version["in_force"],
        overruled=bool(section and text and section["overruled"]),
    )


def _words(text: str) -> str:
    return bare_words(without_targets(text))


def _around(text: str, quoted: set[str], characters: int) -> str:
    """Whole sentences, list items and rows, with more of them after the quote than before it."""
    everything = units(text)
    headers = {unit.header for unit in everything}
    found = [unit for unit in everything if unit.text not in headers]  # Each row is shown with its columns' names.
    if not found:
        return ""
    sizes = [len(readable(unit)) for unit in found]
    first = next((n for n, unit in enumerate(found) if any(words in _words(unit.text) for words in quoted)), 0)
    end = first + 1
    for limit, backwards in ((characters // 3, True), (characters, False), (characters, True)):
        while backwards and first > 0 and sum(sizes[first - 1 : end]) <= limit:
            first -= 1
        while not backwards and end < len(found) and sum(sizes[first : end + 1]) <= limit:
            end += 1
    shown = _joined(text, found[first:end], characters)
    if first > 0:
        shown = f"… {shown}"
    if end < len(found):
        shown += " …"
    return shown


def _joined(text: str, chosen: list[Unit], characters: int) -> str:
    pieces = []
    for before, unit in zip([None, *chosen], chosen, strict=False):
        if before:
            gap = text[before.end : unit.start]
            pieces.append(gap if not gap.strip() else "\n\n")
        pieces.append(shorten(readable(unit), characters))
    return "".join(pieces)
