"""Finds the document that a question about changes means, and compares the two versions that it means."""

import asyncio
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from rag_engine.answering.inquiry import Inquiry
from rag_engine.knowledge.differences import Difference, Line, differences, lines_of
from rag_engine.knowledge.documents import Document, file_name, list_documents
from rag_engine.knowledge.versions import Version, versions_of
from rag_engine.language.change_questions import ChangeQuestion
from rag_engine.language.dates import end_of, start_of
from rag_engine.language.terms import terms
from rag_engine.retrieval.query import Query

_GENERIC = set(terms("policy document doc file page guide guideline rule version latest new current company md pdf"))
_TELLS_OF_CHANGES = re.compile(r"(?i)\bchange ?log|release notes|what.{1,4}(?:new|changed)|^(?:recent )?changes\b")
_MAX_DOCUMENTS, _MAX_STEPS_BACK = 3, 20

_SECTIONS = """
SELECT c.sections FROM readable_documents(%s::text[]) d
JOIN versions v ON v.document_id = d.id JOIN contents c ON c.version_id = v.id WHERE v.id = %s
"""


@dataclass(frozen=True)
class Comparison:
    document: Document
    versions: list[Version]
    old: Version
    new: Version
    """The same as `old` if no version began in the period."""
    old_lines: list[Line]
    new_lines: list[Line]
    differences: list[Difference]


async def compare(inquiry: Inquiry, asked: ChangeQuestion) -> list[Comparison]:
    """Nothing, if the question is better put to the documents' text: "What changed in release 2.3?"."""
    scope, subject = inquiry.scope, asked.subject if terms(asked.subject) else inquiry.query.context
    documents = [d for d in await list_documents(inquiry.db, scope.viewer) if scope.tags.items() <= d.tags.items()]
    wanted = set(terms(subject)) - _GENERIC
    if named := _named(documents, set(terms(subject))):
        found = await _compared(inquiry, asked, named)
        return [one for one in found if one.differences] or [one for one in found[:1] if not _is_changelog(one)]
    if not wanted:
        return [one for one in await _compared(inquiry, asked, documents, changed_only=True) if one.differences]
    near = {passage.document_id for passage in (await inquiry.gather(Query(subject))).passages}
    found = await _compared(inquiry, asked, [d for d in documents if d.id in near], changed_only=True)
    steps = 0 if asked.since or asked.ahead else _MAX_STEPS_BACK
    return [about for one in found if (about := await _last_change_to(inquiry, one, wanted, steps))]


async def _last_change_to(inquiry: Inquiry, one: Comparison, wanted: set[str], steps: int) -> Comparison | None:
    """Goes back through the versions, because the latest may have changed only something else."""
    if changes := [difference for difference in one.differences if _is_about(one, difference, wanted)]:
        return replace(one, differences=changes)
    if not steps or not (place := one.versions.index(one.old)):
        return None
    earlier = await _comparison(inquiry, one.document, one.versions, one.versions[place - 1], one.old)
    return earlier and await _last_change_to(inquiry, earlier, wanted, steps - 1)


def _named(documents: list[Document], subject: set[str]) -> list[Document]:
    """Those whose title or file name has every telling word of the subject, and the fewest words besides."""
    if not (wanted := subject - _GENERIC):
        return []
    spare = {
        document.id: min(extra)
        for document in documents
        if (
            extra := [
                len(own - subject - _GENERIC)
                for name in (document.title, file_name(document.source))
                if wanted <= (own := set(terms(name)))
            ]
        )
    }
    fewest = min(spare.values(), default=0)
    return [document for document in documents if spare.get(document.id) == fewest]


def _is_changelog(one: Comparison) -> bool:
    names = {one.new.title, *(heading for line in one.new_lines for heading in line.headings)}
    return len(one.versions) == 1 and any(map(_TELLS_OF_CHANGES.search, names))


def _is_about(one: Comparison, difference: Difference, wanted: set[str]) -> bool:
    lines = filter(None, (difference.old, difference.new))
    said = " ".join(part for line in lines for part in (*line.headings, line.unit.header or "", line.unit.text))
    return wanted <= set(terms(f"{one.new.title} {said}"))


async def _compared(
    inquiry: Inquiry, asked: ChangeQuestion, documents: list[Document], *, changed_only: bool = False
) -> list[Comparison]:
    """The few that changed last."""
    db, viewer, now = inquiry.db, inquiry.scope.viewer, inquiry.scope.as_of or datetime.now(UTC)
    histories = await versions_of(db, viewer, [document.id for document in documents])
    pairs = [(d, *_ends(histories[d.id], asked, now)) for d in documents if d.id in histories]
    pairs = [(document, old, new) for document, old, new in pairs if old != new or not changed_only]
    pairs.sort(key=lambda pair: (pair[1] != pair[2], pair[2].effective_at), reverse=True)
    found = [await _comparison(inquiry, d, histories[d.id], old, new) for d, old, new in pairs[:_MAX_DOCUMENTS]]
    return list(filter(None, found))


async def _comparison(
    inquiry: Inquiry, document: Document, versions: list[Version], old: Version, new: Version
) -> Comparison | None:
    """None if the document has just been removed."""
    rows = [await inquiry.db.one(_SECTIONS, [inquiry.scope.viewer.sql, version.id]) for version in (old, new)]
    if not all(rows):
        return None
    before, after = [await asyncio.to_thread(lines_of, row["sections"]) for row in rows if row]
    changes = await asyncio.to_thread(differences, before, after)
    return Comparison(document, versions, old, new, before, after, changes)


def _ends(versions: list[Version], asked: ChangeQuestion, now: datetime) -> tuple[Version, Version]:
    def at(moment: datetime) -> int:
        return max(0, sum(version.effective_at <= moment for version in versions) - 1)

    last = at(end_of(asked.until) if asked.until else now)
    if asked.since:
        # A version that begins on the period's first day is one of its changes.
        first = max(0, sum(version.effective_at < start_of(asked.since) for version in versions) - 1)
        last = len(versions) - 1 if asked.ahead and not asked.until else last
    elif asked.ahead:
        first, last = last, min(last + 1, len(versions) - 1)
    else:
        first = max(0, last - 1)
    return versions[min(first, last)], versions[last]
