"""Whether a quote still stands in its document, and what has taken its place if not."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from rag_engine.answer import Citation
from rag_engine.language.sentences import units
from rag_engine.language.terms import terms
from rag_engine.language.text import normalise
from rag_engine.store.database import Connection, fetch_one

# Words, numbers and the signs that change their meaning. Case, spacing, bullets and other punctuation are formatting.
_TOKEN = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_]+|[$€£¥%<>≤≥]")
_LIST_NUMBER = re.compile(r"^\d+[.)] ")

# Not the passages: an edit elsewhere moves their edges, and a quote may then lie across two of them.
# Someone's private note supersedes nothing for the document's other readers.
_CONTENT = """
SELECT v.id, v.title, c.sections, ARRAY(
    SELECT p.text FROM documents d, readable_superseded(ARRAY['company', d.audience], NULL) s
    JOIN passages p ON (p.version_id, p.hash) = (v.id, s.hash)
    WHERE d.id = v.document_id AND s.document_id = d.id
) AS superseded
FROM versions v JOIN contents c ON c.version_id = v.id
"""
# The clock, because the transaction that asks may have begun before the version that it has just written.
_IN_FORCE = """
WHERE v.document_id = (SELECT document_id FROM versions WHERE id = %(cited)s)
AND tstzrange(v.effective_at, v.ended_at) @> coalesce(%(as_of)s::timestamptz, clock_timestamp())
"""


def bare_words(text: str) -> str:
    return " ".join(_TOKEN.findall(_LIST_NUMBER.sub("", normalise(text))))


@dataclass(frozen=True)
class _Version:
    id: int
    title: str
    sections: list[dict[str, Any]]
    superseded: list[str]

    @cached_property
    def _under(self) -> dict[str, str]:
        """The words under each heading, with a bar between sentences."""
        found: dict[str, list[str]] = {}
        for section in self.sections:
            blocks = (self.title, *section["headings"], section["text"])
            sentences = found.setdefault(bare_words("".join(section["headings"][-1:])), [])
            sentences += [bare_words(unit.text) for block in blocks for unit in units(block)]
        return {heading: f" | {' | '.join(filter(None, sentences))} | " for heading, sentences in found.items()}

    def has(self, sentence: str, heading: str) -> int:
        """2 if as a whole sentence, 1 if within one, else 0. Under another heading it may be about someone else."""
        text = self._under.get(heading) or "".join(self._under.values())
        if any(f" {sentence} " in f" {bare_words(passage)} " for passage in self.superseded):
            return 0
        return 2 if f"| {sentence} |" in text else int(f" {sentence} " in text.replace("| ", ""))

    def closest(self, citation: Citation) -> Citation | None:
        wanted, size = set(terms(citation.quote)), len(units(citation.quote))
        best, likeness = None, 0.25
        for section in self.sections:
            found = [unit for unit in units(section["text"]) if not any(unit.text in gone for gone in self.superseded)]
            words = [set(terms(unit.text)) for unit in found]
            for first in range(len(found)):
                own, last = set().union(*words[first : first + size]), found[first : first + size][-1]
                same_place = tuple(section["headings"]) == citation.headings
                if (score := len(own & wanted) / (len(own | wanted) or 1) + 0.2 * same_place) > likeness:
                    place = {"headings": tuple(section["headings"]), "page": section["page"]}
                    best, likeness = place | {"quote": section["text"][found[first].start : last.end]}, score
        return citation.model_copy(update=best | {"version_id": self.id, "title": self.title}) if best else None


class Documents:
    """The documents as they stand in one transaction. Each version is read once, however many quotes cite it."""

    def __init__(self, connection: Connection, as_of: datetime | None = None) -> None:
        self._connection, self._as_of = connection, as_of
        self._pairs: dict[int, tuple[_Version, _Version] | None] = {}

    async def changed(self, citations: Sequence[Citation]) -> bool:
        """An edit elsewhere in a document is no change, and nor is reformatting."""
        return not all([await self.stands(citation) for citation in citations])

    async def stands(self, citation: Citation) -> bool:
        if citation.version_id is None:  # A web page.
            return True
        if not (pair := await self._then_and_now(citation.version_id)):
            return False
        (then, now), heading = pair, bare_words("".join(citation.headings[-1:]))
        sentences = [words for unit in units(citation.quote) if (words := bare_words(unit.text))]
        return await asyncio.to_thread(
            lambda: all(now.has(s, heading) >= max(then.has(s, heading), 1) for s in sentences)
        )

    async def successor(self, citation: Citation) -> Citation | None:
        """The citation if it stands, or else the sentences most like it, if any are."""
        if await self.stands(citation):
            return citation
        pair = await self._then_and_now(citation.version_id or 0)
        return pair and await asyncio.to_thread(pair[1].closest, citation)

    async def _then_and_now(self, cited: int) -> tuple[_Version, _Version] | None:
        if cited not in self._pairs:
            then = await fetch_one(self._connection, _CONTENT + "WHERE v.id = %s", [cited])
            now = await fetch_one(self._connection, _CONTENT + _IN_FORCE, {"cited": cited, "as_of": self._as_of})
            self._pairs[cited] = (_Version(**then), _Version(**now)) if then and now else None
        return self._pairs[cited]
