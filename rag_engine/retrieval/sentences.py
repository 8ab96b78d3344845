"""Ranks the sentences of the passages that search found, by the chance that each is the one that answers."""

import asyncio
import math
import re
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import Unit, cells_of, readable, scope_of, units
from rag_engine.language.terms import coverage, terms
from rag_engine.models.encoders import Reader, Reranker, Span
from rag_engine.retrieval.query import asked_terms
from rag_engine.retrieval.replacements import Replaced
from rag_engine.retrieval.results import Hit, Results

_PASSAGES = 5
_CLOSE_SCORE = 0.3
_READ = 8
_WORTH_READING = 0.02
_LOWEST_MARGIN = -15.0
_FAVOUR = 2.0  # What a preferred document adds to the log-odds of its sentences.
_DIGIT = re.compile(r"\d")

# A softmax over the sentences, for each set of models that can judge the question. `benchmarks.confidence` fits them.
WEIGHTS: dict[str, dict[str, float]] = {
    "read": {"passage": 5.31, "logit": 0.32, "margin": 0.29, "focus": 3.89, "digit": 0.72, "announces": -0.55},
    "ranked": {"passage": 7.59, "logit": 0.49, "focus": 3.73, "digit": 0.88, "announces": -0.14},
    "terms": {"passage": 10.73, "own_words": 5.59, "focus": 2.57, "announces": -1.06},
}


@dataclass(frozen=True)
class Sentence:
    """A sentence, list item or table row."""

    hit: Hit
    unit: Unit
    context: str
    """Its headings and lead-ins."""
    signals: dict[str, float]
    chance: float = 0
    """Its share among the sentences of this search. It is 0 in a passage that only the graph led to."""
    span: Span | None = None
    """The words that the reader marked, as places in `text`."""
    stands_for: Replaced | None = None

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
        own = sum(weight * self.signals[name] for name, weight in WEIGHTS[self.judges].items())
        return own + _FAVOUR if self.hit.favoured else own


async def rank_sentences(reranker: Reranker, results: Results) -> list[Sentence]:
    hits = _contenders(results)
    if second_hop := _second_hop(results):
        hits = [hit for hit in hits if hit.passage != second_hop.passage] + [second_hop]
    if (reply := _reply_to_the_best(results)) and reply not in hits:
        hits.append(reply)
    of_each = await asyncio.gather(*(_sentences(reranker, results, hit) for hit in hits))
    return with_chances(results, list(chain(*of_each)))


async def read_sentences(reader: Reader, results: Results, sentences: list[Sentence]) -> list[Sentence]:
    """The same sentences, ranked again once the reader has read the likeliest, each on its own."""
    likeliest = [one for one in sentences[:_READ] if one.chance >= _WORTH_READING * sentences[0].chance]
    # The reader has learnt from questions that are written out.
    asked = results.query.asked.rstrip("?!. ")
    question = f"{asked[:1].upper()}{asked[1:]}?"
    spans = await asyncio.gather(*(_mark(reader, question, one) for one in likeliest))
    lowest = min((span.margin for span in spans if span), default=_LOWEST_MARGIN)
    read = []
    for sentence, span in zip_longest(sentences, spans):
        margin = max(span.margin if span else lowest, _LOWEST_MARGIN)
        read.append(replace(sentence, signals=sentence.signals | {"margin": margin}, span=span))
    return with_chances(results, read)


async def _mark(reader: Reader, question: str, sentence: Sentence) -> Span | None:
    """A winner answers as surely as the words that it has superseded would have."""
    own = await reader.mark(question, f"{sentence.context}\n", sentence.text)
    if not (own and (replaced := sentence.stands_for)):
        return own
    theirs = await reader.mark(question, f"{replaced.label}:\n", replaced.words)
    if not theirs or theirs.margin <= own.margin:
        return own
    return Span(0, 0, theirs.margin)  # Nothing is stressed, as its own words were not what the reader was sure of.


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


def _reply_to_the_best(results: Results) -> Hit | None:
    """If the best passage is mail that a reply quotes, that reply. It ranks low, as it seldom names its subject."""
    return next((hit for hit in results.direct if hit.passage.replies_to(results.direct[0].passage)), None)


def _second_hop(results: Results) -> Hit | None:
    """The passage that the best one leads to for the rest of the question, as from a project to who runs it."""
    if not results.direct:
        return None
    best = results.direct[0].passage
    lacking = results.weights.keys() - terms(best.labelled_text)
    for hit in [*results.linked[:1], *results.direct[1:2]]:
        if hit.via == best and lacking.intersection(terms(hit.passage.labelled_text)):
            direct = next((other for other in results.direct if other.passage == hit.passage), None)
            return replace(direct or hit, via=hit.via)
    return None


def _without_neighbours_of_a_blank(candidates: list[Unit], asked: set[str]) -> list[Unit]:
    """Where the question names the row and the column of a blank cell, the models would prefer a row with a value."""

    def is_named(cell: str) -> bool:
        own = set(terms(without_targets(cell)))
        return bool(own) and own <= asked

    named = {row: row.header for row in candidates if row.header and any(map(is_named, cells_of(row.text)[:1]))}
    settled = {
        header
        for row, header in named.items()
        if sum(map(bool, cells := cells_of(row.text))) > 1  # One cell alone is the label of a group.
        and any(is_named(name) and not cell for name, cell in zip(cells_of(header), cells, strict=False))
    }
    return [unit for unit in candidates if unit.header not in settled or unit in named]


async def _sentences(reranker: Reranker, results: Results, hit: Hit) -> list[Sentence]:
    passage, query = hit.passage, results.query
    all_units = units(passage.text)
    table_headers = {unit.header for unit in all_units}
    candidates = [unit for unit in all_units if unit.text not in table_headers]
    asked = {term: results.weights.get(term, 0) for term in asked_terms(query.asked)}
    candidates = _without_neighbours_of_a_blank(candidates, set(asked))
    focus = query.focus(results.weights)
    sentences = []
    for unit in candidates:
        own = without_targets(readable(unit))
        above = [without_targets(lead_in.text) for lead_in in scope_of(passage.text, unit)]
        context = "\n".join([f"{passage.label}:", *above[-2:]])
        wordings = [own, *(replaced.words for replaced in hit.replaces if replaced.by == unit.text)]
        signals = {
            "passage": hit.score - results.direct[0].score,
            "own_words": max(coverage(asked, words) for words in wordings),
            "focus": max(coverage(focus, words) for words in wordings),
            "digit": bool(_DIGIT.search(own.lstrip("0123456789."))),
            "announces": own.endswith((":", "?", "：", "？")),
        }
        sentences.append(Sentence(hit, unit, context, signals))
    if reranker.reads(query.asked):
        logits = await reranker.score(query.asked, [f"{one.context}\n{one.text}" for one in sentences])
        for sentence, logit in zip(sentences, logits, strict=True):
            sentence.signals["logit"] = logit
        if hit.replaces:
            return await _ranked_as_what_they_replace(reranker, results, hit, sentences)
    return sentences


async def _ranked_as_what_they_replace(
    reranker: Reranker, results: Results, hit: Hit, sentences: list[Sentence]
) -> list[Sentence]:
    """Where the superseded words fit the question better, their winner is ranked as if it stood in their place."""
    logits = await reranker.score(results.query.asked, [f"{one.label}:\n{one.words}" for one in hit.replaces])
    scores = {other.passage.id: other.score for other in results.direct}
    ranked = list(sentences)
    for replaced, logit in zip(hit.replaces, logits, strict=True):
        for position, sentence in enumerate(ranked):
            if sentence.unit.text == replaced.by and logit > sentence.signals["logit"]:
                passage = max(hit.score, scores.get(replaced.passage, 0)) - results.direct[0].score
                signals = sentence.signals | {"logit": logit, "passage": passage}
                ranked[position] = replace(sentence, signals=signals, stands_for=replaced)
    return ranked
