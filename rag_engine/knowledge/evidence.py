"""Whether a quote still stands in its document, and what has taken its place if not."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import IntEnum
from functools import cached_property
from typing import Any

from rag_engine.answer import Citation
from rag_engine.audience import Viewer
from rag_engine.knowledge.scope import DATED
from rag_engine.knowledge.superseded import cuts_of, cuts_sql, standing_sections, version_cuts_sql
from rag_engine.language.cuts import unit_at
from rag_engine.language.inline_links import LINK, without_targets
from rag_engine.language.sentences import units
from rag_engine.language.terms import jaccard, terms
from rag_engine.language.text import normalise
from rag_engine.store.database import Connection, Database, fetch_one

# Words, numbers and the signs that change their meaning. Case, spacing, bullets and other punctuation are formatting.
_TOKEN = re.compile(r"(?:(?<![\w)%])-)?\d+(?:[.,:]\d+)*|[^\W\d_]+|[$€£¥%<>≤≥]")
_LIST_NUMBER = re.compile(r"^\d+[.)] ")
_LEAST_LIKENESS = 0.25
_SAME_HEADING_BONUS = 0.2

# Not the passages: an edit elsewhere moves their edges, and a quote may then lie across two of them.
# Someone's private note supersedes nothing for the document's other readers.
_CONTENT = f"""
SELECT v.id, v.title, {DATED} AS dated, c.sections AS written,
    {version_cuts_sql("ARRAY['company', d.audience]", "%(as_of)s::timestamptz")} AS cut
FROM versions v JOIN contents c ON c.version_id = v.id JOIN documents d ON d.id = v.document_id
"""
# The clock, because the transaction that asks may have begun before the version that it has just written.
_IN_FORCE = """
WHERE v.document_id = (SELECT document_id FROM versions WHERE id = %(cited)s)
AND tstzrange(v.effective_at, v.ended_at) @> coalesce(%(as_of)s::timestamptz, clock_timestamp())
"""
_CUT = f"""
SELECT DISTINCT v.id AS cited, p.headings, p.text, {cuts_sql()} AS cuts
FROM versions v JOIN conflict_places l ON l.document_id = v.document_id AND l.superseded
JOIN passages p ON p.hash = l.hash JOIN versions own ON (own.id, own.document_id) = (p.version_id, v.document_id)
WHERE v.id = ANY (%(cited)s::bigint[])
"""


def bare_words(text: str) -> str:
    return " ".join(_TOKEN.findall(_LIST_NUMBER.sub("", normalise(without_targets(text)).replace("−", "-"))))


def _sentences(text: str) -> list[str]:
    """Targets go first, because a link would hold two sentences together."""
    return [words for unit in units(without_targets(text)) if (words := bare_words(unit.text))]


class _Presence(IntEnum):
    ABSENT = 0
    WITHIN_A_SENTENCE = 1
    WHOLE_SENTENCE = 2


@dataclass(frozen=True)
class _Version:
    id: int
    title: str
    dated: date
    written: list[dict[str, Any]]
    cut: list[dict[str, Any]]

    @cached_property
    def sections(self) -> list[dict[str, Any]]:
        return standing_sections(self.written, self.cut)

    @cached_property
    def superseded(self) -> list[str]:
        """The passages that release 1 superseded as a whole."""
        return [passage["text"] for passage in self.cut if passage["whole"]]

    @cached_property
    def uncut(self) -> "_Version":
        return replace(self, cut=[]) if self.cut else self

    @cached_property
    def _under(self) -> dict[str, str]:
        """The words under each heading, with a bar between sentences."""
        found: dict[str, list[str]] = {}
        for section in self.sections:
            blocks = (self.title, *section["headings"], section["text"])
            sentences = found.setdefault(bare_words("".join(section["headings"][-1:])), [])
            sentences += [words for block in blocks for words in _sentences(block)]
        return {heading: f" | {' | '.join(sentences)} | " for heading, sentences in found.items()}

    def presence(self, sentence: str, heading: str) -> _Presence:
        """Only its own heading counts, if that is still there: under another, it may be about someone else."""
        if any(f" {sentence} " in f" {bare_words(passage)} " for passage in self.superseded):
            return _Presence.ABSENT
        text = self._under.get(heading) or "".join(self._under.values())
        if f"| {sentence} |" in text:
            return _Presence.WHOLE_SENTENCE
        if f" {sentence} " in text.replace("| ", ""):
            return _Presence.WITHIN_A_SENTENCE
        return _Presence.ABSENT

    def has(self, quote: str) -> bool:
        text = "".join(self._under.values()).replace("| ", "")
        return all(f" {sentence} " in text for sentence in _sentences(quote))

    def has_lost(self, quote: str) -> bool:
        return bool(self.cut) and self.uncut.has(quote) and not self.has(quote)

    def targets(self, sentences: list[str], heading: str) -> set[str]:
        """Where the links in these sentences lead. Under another heading, the same words may have another link."""
        own = [section for section in self.sections if bare_words("".join(section["headings"][-1:])) == heading]
        linking = [
            unit.text for section in own or self.sections for unit in units(section["text"]) if "](" in unit.text
        ]
        return {
            link["target"].partition(":")[2].rstrip("/")  # A move to HTTPS leads to the same page.
            for text in linking
            if not set(sentences).isdisjoint(_sentences(text))
            for link in LINK.finditer(text)
        }

    def closest(self, citation: Citation) -> Citation | None:
        wanted = set(terms(without_targets(citation.quote)))
        size = len(units(citation.quote))
        best = None
        best_likeness = _LEAST_LIKENESS
        for section in self.sections:
            headings = tuple(section["headings"])
            found = [unit for unit in units(section["text"]) if not any(unit.text in gone for gone in self.superseded)]
            words = [set(terms(without_targets(unit.text))) for unit in found]
            for first in range(len(found)):
                run = found[first : first + size]
                likeness = jaccard(set().union(*words[first : first + size]), wanted)
                if headings == citation.headings:
                    likeness += _SAME_HEADING_BONUS
                if likeness > best_likeness:
                    quote = section["text"][run[0].start : run[-1].end]
                    best = {"headings": headings, "page": section["page"], "quote": quote}
                    best_likeness = likeness
        if not best:
            return None
        return citation.model_copy(update=best | {"version_id": self.id, "title": self.title, "dated": self.dated})


async def quotes_superseded(db: Database, viewer: Viewer, citations: Sequence[Citation]) -> bool:
    """For this viewer, who may know of a choice that the document's other readers do not."""
    versions = [cited.version_id for cited in citations if cited.version_id]
    for row in await db.all(_CUT, {"audiences": viewer.sql, "as_of": None, "cited": versions}):
        lost = {bare_words(unit_at(row["text"], cut.start).text) for cut in cuts_of(row)}
        for cited in citations:
            same_section = (cited.version_id, list(cited.headings)) == (row["cited"], row["headings"])
            if same_section and not lost.isdisjoint(bare_words(unit.text) for unit in units(cited.quote)):
                return True
    return False


class Documents:
    """The documents as they stand in one transaction. Each version is read once, however many quotes cite it."""

    def __init__(self, connection: Connection, as_of: datetime | None = None) -> None:
        self._connection, self._as_of = connection, as_of
        self._pairs: dict[int, tuple[_Version, _Version] | None] = {}

    async def changed(self, citations: Sequence[Citation]) -> bool:
        """An edit elsewhere in a document is no change, and nor is reformatting. A link's new target is one."""
        return not all([await self.stands(citation) for citation in citations])

    async def stands(self, citation: Citation) -> bool:
        if citation.version_id is None:  # A web page.
            return True
        if not (pair := await self._then_and_now(citation.version_id)):
            return False
        then, now = pair
        if not await asyncio.to_thread(lambda: then.has(citation.quote) or then.uncut.has(citation.quote)):
            # Its file has been read again, in other words.
            reworded = await asyncio.to_thread(then.uncut.closest, citation)
            if not reworded:
                return then.id == now.id
            citation = reworded
        heading = bare_words("".join(citation.headings[-1:]))
        sentences = _sentences(citation.quote)

        def is_kept(sentence: str) -> bool:
            presence = now.presence(sentence, heading)
            return presence != _Presence.ABSENT and presence >= then.presence(sentence, heading)

        def is_relinked() -> bool:
            """A link that is only gained or lost may be the reader's doing: release 1 kept none."""
            before, after = then.targets(sentences, heading), now.targets(sentences, heading)
            return bool(before - after and after - before)

        return await asyncio.to_thread(lambda: all(map(is_kept, sentences)) and not is_relinked())

    async def successor(self, citation: Citation) -> Citation | None:
        """The citation if it stands, or else the sentences most like it, if any are."""
        if await self.stands(citation):
            return citation
        if not (pair := await self._then_and_now(citation.version_id or 0)):
            return None
        _, now = pair
        if await asyncio.to_thread(now.has_lost, citation.quote):
            return None  # No neighbour has taken its place.
        return await asyncio.to_thread(now.closest, citation)

    async def _then_and_now(self, cited: int) -> tuple[_Version, _Version] | None:
        if cited not in self._pairs:
            given = {"cited": cited, "as_of": self._as_of}
            then = await fetch_one(self._connection, _CONTENT + "WHERE v.id = %(cited)s", given)
            now = await fetch_one(self._connection, _CONTENT + _IN_FORCE, given)
            self._pairs[cited] = (_Version(**then), _Version(**now)) if then and now else None
        return self._pairs[cited]
