"""Answers with no language model, by quoting the best sentences with their context, or by listing topics."""

from itertools import pairwise
from typing import Literal

from rag_engine.answer import Citation, Draft
from rag_engine.answering.both_sides import with_both_sides
from rag_engine.answering.confidence import USABLE
from rag_engine.answering.inquiry import Inquiry
from rag_engine.answering.search import Evidence
from rag_engine.answering.topics import list_topics
from rag_engine.language.phrases import phrase
from rag_engine.language.sentences import Unit, readable
from rag_engine.language.text import normalise, shorten
from rag_engine.retrieval.excerpts import Excerpt

QuoteReason = Literal["quoting", "unavailable", "declined"]
"""The phrase that tells the reader why the answer is not a written one."""

_MAX_CHARACTERS = 1400
_FIRST_QUOTE_CHARACTERS = 650
_FURTHER_QUOTE_CHARACTERS = 350
_CLOSE_SCORE = 0.75
_CLOSE_SENTENCE = 3.0


async def quote_evidence(inquiry: Inquiry, evidence: Evidence, reason: QuoteReason) -> tuple[Draft, float] | None:
    """A draft and its confidence, or None if nothing is good enough to quote."""
    if evidence.communities:
        opening = phrase("topics", inquiry.question)
        if reason != "quoting":
            opening = f"{phrase(reason, inquiry.question)}\n{opening}"
        return list_topics(evidence.communities, opening), evidence.confidence
    if evidence.confidence < USABLE:
        return None
    draft = _quote(evidence.excerpts, phrase(reason, inquiry.question))
    quotable = [excerpt.hit.passage for excerpt in evidence.excerpts]
    return await with_both_sides(inquiry, draft, evidence.confidence, [*quotable, *evidence.passages])


def _quote(excerpts: list[Excerpt], opening: str) -> Draft:
    """The best excerpt, and the runners-up that come close to it or that it leads to."""
    text = opening
    citations: list[Citation] = []
    documents = set()
    for excerpt in excerpts:
        if not excerpt.hit.via and not _comes_close(excerpt, excerpts[0]):
            continue
        # Passages overlap, so the same sentence can come twice.
        if any(normalise(excerpt.best.text) in normalise(cited.quote) for cited in citations):
            continue
        passage = excerpt.hit.passage
        length = _FURTHER_QUOTE_CHARACTERS if citations else _FIRST_QUOTE_CHARACTERS
        chosen = excerpt.around_best(length)
        room = _MAX_CHARACTERS - len(text) - len("\n\n“” [1]")
        shown = _shown(passage.text, chosen)
        if citations and len(shown) > room:
            continue
        citations.append(Citation.of(passage, passage.text[chosen[0].start : chosen[-1].end]))
        documents.add(passage.document_id)
        text += f"\n\n“{shorten(shown, room)}” [{len(citations)}]"
    return Draft(text=text, citations=citations, evidence=frozenset(documents))


def _comes_close(excerpt: Excerpt, best: Excerpt) -> bool:
    passage_is_close = excerpt.hit.score >= _CLOSE_SCORE * best.hit.score
    return passage_is_close and max(excerpt.scores) >= max(best.scores) - _CLOSE_SENTENCE


def _shown(text: str, chosen: list[Unit]) -> str:
    headers = {unit.header for unit in chosen}
    kept = [unit for unit in chosen if unit.text not in headers]
    shown = readable(kept[0])
    for before, unit in pairwise(kept):
        gap = text[before.end : unit.start]
        if "\n" in gap:
            gap = "\n"
        shown += gap + readable(unit)
    return shown
