"""The peer: LlamaIndex with PGVectorStore, hybrid, and otherwise its defaults."""

from uuid import uuid4

from llama_index.core import Document, VectorStoreIndex
from llama_index.embeddings.huggingface import HuggingFaceEmbedding

from benchmarks.peer_setup import hybrid_retriever, open_store
from bot.settings import Settings
from rag_engine.evaluation.dataset import Dataset
from rag_engine.evaluation.trial import Outcome
from rag_engine.store import cluster

_MODEL, _DIMENSIONS = "sentence-transformers/all-MiniLM-L6-v2", 384


def rank_with_peer(settings: Settings, dataset: Dataset) -> list[Outcome]:
    store = open_store(cluster.start(settings.database.home), f"peer_{uuid4().hex}", _DIMENSIONS)
    index = VectorStoreIndex.from_vector_store(store, embed_model=HuggingFaceEmbedding(_MODEL, embed_batch_size=4))
    for one in dataset.documents:
        index.insert(Document(id_=one.id, text=f"{one.title or ''}\n{one.text}".strip()))
    retriever = hybrid_retriever(index)
    return [
        Outcome(question, [found.node.ref_doc_id for found in retriever.retrieve(question.text)])
        for question in dataset.questions
    ]
