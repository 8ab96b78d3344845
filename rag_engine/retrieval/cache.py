"""Keeps a search's results for two minutes, for the same viewer, until any document changes."""

from dataclasses import dataclass

from rag_engine.expiring import Expiring
from rag_engine.retrieval.candidates import Scope
from rag_engine.retrieval.excerpts import Excerpt, find_excerpts
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.search import Results, Searcher

CACHE_SECONDS = 120
_ENTRIES = 200


class SearchCache:
    def __init__(self) -> None:
        self.results = Expiring[Results](CACHE_SECONDS, _ENTRIES)
        self.excerpts = Expiring[list[Excerpt]](CACHE_SECONDS, _ENTRIES)


@dataclass(frozen=True)
class CachedSearcher:
    searcher: Searcher
    cache: SearchCache

    async def search(self, query: Query, scope: Scope, top_k: int) -> Results:
        return await self._results(await self._key(query, scope, top_k), query, scope, top_k)

    async def search_with_excerpts(self, query: Query, scope: Scope, top_k: int) -> tuple[Results, list[Excerpt]]:
        key = await self._key(query, scope, top_k)
        results = await self._results(key, query, scope, top_k)
        return results, await self.cache.excerpts.get(key, lambda: find_excerpts(self.searcher.reranker, results))

    async def _results(self, key: str, query: Query, scope: Scope, top_k: int) -> Results:
        return await self.cache.results.get(key, lambda: self.searcher.search(query, scope, top_k))

    async def _key(self, query: Query, scope: Scope, top_k: int) -> str:
        # Counted in the database, so that another process's change counts. The highest id alone would not do,
        # because transactions do not commit in the order of their ids.
        changes = await self.searcher.db.one("SELECT count(*), max(id) FROM changes")
        asked = (query, scope.viewer.sql, scope.as_of, sorted(scope.tags.items()), top_k)
        return repr((changes, self.searcher.index.id, asked))
