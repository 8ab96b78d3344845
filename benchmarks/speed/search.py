"""Search: with reranking over the handbook, and before reranking over large libraries."""

from collections.abc import AsyncIterator
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

from benchmarks.speed.corpus import AUDIENCES, Corpus
from benchmarks.speed.libraries import corpus_file, libraries
from benchmarks.speed.rig import WARM_UPS, Rig, questions, tell, timed
from benchmarks.speed.table import Row, Target
from bot.app import open_services
from bot.settings import load_settings
from rag_engine.audience import Viewer
from rag_engine.models.encoders import Embedder

_THREE_TIMES_THE_SPEED = Target(at_most=1 / 3)
_RERANKED_WARM_UPS = 2


async def reranked_rows(rig: Rig) -> AsyncIterator[Row]:
    ours, theirs = await libraries(rig)
    asked = questions()[: _RERANKED_WARM_UPS + 10 * rig.sizes.repeats]
    times = [await rig.job(ours, "search:search", asked, None), await rig.peer(theirs, "search", asked, True, None)]
    medians = [seconds and 1000 * np.median(seconds[_RERANKED_WARM_UPS:]) for seconds in times]
    yield Row("Search with reranking, median", "ms", *medians, _THREE_TIMES_THE_SPEED)


async def scale_rows(rig: Rig) -> AsyncIterator[Row]:
    large, small = rig.sizes.passages, rig.sizes.passages // 10
    asked, known = questions()[: WARM_UPS + rig.sizes.queries], Corpus.read(await corpus_file(rig)).questions
    ways = {"embedding included": None, "embedding left out": {text: known[text].tolist() for text in asked}}
    at_small = {}
    for passages in (small, large):
        ours, theirs = await libraries(rig, passages)
        for way, vectors in ways.items():
            times = [
                await rig.job(rig.warm(ours), "search:search", asked, vectors, VOUCH_RERANK_CANDIDATES="0"),
                await rig.peer(rig.warm(theirs), "search", asked, False, vectors) if rig.with_peer else None,
            ]
            vouch, peer = (seconds and 1000 * np.percentile(seconds[WARM_UPS:], 95) for seconds in times)
            measure = f"Search before reranking at {passages:,} passages, p95, {way}"
            yield Row(measure, "ms", vouch, peer, _against_the_peer(passages))
            if passages == large:
                yield Row(measure, "ms", vouch, at_small[way], Target(at_most=3), f"Vouch at {small:,}")
            at_small[way] = vouch
        sizes = [rig.megabytes(ours), rig.megabytes(theirs) if rig.with_peer else None]
        yield Row(f"On disk at {passages:,} passages", "MB", *sizes, Target(at_most=6000, absolute=True))
        if rig.with_peer:
            _check_peer_index(rig, theirs)


def _against_the_peer(passages: int) -> Target:
    if passages >= 1_000_000:
        return Target(at_most=1 / 5)
    return _THREE_TIMES_THE_SPEED if passages >= 100_000 else Target(at_most=1)


def _check_peer_index(rig: Rig, database: str) -> None:
    scans = rig.sql(
        database,
        "SELECT idx_scan FROM pg_stat_user_indexes s JOIN pg_class c ON c.oid = s.indexrelid "
        "JOIN pg_am a ON a.oid = c.relam WHERE a.amname = 'hnsw'",
    )
    if not scans:
        raise RuntimeError(f"The peer has no HNSW index in {database}, so its figures are void.")
    tell(f"The HNSW index of {database} has been scanned {scans[0][0]} times")


async def search(asked: list[str], vectors: dict[str, list[float]] | None) -> list[float]:
    """Seconds for each question, for a reader of every audience. Given `vectors`, no question is embedded."""

    current = ""

    async def look_up(_: Embedder, _reworded: str) -> np.ndarray:
        return np.array(vectors[current], np.float32)

    async def find(question: str) -> None:
        nonlocal current
        current = question
        assert await services.engine.search(question, viewer), f"Vouch found nothing for {question!r}"

    viewer = Viewer(frozenset(AUDIENCES[1]))
    with patch.object(Embedder, "embed_question", look_up) if vectors else nullcontext():
        async with open_services(load_settings()) as services:
            return [await timed(find(question)) for question in asked]
