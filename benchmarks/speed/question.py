"""The processor time of a whole question with no key: search, reranking, reading and quoting."""

import time
from collections.abc import AsyncIterator

import numpy as np

from benchmarks.speed.corpus import AUDIENCES
from benchmarks.speed.libraries import libraries
from benchmarks.speed.rig import Rig, questions
from benchmarks.speed.table import Row, Target
from bot.app import open_services
from bot.settings import load_settings
from rag_engine.audience import Viewer

_WARM_UPS = 2


async def rows(rig: Rig) -> AsyncIterator[Row]:
    ours, _ = await libraries(rig)
    seconds = await rig.job(ours, "question:ask", questions()[: _WARM_UPS + 10 * rig.sizes.repeats])
    mean = np.mean(seconds[_WARM_UPS:])
    yield Row("Processor time of a question with no key, mean", "s", mean, None, Target(at_most=1, absolute=True))


async def ask(asked: list[str]) -> list[float]:
    """Seconds for each question, over all threads of this process. Postgres is not counted."""
    viewer, seconds = Viewer(frozenset(AUDIENCES[1])), []
    async with open_services(load_settings(ANTHROPIC_API_KEY=None, claude_provider="anthropic")) as services:
        for question in asked:
            before = time.process_time()
            await services.engine.ask(question, viewer)
            seconds.append(time.process_time() - before)
    return seconds
