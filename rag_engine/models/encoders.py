"""The embedder, the cross-encoder, the reader and the judge."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from rag_engine.errors import VouchError
from rag_engine.models.files import NEW_IMAGE, Kind, can_convert, export, exported, preparing
from rag_engine.models.runtime import Damaged, Runtime, Vector
from rag_engine.models.scripts import is_readable

log = logging.getLogger(__name__)
_SPAN_TOKENS = 30


class Embedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._runtime = _load("embedder", name)
        self._card = self._runtime.card
        self.dimensions = self._card.dimensions
        self.is_multilingual = len(self._card.scripts) > 1

    def reads(self, text: str) -> bool:
        return is_readable(text, self._card.scripts)

    def load(self, text: str) -> float:
        """The share of the model's window that a passage takes. Above 1, its end would be cut off."""
        return len(self._runtime.tokenizer.encode(self._card.passage_prefix + text)) / self._card.window

    async def embed_question(self, question: str) -> Vector:
        [vector] = await self._runtime.run([self._card.query_prefix + question])
        return unit(vector)

    async def embed_passages(self, texts: Sequence[str], *, bulk: bool = True) -> list[Vector]:
        vectors = await self._runtime.run([self._card.passage_prefix + text for text in texts], bulk=bulk)
        return [unit(vector) for vector in vectors]


class Reranker:
    def __init__(self, name: str) -> None:
        self._runtime = _load("reranker", name)

    def reads(self, text: str) -> bool:
        return is_readable(text, self._runtime.card.scripts)

    async def score(self, question: str, texts: Sequence[str], *, bulk: bool = False) -> list[float]:
        """A logit for each text: above 0, it more likely answers the question than not."""
        pairs = [(question, text) for text in texts]
        return [float(logits[-1]) for logits in await self._runtime.run(pairs, bulk=bulk)]


@dataclass(frozen=True)
class Span:
    """The words of a sentence that would answer a question."""

    start: int
    end: int
    margin: float
    """In logits. Above 0, the reader prefers these words to saying that there is no answer."""


class Reader:
    """An extractive question-answering model. It marks the words that answer, and writes nothing."""

    def __init__(self, name: str) -> None:
        self._runtime = _load("reader", name)

    async def mark(self, question: str, context: str, sentence: str) -> Span | None:
        """The sentence's likeliest span. None if the question and the context leave it no room in the window."""
        pair = (question, context + sentence)
        [logits] = await self._runtime.run([pair])
        starts, ends = np.split(logits, 2)
        encoding = self._runtime.encode(pair)
        offsets = encoding.offsets
        own = [n for n, part in enumerate(encoding.sequence_ids) if part == 1 and offsets[n][0] >= len(context)]
        if not own:
            return None
        first, last = _best_pair(starts, ends, own)
        margin = float(starts[first] + ends[last] - starts[0] - ends[0])
        return Span(offsets[first][0] - len(context), offsets[last][1] - len(context), margin)


def _best_pair(starts: Vector, ends: Vector, tokens: list[int]) -> tuple[int, int]:
    """The first and the last token of the likeliest span among those tokens."""
    allowed = np.tril(np.triu(np.ones((len(tokens), len(tokens)), dtype=bool)), _SPAN_TOKENS)
    scores = np.where(allowed, np.add.outer(starts[tokens], ends[tokens]), -np.inf)
    first, last = divmod(int(scores.argmax()), len(tokens))
    return tokens[first], tokens[last]


@dataclass(frozen=True)
class Inference:
    """The chances that the second text follows from the first, and that the first rules it out."""

    entailment: float
    contradiction: float


class Nli:
    """A natural-language-inference model."""

    def __init__(self, name: str) -> None:
        self._runtime = _load("judge", name)

    def reads(self, text: str) -> bool:
        return is_readable(text, self._runtime.card.scripts)

    async def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        found = []
        for logits in await self._runtime.run(pairs, bulk=True):
            odds = np.exp(logits - logits.max())
            chances = dict(zip(self._runtime.card.labels, map(float, odds / odds.sum()), strict=True))
            found.append(Inference(chances["entailment"], chances["contradiction"]))
        return found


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
load_reader = cache(Reader)
load_nli = cache(Nli)
