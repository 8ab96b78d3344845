from string import ascii_lowercase

import numpy as np
import pytest

from benchmarks.speed.corpus import AUDIENCES, Corpus, Page
from ingestion.content import Content
from ingestion.split import Chunk


@pytest.fixture
def corpus():
    vectors = np.random.default_rng(1).normal(size=(20, 5, 16))
    vectors = (vectors / np.linalg.norm(vectors, axis=2, keepdims=True)).astype(np.float16)
    pages = []
    for letter, own in zip(ascii_lowercase, vectors, strict=False):
        chunks = [Chunk((), None, text, text) for text in (f"Rule {n} of guild{letter}k" for n in range(5))]
        pages.append(Page(f"{letter}.md", Content("Rules", ()), chunks, own))
    return Corpus(pages, {})


def test_both_systems_get_the_same_vectors_and_the_copies_differ(corpus):
    ours, theirs = (np.concatenate([page.vectors for page in corpus.library(1000)]) for _ in range(2))
    assert np.array_equal(ours, theirs)
    assert len(np.unique(ours, axis=0)) > 990


def test_each_reader_sees_their_share_of_a_large_library(corpus):
    pages = list(corpus.library(10_000))
    seen = {share: sum(len(page.vectors) for page in pages if page.audience in own) for share, own in AUDIENCES.items()}
    assert seen == {1: 10_000, 0.1: 1000, 0.001: 10}


def test_the_vocabulary_grows_more_slowly_than_the_library(corpus):
    def words(passages):
        return len({word for one in corpus.library(passages) for text in one.texts for word in text.split()})

    assert 2 * words(1000) < words(10_000) < 10 * words(1000)
