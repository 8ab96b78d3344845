"""The search function as a LlamaIndex retriever.

Importing llama_index.core takes a second of processor time and 48 MB, so this module is imported where it is used.
Answering calls `search` itself, because it also needs the terms' weights, the communities and the failed layers,
for which a list of nodes has no room.
"""

from llama_index.core import QueryBundle
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from pydantic import InstanceOf

from rag_engine.knowledge.scope import Scope
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.results import Hit
from rag_engine.retrieval.search import SearchContext, search
from rag_engine.settings import Layer


class HitNode(NodeWithScore):
    """A hit as LlamaIndex takes it. The node's id is the passage's."""

    hit: InstanceOf[Hit]


class PassageRetriever(BaseRetriever):
    """The `top_k` best passages within a scope. Like the database's pool, it works on one event loop only."""

    def __init__(self, context: SearchContext, scope: Scope, top_k: int, layer: Layer) -> None:
        super().__init__()
        self._context = context
        self._scope = scope
        self._top_k = top_k
        self._layer = layer

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        results = await search(self._context, Query(query_bundle.query_str), self._scope, self._top_k, self._layer)
        return [_node(hit) for hit in results.hits[: self._top_k]]

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        raise NotImplementedError("This retriever is asynchronous. Await `aretrieve`, or use `bot.VouchRetriever`.")


def _node(hit: Hit) -> HitNode:
    passage = hit.passage
    node = TextNode(
        id_=str(passage.id),
        text=passage.text,
        metadata=passage.model_dump(
            mode="json", include={"source", "title", "url", "headings", "page"}, exclude_none=True
        ),
        # A source can be a path on the server, which a model would repeat to whoever asks.
        excluded_llm_metadata_keys=["source"],
    )
    return HitNode(node=node, score=hit.score, hit=hit)
