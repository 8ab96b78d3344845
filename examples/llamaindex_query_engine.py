"""Put Vouch's search under a LlamaIndex query engine: python examples/llamaindex_query_engine.py "QUESTION"."""

import sys

from llama_index.core.llms import MockLLM
from llama_index.core.query_engine import RetrieverQueryEngine

from bot import VouchRetriever

# MockLLM needs no key, and repeats its prompt. Put your own LLM in its place.
engine = RetrieverQueryEngine.from_args(VouchRetriever(top_k=2), llm=MockLLM())
response = engine.query(sys.argv[1])
print(response)
for found in response.source_nodes:
    print(f"{found.score:.2f} {found.metadata['title']}")
