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
        low = high = self.units.index(self.best)
        while True:
            options = [
                (self.scores[new], first, last)
                for new, first, last in ((low - 1, low - 1, high), (high + 1, low, high + 1))
                if 0 <= new < len(self.units)
                and self.units[last].end - self.units[first].start <= limit
                and not self.best.header  # A table row stands alone, and its neighbours are about something else.
            ]
            if not options:
                return self.units[low : high + 1]
            _, low, high = max(options)


async def find_excerpts(reranker: Reranker, results: Results) -> list[Excerpt]:
    """Of the best passages. One that the best passage leads to comes second."""
    best = results.direct[:1]
    led_to = [hit for hit in results.linked[:1] if best and hit.via == best[0].passage]
    others = [hit for hit in results.direct[1:_PASSAGES] if hit.passage not in [each.passage for each in led_to]]
    return await asyncio.gather(*(_excerpt(reranker, results, hit) for hit in [*best, *led_to, *others][:_PASSAGES]))


async def _excerpt(reranker: Reranker, results: Results, hit: Hit) -> Excerpt:
    found = units(hit.passage.text)
    texts = [f"{hit.passage.label}\n{readable(unit)}" for unit in found]
    question, logit, logits = results.query.text, hit.logit, []
    if reranker.reads(question):
        logits = await reranker.score(question, texts)
        if logit is None:  # Reranking is off, and confidence still needs this.
            [logit] = await reranker.score(question, [hit.passage.labelled_text])
    scores = [_COVERAGE_LOGITS * coverage(results.weights, text) for text in texts]
    if own := results.query.focus(
        results.weights
    ):  # "And for contractors?" is answered by the sentence about contractors.
        scores = [s + 2 * _COVERAGE_LOGITS * coverage(own, u.text) for s, u in zip(scores, found, strict=True)]
        # After "Berlin?" and "London?", "and meals?" is about London.
        latest = dict.fromkeys(terms(units(results.query.context)[-1].text), 1.0)
        scores = [s + _COVERAGE_LOGITS * coverage(latest, u.text) for s, u in zip(scores, found, strict=True)]
    if logits:
        scores = [score + more for score, more in zip(scores, logits, strict=True)]
    headers = {unit.header for unit in found}
    scores = [min(scores) - 1 if u.text in headers else score for score, u in zip(scores, found, strict=True)]
    return Excerpt(hit, found, scores, logit)
