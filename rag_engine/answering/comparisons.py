"""Finds the document that a question about changes means, and compares the two versions that it means."""

import asyncio
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.search import find_evidence
from rag_engine.audience import Viewer
from rag_engine.knowledge.differences import Difference, Line, differences, lines_of
from rag_engine.knowledge.documents import Document, file_name, list_documents
from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.versions import Version, versions_of
from rag_engine.language.change_questions import ChangeQuestion
from rag_engine.language.dates import end_of, start_of
from rag_engine.language.terms import terms
from rag_engine.retrieval.query import Query
from rag_engine.store.database import Database

_GENERIC = set(terms("policy document doc file page guide guideline rule version latest new current company md pdf"))
_TELLS_OF_CHANGES = re.compile(r"(?i)\bchange ?log|release notes|what.{1,4}(?:new|changed)|^(?:recent )?changes\b")
_MAX_DOCUMENTS = 3
_MAX_STEPS_BACK = 20

_SECTIONS = """
SELECT c.sections FROM readable_history(%s::text[]) v JOIN contents c ON c.version_id = v.id WHERE v.id = %s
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


async def find_comparisons(inquiry: Inquiry, meaning: Interpretation, asked: ChangeQuestion) -> list[Comparison]:
    """Nothing, if the question is better put to the documents' text: "What changed in release 2.3?"."""
    db, scope = inquiry.db, meaning.scope
    subject = asked.subject if terms(asked.subject) else meaning.query.context
    topic = set(terms(subject)) - _GENERIC
    readable = [document for document in await list_documents(db, scope.viewer) if document.prominence != "hidden"]
    documents = [document for document in readable if scope.tags.items() <= document.tags.items()]
    if not topic:
        comparisons = await _compare_latest(db, scope, asked, documents, changed_only=True)
        return [comparison for comparison in comparisons if comparison.differences]
    if named := _named(documents, topic):
        comparisons = await _compare_latest(db, scope, asked, named)
        changed = [comparison for comparison in comparisons if comparison.differences]
        return changed or [comparison for comparison in comparisons[:1] if not _is_changelog(comparison)]

    evidence = await find_evidence(inquiry, meaning, Query(subject))
    found_ids = {passage.document_id for passage in evidence.passages}
    on_topic = [document for document in documents if document.id in found_ids]
    steps_back = 0 if asked.since or asked.ahead else _MAX_STEPS_BACK
    changes = []
    for comparison in await _compare_latest(db, scope, asked, on_topic, changed_only=True):
        if change := await _last_change_to(db, scope.viewer, comparison, topic, steps_back):
            changes.append(change)
    return changes


async def _last_change_to(
    db: Database, viewer: Viewer, comparison: Comparison, topic: set[str], steps_back: int
) -> Comparison | None:
    """Goes back through the versions, because the latest may have changed only something else."""
    if changes := [change for change in comparison.differences if _is_about(comparison, change, topic)]:
        return replace(comparison, differences=changes)
    versions = comparison.versions
    position = versions.index(comparison.old)
    if steps_back == 0 or position == 0:
        return None
    earlier = await _compare(db, viewer, comparison.document, versions, versions[position - 1], comparison.old)
    if not earlier:
        return None
    return await _last_change_to(db, viewer, earlier, topic, steps_back - 1)


def _named(documents: list[Document], topic: set[str]) -> list[Document]:
    """Those whose title or file name has every word of the topic, and the fewest telling words besides."""
    extra_words = {}
    for document in documents:
        names = [set(terms(document.title)), set(terms(file_name(document.source)))]
        counts = [len(name - topic - _GENERIC) for name in names if topic <= name]
        if counts:
            extra_words[document.id] = min(counts)
    fewest = min(extra_words.values(), default=0)
    return [document for document in documents if extra_words.get(document.id) == fewest]


def _is_changelog(comparison: Comparison) -> bool:
    names = {comparison.new.title, *(heading for line in comparison.new_lines for heading in line.headings)}
    return len(comparison.versions) == 1 and any(map(_TELLS_OF_CHANGES.search, names))


def _is_about(comparison: Comparison, change: Difference, topic: set[str]) -> bool:
    parts = [comparison.new.title]
    for line in (change.old, change.new):
        if line:
            parts += [*line.headings, line.unit.header or "", line.unit.text]
    return topic <= set(terms(" ".join(parts)))


async def _compare_latest(
    db: Database, scope: Scope, asked: ChangeQuestion, documents: list[Document], *, changed_only: bool = False
) -> list[Comparison]:
    """The few that changed last."""
    now = scope.as_of or datetime.now(UTC)
    histories = await versions_of(db, scope.viewer, [document.id for document in documents])
    candidates = []
    for document in documents:
        if document.id in histories:
            old, new = _versions_meant(histories[document.id], asked, now)
            if old != new or not changed_only:
                candidates.append((document, old, new))
    candidates.sort(key=_changed_and_when, reverse=True)
    comparisons = []
    for document, old, new in candidates[:_MAX_DOCUMENTS]:
        if comparison := await _compare(db, scope.viewer, document, histories[document.id], old, new):
            comparisons.append(comparison)
    return comparisons


def _changed_and_when(candidate: tuple[Document, Version, Version]) -> tuple[bool, datetime]:
    _, old, new = candidate
    return old != new, new.effective_at


async def _compare(
    db: Database, viewer: Viewer, document: Document, versions: list[Version], old: Version, new: Version
) -> Comparison | None:
    """None if the document has just been removed."""
    old_row = await db.one(_SECTIONS, [viewer.sql, old.id])
    new_row = await db.one(_SECTIONS, [viewer.sql, new.id])
    if not old_row or not new_row:
        return None
    old_lines = await asyncio.to_thread(lines_of, old_row["sections"])
    new_lines = await asyncio.to_thread(lines_of, new_row["sections"])
    changes = await asyncio.to_thread(differences, old_lines, new_lines)
    return Comparison(document, versions, old, new, old_lines, new_lines, changes)


def _versions_meant(versions: list[Version], asked: ChangeQuestion, now: datetime) -> tuple[Version, Version]:
    """The earlier and the later of the two versions to compare."""
    newest = len(versions) - 1
    end = end_of(asked.until) if asked.until else now
    begun = [version for version in versions if version.effective_at <= end]
    last = max(0, len(begun) - 1)
    if asked.since:
        # A version that begins on the period's first day is one of its changes.
        before = [version for version in versions if version.effective_at < start_of(asked.since)]
        first = max(0, len(before) - 1)
        if asked.ahead and not asked.until:
            last = newest
    elif asked.ahead:
        first = last
        last = min(last + 1, newest)
    else:
        first = max(0, last - 1)
    return versions[min(first, last)], versions[last]
