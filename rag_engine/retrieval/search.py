"""The one search function. It searches the layers side by side, merges what they find, and caches the results."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import Any, TypeVar

import psycopg
from async_lru import alru_cache

from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.threads import Part, only
from rag_engine.knowledge.unembedded import EMBEDDING_STAMP, lacks_vectors
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.language.identify import language_of
from rag_engine.language.messages import without_courtesies
from rag_engine.models.encoders import Reader, Reranker
from rag_engine.models.fallback import NoReranker, OptionalModel
from rag_engine.models.runtime import RunFailed
from rag_engine.retrieval import communities, hybrid, neighbours
from rag_engine.retrieval.fusion import fuse_rankings
from rag_engine.retrieval.preference import preferred_first
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.results import Community, Hit, Probe, Results
from rag_engine.retrieval.sentences import Sentence, rank_sentences, read_sentences
from rag_engine.retrieval.vocabulary import reword
from rag_engine.settings import Layer, SearchSettings
from rag_engine.store.database import Database

log = logging.getLogger(__name__)
T = TypeVar("T")
CACHE_SECONDS = 120
_CACHE_ENTRIES = 200

_Failures = dict[str, Exception]
"""By the name of the layer."""


class SearchCache:
    """One for each engine, because a cache belongs to one event loop and one database."""

    def __init__(self) -> None:
        self.results = alru_cache(_CACHE_ENTRIES, ttl=CACHE_SECONDS, key=_cache_key)(_search_layers)
        by_results = alru_cache(_CACHE_ENTRIES, ttl=CACHE_SECONDS, key=lambda _, results, *_more: results)
        self.ranked = by_results(rank_sentences)
        self.read = by_results(read_sentences)
        self.clusters = communities.cluster_cache()


@dataclass(frozen=True)
class SearchContext:
    """What a search runs on. The index and the reranker stay the same for all the searches of one question."""

    db: Database
    index: VectorIndex
    reranker: Reranker
    reader: OptionalModel[Reader]
    """Loaded on first use, since only quoted answers need it."""
    settings: SearchSettings
    cache: SearchCache

    @property
    def without_reranker(self) -> bool:
        return isinstance(self.reranker, NoReranker)


async def search(
    context: SearchContext, query: Query, scope: Scope, top_k: int, layer: Layer = "local", part: Part = "documents"
) -> Results:
    """Results are kept for two minutes, for the same viewer, until any document changes or gets its vectors."""
    scope = only(part, scope)
    # Counted in the database, so that another process's change counts. The highest id alone would not do,
    # because transactions do not commit in the order of their ids.
    changes = await context.db.one(f"SELECT count(*), max(id), {EMBEDDING_STAMP} AS embedding FROM changes")
    query = await _in_the_documents_words(context.db, scope, query)
    return await context.cache.results(context, query, scope, top_k, layer, changes)


async def sentences_in(context: SearchContext, results: Results, *, read: bool = False) -> list[Sentence]:
    """The sentences of the best passages, the likeliest answer first. With `read`, the reader has a say if it can."""
    sentences = await context.cache.ranked(context.reranker, results)
    asked = results.query.asked
    is_english = context.reranker.reads(asked) and language_of(asked) in ("en", None)
    if read and sentences and is_english and (reader := await context.reader.get()):
        try:
            return await context.cache.read(reader, results, sentences)
        except RunFailed as error:
            context.reader.pause(error)
    return sentences


async def _in_the_documents_words(db: Database, scope: Scope, query: Query) -> Query:
    question = await reword(db, scope, without_courtesies(query.question))
    if not query.context:
        return Query(question.text)
    context = await reword(db, scope, without_courtesies(query.context))
    return Query(question.text, context.text)


def _cache_key(context: SearchContext, query: Query, scope: Scope, top_k: int, layer: Layer, changes: object) -> str:
    # What was found without the reranker must never be taken for its verdict.
    state = (changes, context.index.id, context.without_reranker)
    return repr((state, query, scope.viewer.sql, scope.as_of, sorted(scope.tags.items()), top_k, layer))


async def _search_layers(
    context: SearchContext, query: Query, scope: Scope, top_k: int, layer: Layer, changes: dict[str, Any] | None
) -> Results:
    unembedded = bool(changes and changes["embedding"]) and await lacks_vectors(context.db, scope)
    failures: _Failures = {}
    themes: list[Community] = []
    if layer == "local":
        local = await _search_local(context, query, scope, top_k, failures)
    elif layer == "global":
        themes = await _search_global(context, query, scope, failures)
        local = Results(query, [], {})
        if not themes:
            local = await _search_local(context, query, scope, top_k, failures)
    else:
        themes, local = await asyncio.gather(
            _search_global(context, query, scope, failures), _search_local(context, query, scope, top_k, failures)
        )
    hits = fuse_rankings(local.hits, local.linked, _typical_hits(themes))
    if failures and not hits:
        raise next(iter(failures.values()))
    direct = local.hits or hits
    if layer == "global" and themes:
        direct = []
    return replace(local, hits=hits, direct=direct, communities=themes, failed=list(failures), lacks_vectors=unembedded)


async def _search_local(context: SearchContext, query: Query, scope: Scope, top_k: int, failures: _Failures) -> Results:
    """Passages by their words and vectors, and those that the graph leads to from there."""
    db = context.db
    found = await _unless_failed("passage", hybrid.first_stage(db, query, scope, context.index, top_k), failures)
    hits, probe = found or ([], Probe(scope, context.index.id, None, query.boosts))
    reranking = hybrid.rerank(context.reranker, query, hits, context.settings.rerank_candidates)
    if not context.settings.graph:
        return Results(query, preferred_first(await reranking), probe.weights)
    # The database looks around the likely winners while the cross-encoder chooses among them.
    seeds = [hit.passage for hit in hits[: neighbours.SEEDS]]
    looking = _unless_failed("graph", neighbours.neighbourhood(db, scope, query.text, seeds), failures)
    hits, edges = await asyncio.gather(reranking, looking)
    hits = preferred_first(hits)
    linked = None
    if edges:
        linked = await _unless_failed("graph", neighbours.spread(db, probe, edges, hits), failures)
    return Results(query, neighbours.with_second_hop(probe, edges or {}, hits), probe.weights, linked=linked or [])


async def _search_global(context: SearchContext, query: Query, scope: Scope, failures: _Failures) -> list[Community]:
    finding = communities.find_communities(context.db, context.index, context.cache.clusters, query.text, scope)
    return await _unless_failed("global", finding, failures) or []


def _typical_hits(themes: list[Community]) -> list[Hit]:
    """The most typical passage of each community, then the second of each, and so on."""
    rounds = zip_longest(*(community.passages for community in themes))
    passages = [passage for passage in chain(*rounds) if passage]
    return [Hit(passage, score=1 / rank, bm25=0, similarity=0) for rank, passage in enumerate(passages, 1)]


async def _unless_failed(layer: str, work: Awaitable[T], failures: _Failures) -> T | None:
    try:
        return await work
    except psycopg.OperationalError:
        raise  # Without the database no layer can answer, and the caller knows how to wait for it.
    except Exception as error:
        log.warning("The %s layer failed (%s)", layer, type(error).__name__)
        failures[layer] = error
        return None
