"""Merges the rankings of the layers into one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from rag_engine.retrieval.results import Hit

# Far below the usual 60, at which a passage that two layers list would beat the best passage of either.
_RRF_K = 1


def fuse_rankings(main: list[Hit], *others: Sequence[Hit]) -> list[Hit]:
    """Reciprocal rank fusion, in which every layer gives its first place to the best passage of `main`."""
    if not any(others):
        return main
    rankings = [main] + [[*main[:1], *hits] for hits in others]
    fused: defaultdict[int, float] = defaultdict(float)
    for hits in rankings:
        passage_ids = dict.fromkeys(hit.passage.id for hit in hits)
        for rank, passage_id in enumerate(passage_ids, 1):
            fused[passage_id] += 1 / (_RRF_K + rank)
    by_id = {hit.passage.id: hit for hit in chain(*others, main)}
    ranked = sorted((by_id[passage_id] for passage_id in fused), key=lambda hit: -fused[hit.passage.id])
    # Each place keeps its score, so that scores mean the same whichever layers took part.
    scores = [hit.score for hit in main or ranked] + [0.0] * len(ranked)
    scores.sort(reverse=True)
    return [replace(hit, score=score) for hit, score in zip(ranked, scores, strict=False)]
