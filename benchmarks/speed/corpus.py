"""The handbook's passages and real vectors, and libraries of any size made from them, the same for both systems."""

import math
import pickle
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, cycle
from pathlib import Path
from random import Random

import numpy as np

from ingestion.content import Content
from ingestion.split import Chunk
from rag_engine.audience import COMPANY, parse_audience
from rag_engine.language.terms import terms

_TENTH, _THOUSANDTH = parse_audience("channel:CTENTH"), parse_audience("channel:CTHOUSANDTH")
AUDIENCES = {1: [COMPANY, _TENTH, _THOUSANDTH], 0.1: [_TENTH, _THOUSANDTH], 0.001: [_THOUSANDTH]}
"""Whose reader sees which share of a large library."""
MARK = "zqzx"
"""Ends each rare word of a marked page. A copy has an ending of its own in its place."""
_WORD = re.compile(r"\b[A-Za-z]{3,}\b")
_LETTERS = str.maketrans("0123456789", "bcdfghjkmn")
_RARE_IN_PAGES = 2
_PASSAGES_A_DOCUMENT = 10


@dataclass(frozen=True)
class Page:
    source: str
    content: Content
    chunks: list[Chunk]
    vectors: np.ndarray


@dataclass(frozen=True)
class Copy:
    """A document of a library."""

    source: str
    page: Page
    vectors: np.ndarray
    audience: str = COMPANY
    ending: str = ""

    @property
    def texts(self) -> list[str]:
        return [chunk.embedded.replace(MARK, self.ending) for chunk in self.page.chunks]


@dataclass(frozen=True)
class Corpus:
    pages: list[Page]
    questions: dict[str, np.ndarray]

    @staticmethod
    def read(path: Path) -> "Corpus":
        return pickle.loads(path.read_bytes())

    @cached_property
    def _terms(self) -> list[list[str]]:
        return [[term for chunk in page.chunks for term in terms(chunk.embedded)] for page in self.pages]

    @cached_property
    def growth(self) -> float:
        """The exponent of Heaps' law, from how the vocabulary grows between a quarter of the pages and all of them."""
        quarter = list(chain(*self._terms[::4]))
        whole = list(chain(*self._terms))
        return math.log(len(set(whole)) / len(set(quarter)), len(whole) / len(quarter))

    @cached_property
    def marked(self) -> list[Page]:
        pages_with = Counter(term for own in self._terms for term in set(own))

        def mark(text: str) -> str:
            return _WORD.sub(lambda word: word[0] + MARK * is_rare(word[0]), text)

        @cache
        def is_rare(word: str) -> bool:
            return any(0 < pages_with[term] <= _RARE_IN_PAGES for term in terms(word))

        return [
            Page(
                f"marked/{page.source}",
                replace(page.content, sections=tuple(replace(s, text=mark(s.text)) for s in page.content.sections)),
                [replace(chunk, text=mark(chunk.text), embedded=mark(chunk.embedded)) for chunk in page.chunks],
                page.vectors,
            )
            for page in self.pages
        ]

    def library(self, passages: int | None) -> Iterator[Copy]:
        """The handbook as it is, or else copies of its pages until there are this many passages.

        The endings follow Zipf's law, so that the vocabulary goes on growing as it does within the handbook.
        """
        if passages is None:
            yield from (Copy(page.source, page, page.vectors) for page in self.pages)
            return
        real = np.concatenate([page.vectors for page in self.pages]).astype(np.float32)
        step, random, chosen = _neighbour_distance(real), np.random.default_rng(0), self._repeated(passages)
        audiences = _audiences([len(self.pages[number].chunks) for number in chosen])
        for position, (number, audience) in enumerate(zip(chosen, audiences, strict=True)):
            page, ending = self.pages[number], ""
            vectors = page.vectors
            if position >= len(self.pages):
                # Along the difference of two real vectors, as real ones vary in few directions. A much shorter step
                # would make knots of near-twins, which no real library has.
                first, second = real[random.integers(len(real), size=(2, len(vectors)))]
                moved = _unit(vectors + step * _unit(first - second)).astype(np.float16)
                texts = [chunk.embedded for chunk in page.chunks]
                vectors = moved[[texts.index(text) for text in texts]]  # Vouch keeps one vector for a repeated text.
                if (rank := random.zipf(1 / self.growth)) > 1:
                    page, ending = self.marked[number], f"q{str(rank).translate(_LETTERS)}x"
            yield Copy(f"{position}/{page.source}", page, vectors, audience, ending)

    def _repeated(self, passages: int) -> list[int]:
        """The shortest pages come twice in each round, so that a document has ten passages on average."""
        sizes = [len(page.chunks) for page in self.pages]
        numbers = list(range(len(sizes)))
        for number in sorted(numbers, key=sizes.__getitem__):
            if sum(sizes[n] for n in numbers) > _PASSAGES_A_DOCUMENT * len(numbers):
                numbers.append(number)
        chosen = []
        for number in cycle(numbers):
            if passages <= 0:
                break
            chosen.append(number)
            passages -= sizes[number]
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
