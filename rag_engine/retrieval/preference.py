"""Puts a preferred document's passages first, where they answer about as well as the best one."""

from dataclasses import replace

from rag_engine.retrieval.results import Hit

_LOGIT_MARGIN = 3
_SCORE_MARGIN = 0.15  # Without the cross-encoder.


def preferred_first(hits: list[Hit]) -> list[Hit]:
    favoured = [replace(hit, favoured=True) for hit in hits if hit.passage.preferred and _is_as_good(hit, hits[0])]
    if not favoured:
        return hits
    moved = {hit.passage.id for hit in favoured}
    ranked = favoured + [hit for hit in hits if hit.passage.id not in moved]
    # Each place keeps its score, because confidence was fitted on the gaps between them.
    return [replace(hit, score=place.score) for hit, place in zip(ranked, hits, strict=True)]


def _is_as_good(hit: Hit, best: Hit) -> bool:
    if best.logit is None:
        return hit.score >= best.score - _SCORE_MARGIN
    return hit.logit is not None and hit.logit >= best.logit - _LOGIT_MARGIN
