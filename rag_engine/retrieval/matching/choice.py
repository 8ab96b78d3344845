"""Picks the candidate that asks the same thing. Rules go first, so the models see only the few that pass them."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache

from rag_engine.models.encoders import Embedder, Reranker
from rag_engine.models.runtime import Vector
from rag_engine.retrieval.matching.guards import agree
from rag_engine.retrieval.matching.wording import normalised, parse

# Set on benchmarks/reuse_tuning.tsv. They are a backstop only: most near misses score above them.
_MIN_COSINE = 0.85
_MIN_LOGIT = -4.0
_SHORTLIST = 8
_LONGEST = 400  # Characters. The rules cannot follow a longer story, and they are cubic in its length.
_REMEMBERED = 4096


async def best_match(embedder: Embedder, reranker: Reranker, question: str, candidates: Sequence[str]) -> int | None:
    """The index of the candidate that is the same question in other words: the earliest, on a tie."""
    if not candidates or not (plain := normalised(question)):
        return None
    for index, candidate in enumerate(candidates):
        if normalised(candidate) == plain:
            return index
    if len(question) > _LONGEST or not (embedder.reads(question) and reranker.reads(question)):
        return None
    shortlist = await asyncio.to_thread(_shortlist, question, candidates)
    cosines = {
        index: float(await _embed(embedder, question) @ await _embed(embedder, candidates[index]))
        for index in shortlist
    }
    for index in sorted(shortlist, key=lambda index: (-cosines[index], index)):
        if cosines[index] >= _MIN_COSINE and await _relevance(reranker, question, candidates[index]) >= _MIN_LOGIT:
            return index
    return None


def _shortlist(question: str, candidates: Sequence[str]) -> list[int]:
    asked = parse(question)
    passed = [index for index, text in enumerate(candidates) if len(text) <= _LONGEST and agree(asked, parse(text))]
    return passed[:_SHORTLIST]


async def _relevance(reranker: Reranker, one: str, other: str) -> float:
    """The better of the two directions, since the reranker expects an answer in second place, not a question."""
    forward, backward = await asyncio.gather(reranker.score(one, [other]), reranker.score(other, [one]))
    return max(forward + backward)


@lru_cache(maxsize=_REMEMBERED)
def _slot(embedder: Embedder, text: str) -> list[Vector]:
    """A place for the text's vector, as `lru_cache` cannot hold the result of a coroutine."""
    return []


async def _embed(embedder: Embedder, text: str) -> Vector:
    slot = _slot(embedder, text)
    if not slot:
        slot.append(await embedder.embed_question(text))
    return slot[0]
