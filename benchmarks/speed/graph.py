"""What the graph layer adds to ingesting and to searching."""

import shutil
from collections.abc import AsyncIterator
from statistics import mean, median

from benchmarks.speed.libraries import ingest_afresh, libraries
from benchmarks.speed.rig import Rig, questions
from benchmarks.speed.table import Row, Target

_TURNS = ("true", "false", "false", "true")  # A machine that drifts either way costs both the same.
_WITHOUT = "VOUCH_GRAPH=false"


async def rows(rig: Rig) -> AsyncIterator[Row]:
    folder, pages = rig.new_folder("sample"), rig.sample_pages(6 * rig.sizes.repeats)
    for number, page in enumerate(pages):
        shutil.copyfile(page, folder / f"{number}-{page.name}")
    seconds = {turn: [] for turn in _TURNS}
    for turn in _TURNS:
        seconds[turn].append(await ingest_afresh(rig, "scratch", folder, VOUCH_GRAPH=turn))
    measure = f"Ingesting {len(pages)} pages with the graph"
    yield Row(measure, "s", mean(seconds["true"]), mean(seconds["false"]), Target(at_most=1.15), _WITHOUT)

    (ours, _), asked = await libraries(rig), questions()[: 1 + 5 * rig.sizes.repeats]
    seconds = {turn: [] for turn in _TURNS}
    for turn in _TURNS:
        _warm_up, *rest = await rig.job(ours, "search:search", asked, None, VOUCH_GRAPH=turn)
        seconds[turn] += rest
    medians = (1000 * median(seconds[turn]) for turn in ("true", "false"))
    yield Row("Search with reranking and the graph, median", "ms", *medians, Target(at_most=1.2), _WITHOUT)
