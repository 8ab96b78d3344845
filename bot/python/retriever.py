"""The engine's retriever, for any thread or event loop."""

from llama_index.core import QueryBundle
from llama_index.core.callbacks import CallbackManager
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore

from bot.python.api import aretrieve, retrieve
from bot.results import SearchResult
from rag_engine.retrieval.retriever import HitNode


class VouchRetriever(BaseRetriever):
    """Finds what `search` finds, and takes the same options."""

    def __init__(
        self, *, top_k: int | None = None, everything: bool = False, callback_manager: CallbackManager | None = None
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self._top_k = top_k
        self._everything = everything

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        nodes = retrieve(query_bundle.query_str, top_k=self._top_k, everything=self._everything)
        return [_public(node) for node in nodes]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        nodes = await aretrieve(query_bundle.query_str, top_k=self._top_k, everything=self._everything)
        return [_public(node) for node in nodes]


def _public(found: HitNode) -> NodeWithScore:
    """Without the engine's own hit and id."""
    node = found.node
    node.id_ = node.hash  # The same in every search and version, so that results can be merged and evaluated.
    return NodeWithScore(node=node, score=SearchResult.of(found.hit).score)
