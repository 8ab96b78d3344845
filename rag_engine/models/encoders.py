"""The embedder and the cross-encoder."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from rag_engine.models.files import exported
from rag_engine.models.runtime import Runtime, Vector
from rag_engine.models.scripts import is_readable


class Embedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._runtime = Runtime(exported("embedder", name))
        self._card = self._runtime.card
        self.dimensions = self._card.dimensions

    def reads(self, text: str) -> bool:
        return is_readable(text, self._card.scripts)

    def load(self, text: str) -> float:
        """The share of the model's window that a passage takes. Above 1, its end would be cut off."""
        return len(self._runtime.tokenizer.encode(self._card.passage_prefix + text)) / self._card.window

    async def embed_question(self, question: str) -> Vector:
        [vector] = await self._runtime.run([self._card.query_prefix + question])
        return unit(vector)

    async def embed_passages(self, texts: Sequence[str]) -> list[Vector]:
        vectors = await self._runtime.run([self._card.passage_prefix + text for text in texts], bulk=True)
        return [unit(vector) for vector in vectors]


class Reranker:
    def __init__(self, name: str) -> None:
        self._runtime = Runtime(exported("reranker", name))

    def reads(self, text: str) -> bool:
        return is_readable(text, self._runtime.card.scripts)

    async def score(self, question: str, texts: Sequence[str]) -> list[float]:
        """A logit for each text: above 0, it more likely answers the question than not."""
        return [float(logits[-1]) for logits in await self._runtime.run([(question, text) for text in texts])]


def unit(vector: Vector) -> Vector:
    return vector / np.float32(np.linalg.norm(vector) or 1)


load_embedder = cache(Embedder)
load_reranker = cache(Reranker)
