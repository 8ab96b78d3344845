"""Answers with no language model, by quoting the best sentences with their context."""

from itertools import pairwise

from rag_engine.answer import Citation, Draft
from rag_engine.language.sentences import Unit, readable
from rag_engine.language.text import normalise, shorten
from rag_engine.retrieval.excerpts import Excerpt

_MAX_CHARACTERS = 1400
_FIRST, _FURTHER = 650, 350
_CLOSE_SCORE = 0.75
_CLOSE_SENTENCE = 3.0


def quote(excerpts: list[Excerpt], lead: str) -> Draft:
    """The best excerpt, and the runners-up that come close to it or that it leads to."""
    best = excerpts[0]
    text, citations, documents = lead, list[Citation](), set()
    for excerpt in excerpts:
        close = excerpt.hit.via or (
            excerpt.hit.score >= _CLOSE_SCORE * best.hit.score
            and max(excerpt.scores) >= max(best.scores) - _CLOSE_SENTENCE
        )
        # Passages overlap, so the same sentence can come twice.
        if not close or any(normalise(excerpt.best.text) in normalise(cited.quote) for cited in citations):
            continue
        passage = excerpt.hit.passage
        chosen = excerpt.around_best(_FURTHER if citations else _FIRST)
        room = _MAX_CHARACTERS - len(text) - len("\n\n“” [1]")
        shown = _shown(passage.text, chosen)
        if citations and len(shown) > room:
            continue
        citations.append(Citation.of(passage, passage.text[chosen[0].start : chosen[-1].end]))
        documents.add(passage.document_id)
        text += f"\n\n“{shorten(shown, room)}” [{len(citations)}]"
    return Draft(text=text, citations=citations, evidence=frozenset(documents))


def _shown(text: str, chosen: list[Unit]) -> str:
    headers = {unit.header for unit in chosen}
    kept = [unit for unit in chosen if unit.text not in headers]
    shown = readable(kept[0])
    for before, unit in pairwise(kept):
        gap = text[before.end : unit.start]
        shown += ("\n" if "\n" in gap else gap) + readable(unit)
    return shown
