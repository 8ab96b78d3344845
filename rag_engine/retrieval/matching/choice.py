"""The local models say which questions are close. They cannot tell a rewording from a near miss, so the words do."""

from collections.abc import Sequence
from itertools import combinations
from statistics import mean

from rag_engine.models.encoders import Embedder, Reranker
from rag_engine.retrieval.matching.wording import same_wording, same_words

# Set on benchmarks/sets/rewordings_tuning.tsv. Similarity runs from 0, for unrelated questions, to 1.
_LEAST_SIMILARITY = 0.36
_LEAST_LOGIT = -8.0
_CLEAR_SIMILARITY = 0.54
"""From here on, the reranker is not asked. It misses abbreviations and synonyms that the embedder knows."""
_LONGEST = 400  # Characters. A longer story has to be repeated word for word.
_SHORTLIST = 8
_UNRELATED = ("Where is the canteen?", "How do I renew a contract?", "Who wrote this song?", "Is the server down?")

_baselines: dict[str, float] = {}


async def best_match(embedder: Embedder, reranker: Reranker, question: str, candidates: Sequence[str]) -> int | None:
    """The position of the first candidate that is the same question. The same wording goes before any other."""
    for position, candidate in enumerate(candidates):
        if same_wording(question, candidate):
            return position
    if len(question) > _LONGEST:
        return None
    for position, candidate in enumerate(candidates):
        if len(candidate) > _LONGEST or not same_words(question, candidate):
            continue
        if reranker.reads(question) and await is_close(embedder, reranker, question, candidate):
            return position
    return None


async def is_close(embedder: Embedder, reranker: Reranker, question: str, other: str) -> bool:
    cosine = float(await embedder.embed_question(question) @ await embedder.embed_question(other))
    return bool(await close_questions(embedder, reranker, question, [(other, cosine)]))


async def close_questions(
    embedder: Embedder, reranker: Reranker, question: str, nearest: Sequence[tuple[str, float]]
) -> list[int]:
    """The positions of the close ones among `nearest`, which has questions with their cosines, highest first."""
    if not embedder.reads(question):
        return []
    baseline = await _baseline(embedder)
    close = []
    for position, (other, cosine) in enumerate(nearest[:_SHORTLIST]):
        similarity = (cosine - baseline) / (1 - baseline)
        if similarity < _LEAST_SIMILARITY:
            break
        if similarity >= _CLEAR_SIMILARITY or await _is_relevant(reranker, question, other):
            close.append(position)
    return close


async def _is_relevant(reranker: Reranker, one: str, other: str) -> bool:
    """In either direction, since the reranker expects an answer in second place, and not a question."""
    if not reranker.reads(one):
        return False
    return max(await reranker.score(one, [other]) + await reranker.score(other, [one])) >= _LEAST_LOGIT


async def _baseline(embedder: Embedder) -> float:
    """The cosine of unrelated questions, which is near 0 for some embedders and above 0.7 for others."""
    if embedder.name not in _baselines:
        vectors = [await embedder.embed_question(question) for question in _UNRELATED]
        _baselines[embedder.name] = mean(float(one @ other) for one, other in combinations(vectors, 2))
    return _baselines[embedder.name]
