"""Finds the sentences that best answer a question, in the passages that search found."""

import asyncio
from dataclasses import dataclass

from rag_engine.language.sentences import Unit, readable, units
from rag_engine.language.terms import coverage, terms
from rag_engine.models.encoders import Reranker
from rag_engine.retrieval.results import Hit, Results

_PASSAGES = 3
_COVERAGE_LOGITS = 3.0  # What covering all of the question's terms is worth, on the cross-encoder's scale.


@dataclass(frozen=True)
class Excerpt:
    """A passage, with a score for each of its sentences."""

    hit: Hit
    units: list[Unit]
    scores: list[float]
    logit: float | None
    """The cross-encoder's verdict on the passage, unless it cannot read the question."""

    @property
    def best(self) -> Unit:
        return self.units[self.scores.index(max(self.scores))]

    def around_best(self, limit: int) -> list[Unit]:
        """The best sentence and as many neighbours as fit in `limit` characters, the better neighbour first."""
        first = last = self.units.index(self.best)
        if self.best.header:  # A table row stands alone, and its neighbours are about something else.
            return [self.best]

        def fits(start: int, end: int) -> bool:
            return self.units[end].end - self.units[start].start <= limit

        while True:
            options = []
            if first > 0 and fits(first - 1, last):
                options.append((self.scores[first - 1], first - 1, last))
            if last + 1 < len(self.units) and fits(first, last + 1):
                options.append((self.scores[last + 1], first, last + 1))
            if not options:
                return self.units[first : last + 1]
            _, first, last = max(options)


async def find_excerpts(reranker: Reranker, results: Results) -> list[Excerpt]:
    """Of the best passages. One that the best passage links to comes second."""
    if not results.direct:
        return []
    best, *others = results.direct[:_PASSAGES]
    if results.linked and results.linked[0].via == best.passage:
        linked = results.linked[0]
        others = [linked] + [hit for hit in others if hit.passage != linked.passage]
    return await asyncio.gather(*(_excerpt(reranker, results, hit) for hit in [best, *others][:_PASSAGES]))


async def _excerpt(reranker: Reranker, results: Results, hit: Hit) -> Excerpt:
    sentences = units(hit.passage.text)
    texts = [f"{hit.passage.label}\n{readable(sentence)}" for sentence in sentences]
    scores = [_COVERAGE_LOGITS * coverage(results.weights, text) for text in texts]
    # "And for contractors?" is answered by the sentence about contractors.
    if focus := results.query.focus(results.weights):
        # After "Berlin?" and "London?", "and meals?" is about London.
        latest_turn = dict.fromkeys(terms(units(results.query.context)[-1].text), 1.0)
        for number, sentence in enumerate(sentences):
            scores[number] += 2 * _COVERAGE_LOGITS * coverage(focus, sentence.text)
            scores[number] += _COVERAGE_LOGITS * coverage(latest_turn, sentence.text)
    question = results.query.text
    passage_logit = hit.logit
    if reranker.reads(question):
        for number, logit in enumerate(await reranker.score(question, texts)):
            scores[number] += logit
        if passage_logit is None:  # Reranking is off, and confidence still needs this.
            [passage_logit] = await reranker.score(question, [hit.passage.labelled_text])
    table_headers = {sentence.header for sentence in sentences}
    lowest = min(scores, default=0)
    for number, sentence in enumerate(sentences):
        if sentence.text in table_headers:
            scores[number] = lowest - 1
    return Excerpt(hit, sentences, scores, passage_logit)
