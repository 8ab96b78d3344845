"""Keeps a search's results for two minutes, for the same viewer, until any document changes."""

from dataclasses import dataclass

from rag_engine.expiring import Expiring
from rag_engine.knowledge.scope import Scope
from rag_engine.retrieval.clusters import Cluster
from rag_engine.retrieval.excerpts import Excerpt, find_excerpts
from rag_engine.retrieval.layers import Layers
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.search import Results, Searcher
from rag_engine.settings import Layer

CACHE_SECONDS = 120
_ENTRIES = 200


class SearchCache:
    def __init__(self) -> None:
        self.results = Expiring[Results](CACHE_SECONDS, _ENTRIES)
        self.excerpts = Expiring[list[Excerpt]](CACHE_SECONDS, _ENTRIES)
        self.clusters = Expiring[list[Cluster]](3600, 4)


@dataclass(frozen=True)
class CachedSearcher:
    layers: Layers
    cache: SearchCache

    @property
    def searcher(self) -> Searcher:
        return self.layers.passages

    async def search(self, query: Query, scope: Scope, top_k: int, layer: Layer = "local") -> Results:
        return (await self._results(query, scope, top_k, layer))[1]

    async def search_with_excerpts(
        self, query: Query, scope: Scope, top_k: int, layer: Layer = "local"
    ) -> tuple[Results, list[Excerpt]]:
        key, results = await self._results(query, scope, top_k, layer)
        return results, await self.cache.excerpts.get(key, lambda: find_excerpts(self.searcher.reranker, results))

    async def _results(self, query: Query, scope: Scope, top_k: int, layer: Layer) -> tuple[str, Results]:
        # Counted in the database, so that another process's change counts. The highest id alone would not do,
        # because transactions do not commit in the order of their ids.
        changes = await self.searcher.db.one("SELECT count(*), max(id) FROM changes")
        asked = (query, scope.viewer.sql, scope.as_of, sorted(scope.tags.items()), top_k, layer)
        key = repr((changes, self.searcher.index.id, asked))
        return key, await self.cache.results.get(key, lambda: self.layers.search(query, scope, top_k, layer))
