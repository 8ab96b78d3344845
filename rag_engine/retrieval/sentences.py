"""Ranks the sentences of the passages that search found, by the chance that each is the one that answers."""

import asyncio
import math
import re
from dataclasses import dataclass, replace
from itertools import chain, groupby

from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import Unit, lead_ins, readable, units
from rag_engine.language.terms import coverage
from rag_engine.models.encoders import Reader, Reranker, Span
from rag_engine.retrieval.query import asked_terms
from rag_engine.retrieval.results import Hit, Results

_PASSAGES = 4
_CLOSE_SCORE = 0.3
_LOWEST_MARGIN = -15.0
_DIGIT = re.compile(r"\d")

# A softmax over the sentences, for each set of models that can judge the question. `benchmarks.confidence` fits them.
WEIGHTS: dict[str, dict[str, float]] = {
    "read": {"passage": 4.7, "logit": 0.25, "margin": 0.2, "digit": 0.86},
    "ranked": {"passage": 4.7, "logit": 0.25, "digit": 0.86},
    "terms": {"passage": 4.7, "covered": 3},
}


@dataclass(frozen=True)
class Sentence:
    """A sentence, list item or table row."""

    hit: Hit
    unit: Unit
    signals: dict[str, float]
    chance: float = 0
    """Its share among the sentences of this search. It is 0 in a passage that only the graph led to."""
    span: Span | None = None
    """The words that the reader marked, as places in `text`."""

    @property
    def text(self) -> str:
        return without_targets(readable(self.unit))

    @property
    def judges(self) -> str:
        """Which models have judged it, as a key of `WEIGHTS`."""
        if "margin" in self.signals:
            return "read"
        if "logit" in self.signals:
            return "ranked"
        return "terms"

    @property
    def score(self) -> float:
        return sum(weight * self.signals[name] for name, weight in WEIGHTS[self.judges].items())


async def rank_sentences(reranker: Reranker, results: Results) -> list[Sentence]:
    hits = _contenders(results)
    if second_hop := _second_hop(results):
        hits = [hit for hit in hits if hit.passage != second_hop.passage] + [second_hop]
    of_each = await asyncio.gather(*(_sentences(reranker, results, hit) for hit in hits))
    return with_chances(results, list(chain(*of_each)))


async def read_sentences(reader: Reader, results: Results, sentences: list[Sentence]) -> list[Sentence]:
    """The same sentences, ranked again with what the reader makes of each passage."""
    in_order = sorted(sentences, key=lambda sentence: (sentence.hit.passage.id, sentence.unit.start))
    passages = [list(own) for _, own in groupby(in_order, key=lambda sentence: sentence.hit.passage.id)]
    of_each = await asyncio.gather(*(_read(reader, results.query.asked, own) for own in passages))
    return with_chances(results, list(chain(*of_each)))


def with_chances(results: Results, sentences: list[Sentence]) -> list[Sentence]:
    """Best first."""
    contenders = {hit.passage.id for hit in _contenders(results)}
    highest = max((sentence.score for sentence in sentences), default=0)
    odds = [math.exp(one.score - highest) if one.hit.passage.id in contenders else 0 for one in sentences]
    total = sum(odds) or 1
    ranked = [replace(sentence, chance=own / total) for sentence, own in zip(sentences, odds, strict=True)]
    return sorted(ranked, key=lambda sentence: (-sentence.chance, -sentence.score))


def _contenders(results: Results) -> list[Hit]:
    return [hit for hit in results.direct[:_PASSAGES] if hit.score >= results.direct[0].score - _CLOSE_SCORE]


def _second_hop(results: Results) -> Hit | None:
    """The passage that the best one leads to, as from a project to the person who runs it."""
    for hit in [*results.linked[:1], *results.direct[1:2]]:
        if results.direct and hit.via == results.direct[0].passage:
            direct = next((other for other in results.direct if other.passage == hit.passage), None)
            return replace(direct or hit, via=hit.via)
    return None


async def _sentences(reranker: Reranker, results: Results, hit: Hit) -> list[Sentence]:
    passage, query, best = hit.passage, results.query, results.direct[0]
    all_units = units(passage.text)
    table_headers = {unit.header for unit in all_units}
    candidates = [unit for unit in all_units if unit.text not in table_headers]
    asked = {term: results.weights.get(term, 0) for term in asked_terms(query.asked)}
    focus = query.focus(results.weights)
    sentences, texts = [], []
    for unit in candidates:
        own = without_targets(readable(unit))
        above = [without_targets(lead_in.text) for lead_in in lead_ins(passage.text, unit)]
        text = "\n".join([passage.label, *above[-1:], own])
        signals = {
            "passage": hit.score - best.score,
            "similarity": max(-1, (hit.similarity - best.similarity) / max(1 - best.similarity, 0.01)),
            "covered": coverage(asked, text),
            "own_words": coverage(results.weights, own),
            "focus": coverage(focus, own),
            "digit": bool(_DIGIT.search(own.lstrip("0123456789"))),
            "announces": own.endswith((":", "?", "：", "？")),
            "length": math.log(len(own) + 1),
        }
        sentences.append(Sentence(hit, unit, signals))
        texts.append(text)
    if reranker.reads(query.asked):
        for sentence, logit in zip(sentences, await reranker.score(query.asked, texts), strict=True):
            sentence.signals["logit"] = logit
    return sentences


async def _read(reader: Reader, question: str, sentences: list[Sentence]) -> list[Sentence]:
    label = sentences[0].hit.passage.label
    _, *spans = await reader.mark(question, [label, *(sentence.text for sentence in sentences)])
    read = []
    for sentence, span in zip(sentences, spans, strict=True):
        margin = max(span.margin, _LOWEST_MARGIN) if span else _LOWEST_MARGIN
        read.append(replace(sentence, signals=sentence.signals | {"margin": margin}, span=span))
    return read
