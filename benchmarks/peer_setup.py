"""The peer's store and retriever. Nothing of Vouch is imported, as the peer's start-up is timed too."""

from llama_index.core import VectorStoreIndex
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.vector_stores.postgres import PGVectorStore
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import URL

TOP = 30


def open_store(database: str, table: str, dimensions: int, *, hnsw: bool = False) -> PGVectorStore:
    address = conninfo_to_dict(database)
    socket = {key: str(address[key]) for key in ("host", "port") if key in address}
    url = URL.create("postgresql+psycopg2", str(address["user"]), database=str(address["dbname"]), query=socket)
    return PGVectorStore(
        connection_string=str(url),
        async_connection_string=str(url.set(drivername="postgresql+asyncpg")),
        table_name=table,
        embed_dim=dimensions,
        hybrid_search=True,
        # The store has no defaults for these, so they are pgvector's.
        hnsw_kwargs={"hnsw_m": 16, "hnsw_ef_construction": 64, "hnsw_ef_search": 40} if hnsw else None,
        initialization_fail_on_error=True,
    )


def hybrid_retriever(index: VectorStoreIndex, keep: int = TOP) -> QueryFusionRetriever:
    return QueryFusionRetriever(
        [index.as_retriever(vector_store_query_mode=mode, similarity_top_k=TOP) for mode in ("default", "sparse")],
        llm=MockLLM(),  # Required, and never called: with one query there is nothing to generate.
        num_queries=1,
        mode="relative_score",
        similarity_top_k=keep,
        use_async=False,
    )
