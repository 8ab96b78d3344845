"""Searches the layers of memory side by side, and merges what they find."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import TypeVar

import psycopg

from rag_engine.knowledge.scope import Scope
from rag_engine.retrieval.communities import Communities
from rag_engine.retrieval.neighbours import SEEDS, neighbourhood, spread, with_second_hop
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.search import Community, Hit, Probe, Results, Searcher
from rag_engine.settings import Layer

log = logging.getLogger(__name__)
T = TypeVar("T")
# Far below the usual 60, at which a passage that two layers list would beat the best passage of either.
_RRF_K = 1


@dataclass(frozen=True)
class Layers:
    passages: Searcher
    communities: Communities
    graph: bool

    async def search(self, query: Query, scope: Scope, top_k: int, layer: Layer = "local") -> Results:
        failures: dict[str, Exception] = {}

        async def wide() -> list[Community]:
            if layer == "local":
                return []
            return await _unless_failed("global", self.communities.about(query.text, scope), failures) or []

        if layer == "global":
            communities = await wide()
            local = Results(query, [], {}) if communities else await self._local(query, scope, top_k, failures)
        else:
            communities, local = await asyncio.gather(wide(), self._local(query, scope, top_k, failures))
        ranks = zip_longest(*(community.passages for community in communities))
        typical = [Hit(passage, 1 / n, 0, 0) for n, passage in enumerate(filter(None, chain(*ranks)), 1)]
        if not (hits := _merged(local.hits, local.linked, typical)) and failures:
            raise next(iter(failures.values()))
        direct = local.hits or ([] if layer == "global" and communities else hits)
        return replace(local, hits=hits, direct=direct, communities=communities, failed=list(failures))

    async def _local(self, query: Query, scope: Scope, top_k: int, failures: dict[str, Exception]) -> Results:
        searcher, db = self.passages, self.passages.db
        first = await _unless_failed("passage", searcher.first_stage(query, scope, top_k), failures)
        hits, probe = first or ([], Probe(scope, searcher.index.id, None, query.boosts))
        if not self.graph:
            return Results(query, await searcher.rerank(query, hits), probe.weights)
        # The database looks around the likely winners while the cross-encoder chooses among them.
        looking = neighbourhood(db, scope, query.text, [hit.passage for hit in hits[:SEEDS]])
        hits, around = await asyncio.gather(searcher.rerank(query, hits), _unless_failed("graph", looking, failures))
        linked = await _unless_failed("graph", spread(db, probe, around, hits), failures) if around else None
        return Results(query, with_second_hop(probe, around or {}, hits), probe.weights, linked=linked or [])


async def _unless_failed(layer: str, search: Awaitable[T], failures: dict[str, Exception]) -> T | None:
    try:
        return await search
    except psycopg.OperationalError:
        raise  # Without the database no layer can answer, and the caller knows how to wait for it.
    except Exception as error:
        log.warning("The %s layer failed (%s)", layer, type(error).__name__)
        failures[layer] = error
        return None


def _merged(best: list[Hit], *others: Sequence[Hit]) -> list[Hit]:
    """Reciprocal rank fusion, in which every layer gives its first place to the best passage of the first."""
    if not any(others):
        return best
    fused: defaultdict[int, float] = defaultdict(float)
    for hits in (best, *([*best[:1], *hits] for hits in others)):
        for rank, passage in enumerate(dict.fromkeys(hit.passage.id for hit in hits), 1):
            fused[passage] += 1 / (_RRF_K + rank)
    by_id = {hit.passage.id: hit for hit in chain(*others, best)}
    order = [by_id[passage] for passage in sorted(fused, key=lambda passage: -fused[passage])]
    # Each place keeps its score, so that scores mean the same whichever layers took part.
    scores = chain((hit.score for hit in best or order), [0.0] * len(order))
    return [replace(hit, score=score) for hit, score in zip(order, sorted(scores, reverse=True), strict=False)]
