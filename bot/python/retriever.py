"""Vouch's search as a LlamaIndex retriever."""

from llama_index.core.callbacks import CallbackManager
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from bot.python.api import asearch, search
from bot.results import SearchResult


class VouchRetriever(BaseRetriever):
    """Finds what `search` finds, and takes the same options."""

    def __init__(
        self, *, top_k: int | None = None, everything: bool = False, callback_manager: CallbackManager | None = None
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self._top_k, self._everything = top_k, everything

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [
            _node(found) for found in search(query_bundle.query_str, top_k=self._top_k, everything=self._everything)
        ]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        results = await asearch(query_bundle.query_str, top_k=self._top_k, everything=self._everything)
        return [_node(found) for found in results]


def _node(found: SearchResult) -> NodeWithScore:
    node = TextNode(
        text=found.text,
        metadata=found.model_dump(exclude={"text", "score"}, exclude_none=True),
        # A source can be a path on the server, which a model would repeat to whoever asks.
        excluded_llm_metadata_keys=["source"],
    )
    node.id_ = node.hash  # The same in every search, so that results can be merged and evaluated.
    return NodeWithScore(node=node, score=found.score)
