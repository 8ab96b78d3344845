"""The peer's side of each row. `setup` names its database, and Vouch's default models and numbers of candidates."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
import psycopg
from llama_index.core import Document, MockEmbedding, QueryBundle, VectorStoreIndex
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.postprocessor import SentenceTransformerRerank
from llama_index.core.schema import NodeRelationship, NodeWithScore, RelatedNodeInfo, TextNode
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters, VectorStoreQuery
from llama_index.core.vector_stores.utils import node_to_metadata_dict
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from pgvector.psycopg import register_vector

from benchmarks.peer_setup import TOP, hybrid_retriever, open_store

Setup = dict[str, Any]
_TABLE = "passages"
_OVERLAP_CHARACTERS = 100  # About the one sentence that Vouch repeats.


def download(embedder: str, reranker: str) -> int:
    """The embedder's dimensions."""
    SentenceTransformerRerank(model=reranker)
    return len(_embedder(embedder).get_query_embedding("ready"))


def ingest(setup: Setup, pages: Path, passage_characters: int, hashes: Path) -> None:
    """With a document store, so that a second run skips the pages that are unchanged."""
    splitter = SentenceSplitter(chunk_size=passage_characters, chunk_overlap=_OVERLAP_CHARACTERS, tokenizer=list)
    docstore = SimpleDocumentStore.from_persist_path(str(hashes)) if hashes.exists() else SimpleDocumentStore()
    pipeline = IngestionPipeline(
        transformations=[splitter, _embedder(setup["embedder"])], vector_store=_store(setup), docstore=docstore
    )
    pipeline.run(documents=[Document(id_=str(page), text=page.read_text()) for page in sorted(pages.rglob("*.md"))])
    docstore.persist(str(hashes))


def load(setup: Setup, corpus: Path, passages: int | None) -> None:
    """Copies in the rows that `PGVectorStore.add` would write, and then has the store build its HNSW index."""
    from benchmarks.speed.corpus import Corpus  # It imports Vouch, which a timed start must not pay for.

    _store(setup, hnsw=False).add([])
    with psycopg.connect(setup["database"]) as connection:
        register_vector(connection)
        statement = f"COPY data_{_TABLE} (node_id, text, metadata_, embedding) FROM STDIN (FORMAT BINARY)"
        with connection.cursor().copy(statement) as copy:
            copy.set_types(["text", "text", "text", "vector"])
            for page in Corpus.read(corpus).library(passages):
                for position, (text, vector) in enumerate(zip(page.texts, page.vectors, strict=True)):
                    node = TextNode(
                        id_=f"{page.source}#{position}",
                        metadata={"audience": page.audience},
                        excluded_embed_metadata_keys=["audience"],
                        relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=page.source)},
                    )
                    metadata = json.dumps(node_to_metadata_dict(node, remove_text=True))
                    copy.write_row([node.node_id, text, metadata, vector.astype("float32")])
    _store(setup).add([])


def search(setup: Setup, questions: list[str], rerank: bool, vectors: dict[str, list[float]] | None) -> list[float]:
    """Seconds for each question. Given `vectors`, no question is embedded."""
    find, seconds = _searcher(setup, rerank=rerank, embed=not vectors), []
    for question in questions:
        started = time.perf_counter()
        found = find(QueryBundle(question, embedding=vectors and vectors[question]))
        seconds.append(time.perf_counter() - started)
        assert found, f"The peer found nothing for {question!r}"
    return seconds


def ask(setup: Setup, question: str) -> str:
    return _searcher(setup)(QueryBundle(question))[0].text


def resident_mb(setup: Setup, questions: list[str]) -> float:
    find, peak = _searcher(setup), 0
    for question in questions:
        find(QueryBundle(question))
        peak = max(peak, psutil.Process().memory_info().rss)
    return peak / 2**20


def nearest(setup: Setup, vectors: list[list[float]], readers: list[list[str]]) -> list[list[set[tuple[str, int]]]]:
    """For each reader and vector, the source and position of what the dense retriever finds. The first reads all."""
    store = _store(setup)

    def find(vector: list[float], audiences: list[str]) -> set[tuple[str, int]]:
        only = MetadataFilters(filters=[MetadataFilter(key="audience", operator="in", value=audiences)])
        query = VectorStoreQuery(vector, TOP, filters=None if audiences is readers[0] else only)
        return {(source, int(n)) for source, _, n in (key.rpartition("#") for key in store.query(query).ids)}

    return [[find(vector, audiences) for vector in vectors] for audiences in readers]


def _embedder(name: str) -> HuggingFaceEmbedding:
    # The weights are published as bfloat16, which most processors emulate slowly.
    return HuggingFaceEmbedding(name, model_kwargs={"dtype": "float32"})


def _store(setup: Setup, *, hnsw: bool = True):
    return open_store(setup["database"], _TABLE, setup["dimensions"], hnsw=hnsw)


def _searcher(setup: Setup, *, rerank: bool = True, embed: bool = True) -> Callable[[QueryBundle], list[NodeWithScore]]:
    embedder = _embedder(setup["embedder"]) if embed else MockEmbedding(setup["dimensions"])
    retriever = hybrid_retriever(
        VectorStoreIndex.from_vector_store(_store(setup), embedder), setup["rerank_candidates"]
    )
    if not rerank:
        return retriever.retrieve
    reranker = SentenceTransformerRerank(top_n=setup["top_k"], model=setup["rerank_model"])
    return lambda query: reranker.postprocess_nodes(retriever.retrieve(query), query)
