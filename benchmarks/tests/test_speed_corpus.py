import numpy as np
import pytest

from benchmarks.speed.corpus import AUDIENCES, Corpus, Page
from ingestion.content import Content
from ingestion.split import Chunk


@pytest.fixture
def corpus():
    vectors = np.random.default_rng(1).normal(size=(20, 5, 16))
    vectors = (vectors / np.linalg.norm(vectors, axis=2, keepdims=True)).astype(np.float16)
    chunks = [Chunk((), None, f"Rule {n}", f"Rule {n}") for n in range(5)]
    return Corpus([Page(f"{n}.md", Content("Rules", ()), chunks, own) for n, own in enumerate(vectors)], {})


def test_both_systems_get_the_same_vectors_and_the_copies_differ(corpus):
    ours, theirs = (np.concatenate([page.vectors for page in corpus.library(1000)]) for _ in range(2))
    assert np.array_equal(ours, theirs)
    assert len(np.unique(ours, axis=0)) > 990


def test_each_reader_sees_their_share_of_a_large_library(corpus):
    pages = list(corpus.library(10_000))
    seen = {share: sum(len(page.chunks) for page in pages if page.audience in own) for share, own in AUDIENCES.items()}
    assert seen == {1: 10_000, 0.1: 1000, 0.001: 10}
