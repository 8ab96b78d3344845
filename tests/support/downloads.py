"""Fetches Postgres and the models side by side. The tests would fetch one at a time, and all wait for it."""

from concurrent.futures import ThreadPoolExecutor

from rag_engine.models import exported
from rag_engine.settings import DEFAULT_EMBEDDER, SearchSettings
from rag_engine.store import binaries

OTHER_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


def main():
    defaults = SearchSettings.model_construct()
    with ThreadPoolExecutor(3) as threads:
        fetches = [
            threads.submit(binaries.install),
            threads.submit(exported, "embedder", DEFAULT_EMBEDDER),
            threads.submit(exported, "reader", defaults.reader_model),
            threads.submit(exported, "reranker", defaults.rerank_model),
            threads.submit(exported, "judge", defaults.judge_model),
            threads.submit(exported, "embedder", OTHER_EMBEDDER),
        ]
    for fetch in fetches:
        fetch.result()


if __name__ == "__main__":
    main()
