"""The handbook's passages and real vectors, and libraries of any size made from them, the same for both systems."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from ingestion.content import Content
from ingestion.split import Chunk
from rag_engine.audience import COMPANY, parse_audience

_TENTH, _THOUSANDTH = parse_audience("channel:CTENTH"), parse_audience("channel:CTHOUSANDTH")
AUDIENCES = {1: [COMPANY, _TENTH, _THOUSANDTH], 0.1: [_TENTH, _THOUSANDTH], 0.001: [_THOUSANDTH]}
"""Whose reader sees which share of a large library."""


@dataclass(frozen=True)
class Page:
    source: str
    content: Content
    chunks: list[Chunk]
    vectors: np.ndarray
    audience: str = COMPANY


@dataclass(frozen=True)
class Corpus:
    pages: list[Page]
    questions: dict[str, np.ndarray]

    @staticmethod
    def read(path: Path) -> "Corpus":
        return pickle.loads(path.read_bytes())

    def library(self, passages: int | None) -> Iterator[Page]:
        """The handbook as it is, or else whole pages of it, over and over, until there are this many passages."""
        if passages is None:
            yield from self.pages
            return
        real = np.concatenate([page.vectors for page in self.pages]).astype(np.float32)
        step, random, chosen = _neighbour_distance(real), np.random.default_rng(0), self._repeated(passages)
        for (copy, page), audience in zip(chosen, _audiences([len(page.chunks) for _, page in chosen]), strict=True):
            vectors = page.vectors
            if copy:
                # Along the difference of two real vectors, as real ones vary in few directions. A much shorter step
                # would make knots of near-twins, which no real library has.
                first, second = real[random.integers(len(real), size=(2, len(vectors)))]
                moved = _unit(vectors + step * _unit(first - second)).astype(np.float16)
                texts = [chunk.embedded for chunk in page.chunks]
                vectors = moved[[texts.index(text) for text in texts]]  # Vouch keeps one vector for a repeated text.
            yield Page(f"{copy}/{page.source}", page.content, page.chunks, vectors, audience)

    def _repeated(self, passages: int) -> list[tuple[int, Page]]:
        chosen = []
        while passages > 0:
            copy, number = divmod(len(chosen), len(self.pages))
            chosen.append((copy, self.pages[number]))
            passages -= len(self.pages[number].chunks)
        return chosen


def _audiences(sizes: list[int]) -> list[str]:
    """Scattered at random. In a tiny library the narrowest gets one document, although that is over its share."""
    audiences, total, seen = [COMPANY] * len(sizes), sum(sizes), 0
    for number in Random(0).sample(range(len(sizes)), len(sizes)):
        if seen >= 0.1 * total:
            break
        audiences[number] = _THOUSANDTH if seen < 0.001 * total else _TENTH
        seen += sizes[number]
    return audiences


def _neighbour_distance(vectors: np.ndarray) -> float:
    similarities = vectors @ vectors.T
    np.fill_diagonal(similarities, -1)
    return float(np.sqrt(max(0, 2 - 2 * np.median(similarities.max(axis=1)))))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
