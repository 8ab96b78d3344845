"""Guesses that the documents answer a question under another name, and which glossary entry would bridge the two."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

from rag_engine.answering.confidence import evidence_confidence
from rag_engine.knowledge.scope import Scope
from rag_engine.language.inline_links import without_targets
from rag_engine.language.terms import terms
from rag_engine.passage import Passage
from rag_engine.reports.grouping import closeness_to_cosine
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.results import Results
from rag_engine.retrieval.search import SearchContext, search, sentences_in
from rag_engine.retrieval.vocabulary.keys import Span, spans
from rag_engine.retrieval.vocabulary.usage import indexed

_PASSAGES, _MOST_TERMS, _MOST_NAMES, _TRIES, _LONGEST = 5, 12, 80, 3, 400
_LEAST_CLOSENESS = 0.5
_ANSWERS = 0.5
_PHRASE = regex.compile(r"\p{L}{3,}(?:[ -]\p{L}{2,})?")


@dataclass(frozen=True)
class Found:
    results: Results
    confidence: float
    passage: Passage | None
    """The one that would be quoted."""


@dataclass(frozen=True)
class OtherWords:
    term: str
    meaning: str
    passage: Passage


async def look_up(context: SearchContext, scope: Scope, question: str) -> Found:
    """As an answer without a key would."""
    results = await search(context, Query(question), scope, context.settings.top_k)
    sentences = await sentences_in(context, results, read=True)
    return Found(results, evidence_confidence(results, sentences), sentences[0].hit.passage if sentences else None)


async def find_other_words(context: SearchContext, scope: Scope, found: Found) -> OtherWords | None:
    """A phrase that the documents never use, and one of theirs that is like it and gets the question answered."""
    question, embedder = found.results.query.text, context.index.embedder
    if len(question) > _LONGEST or not embedder.reads(question):
        return None
    unknown = await _unknown_phrases(context, scope, question)
    names = _names_in([hit.passage for hit in found.results.hits[:_PASSAGES]], question)
    if not unknown or not names:
        return None
    vectors = np.array(await embedder.embed_passages([*(span.text.lower() for span in unknown), *names]))
    cosines = vectors[: len(unknown)] @ vectors[len(unknown) :].T
    least = await closeness_to_cosine(embedder, _LEAST_CLOSENESS)
    pairs = [(unknown[row], names[column], cosines[row, column]) for row, column in np.argwhere(cosines >= least)]
    for span, name, _ in sorted(pairs, key=lambda pair: -pair[2])[:_TRIES]:
        again = await look_up(context, scope, question[: span.start] + name + question[span.end :])
        if again.passage and again.confidence >= _ANSWERS:
            return OtherWords(span.text, name, again.passage)
    return None


async def _unknown_phrases(context: SearchContext, scope: Scope, question: str) -> list[Span]:
    """A word that the documents lack, alone or with a neighbour."""
    phrases = _short_phrases(question)
    async with context.db.transaction() as connection:
        known = await indexed(connection, scope, [span.text for span in phrases])
    return [span for span in phrases if span.text not in known][:_MOST_TERMS]


def _names_in(passages: Sequence[Passage], question: str) -> list[str]:
    """What the passages speak of most, and the question does not."""
    asked = set(terms(question))
    counts = Counter[str]()
    spelt: dict[str, str] = {}
    for passage in passages:
        for text, weight in ((passage.label.replace("›", ","), 3), (without_targets(passage.text), 1)):
            for span in _short_phrases(text):
                if not asked.issuperset(terms(span.text)):
                    counts[span.key] += weight
                    spelt.setdefault(span.key, span.text if span.text.isupper() else span.text.lower())
    return [spelt[key] for key, _ in counts.most_common(_MOST_NAMES)]


def _short_phrases(text: str) -> list[Span]:
    """One word or two, and none that search ignores."""
    return [span for span in spans(text) if _PHRASE.fullmatch(span.text) and all(map(terms, span.text.split()))]
