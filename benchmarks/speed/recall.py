"""How many of the ten nearest readable passages each index finds. The truth is computed here, without SQL."""

from collections.abc import AsyncIterator

import numpy as np

from benchmarks.speed.corpus import AUDIENCES, Corpus
from benchmarks.speed.libraries import corpus_file, libraries
from benchmarks.speed.rig import Rig, questions
from benchmarks.speed.table import Row, Target
from bot.app import open_services
from bot.settings import load_settings
from rag_engine.audience import Viewer
from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.vector_index import serving_index
from rag_engine.retrieval.candidates import find_candidates
from rag_engine.retrieval.hybrid import _POOL

Found = set[tuple[str, int]]
"""Sources and positions."""
_K = 10


async def rows(rig: Rig) -> AsyncIterator[Row]:
    ours, theirs = await libraries(rig, rig.sizes.passages)
    corpus, readers = Corpus.read(await corpus_file(rig)), list(AUDIENCES.values())
    asked = np.array([corpus.questions[text] for text in questions()[: rig.sizes.queries]], np.float32)
    vouch = await rig.job(ours, "recall:nearest", asked, readers)
    peer = await rig.peer(theirs, "nearest", asked.tolist(), readers)
    pages = list(corpus.library(rig.sizes.passages))
    for number, (share, audiences) in enumerate(AUDIENCES.items()):
        visible = [page for page in pages if page.audience in audiences]
        keys = [(page.source, position) for page in visible for position in range(len(page.vectors))]
        similarities = asked @ np.concatenate([page.vectors for page in visible], dtype=np.float32).T
        truths = [{keys[n] for n in np.argsort(-row)[:_K]} for row in similarities]
        recalls = [side and _recall(side[number], truths) for side in (vouch, peer)]
        measure = f"Recall@{_K} of the index, {100 * share:g}% visible ({len(keys):,} passages)"
        yield Row(measure, "", *recalls, Target(at_least=0.95, absolute=True))


def _recall(found: list[Found], truths: list[Found]) -> float:
    """Whichever of the true ten are among the candidates are also the candidates' nearest, so order is no matter."""
    return float(np.mean([len(one & truth) / len(truth) for one, truth in zip(found, truths, strict=True)]))


async def nearest(vectors: np.ndarray, readers: list[list[str]]) -> list[list[Found]]:
    async with open_services(load_settings()) as services:
        db, index = services.db, await serving_index(services.db, None)

        async def find(vector: np.ndarray, audiences: list[str]) -> Found:
            # With no terms, so that BM25 cannot make up for what the index misses.
            candidates = await find_candidates(db, index, Scope(Viewer(frozenset(audiences))), {}, vector, _POOL)
            sources = {one.passage.id: one.passage.source for one in candidates.found}
            rows = await db.all("SELECT id, position FROM passages WHERE id = ANY (%s::bigint[])", [list(sources)])
            return {(sources[row["id"]], row["position"]) for row in rows}

        return [[await find(vector, audiences) for vector in vectors] for audiences in readers]
