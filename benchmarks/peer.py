"""The peer: LlamaIndex with PGVectorStore, hybrid, and otherwise its defaults."""

from uuid import uuid4

from llama_index.core import Document, VectorStoreIndex
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.vector_stores.postgres import PGVectorStore
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import URL

from bot.settings import Settings
from rag_engine.evaluation.dataset import Dataset
from rag_engine.evaluation.trial import Outcome
from rag_engine.store import cluster

_MODEL, _DIMENSIONS = "sentence-transformers/all-MiniLM-L6-v2", 384
_TOP = 30


def rank_with_peer(settings: Settings, dataset: Dataset) -> list[Outcome]:
    address = conninfo_to_dict(cluster.start(settings.home))
    socket = {key: str(address[key]) for key in ("host", "port") if key in address}
    url = URL.create("postgresql+psycopg2", str(address["user"]), database=str(address["dbname"]), query=socket)
    store = PGVectorStore(
        connection_string=str(url),
        async_connection_string=str(url.set(drivername="postgresql+asyncpg")),
        table_name=f"peer_{uuid4().hex}",
        embed_dim=_DIMENSIONS,
        hybrid_search=True,
        initialization_fail_on_error=True,
    )
    index = VectorStoreIndex.from_vector_store(store, embed_model=HuggingFaceEmbedding(_MODEL, embed_batch_size=4))
    for one in dataset.documents:
        index.insert(Document(id_=one.id, text=f"{one.title or ''}\n{one.text}".strip()))
    retriever = QueryFusionRetriever(
        [index.as_retriever(vector_store_query_mode=mode, similarity_top_k=_TOP) for mode in ("default", "sparse")],
        llm=MockLLM(),  # Required, and never called: with one query there is nothing to generate.
        num_queries=1,
        mode="relative_score",
        similarity_top_k=_TOP,
        use_async=False,
    )
    return [
        Outcome(question, [found.node.ref_doc_id for found in retriever.retrieve(question.text)])
        for question in dataset.questions
    ]
