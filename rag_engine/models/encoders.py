"""The embedder and the cross-encoder."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from rag_engine.errors import VouchError
from rag_engine.models.files import NEW_IMAGE, Kind, can_convert, export, exported, preparing
from rag_engine.models.runtime import Damaged, Runtime, Vector
from rag_engine.models.scripts import is_readable

log = logging.getLogger(__name__)


class Embedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._runtime = _load("embedder", name)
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
        self._runtime = _load("reranker", name)

    def reads(self, text: str) -> bool:
        return is_readable(text, self._runtime.card.scripts)

    async def score(self, question: str, texts: Sequence[str]) -> list[float]:
        """A logit for each text: above 0, it more likely answers the question than not."""
        return [float(logits[-1]) for logits in await self._runtime.run([(question, text) for text in texts])]


def _load(kind: Kind, name: str) -> Runtime:
    """Prepares the model again if its files are damaged."""
    folder = exported(kind, name)
    try:
        return Runtime(kind, name, folder)
    except Damaged as damage:
        if not can_convert():
            raise VouchError(f"{damage} This image has no PyTorch to prepare them again. {NEW_IMAGE}") from None
    with preparing(kind, name, folder):
        with suppress(Damaged):  # Another process may have mended them while this one waited.
            return Runtime(kind, name, folder)
        log.warning("The files of the %s %s are damaged, so Vouch prepares them again.", kind, name)
        export(kind, name, folder)
    try:
        return Runtime(kind, name, folder)
    except Damaged as damage:
        raise VouchError(
            f"The {kind} {name} does not load even when prepared again ({type(damage.__cause__).__name__}). "
            "Check the machine's free memory and its disk."
        ) from None


def unit(vector: Vector) -> Vector:
    return vector / np.float32(np.linalg.norm(vector) or 1)


load_embedder = cache(Embedder)
load_reranker = cache(Reranker)
