"""Peak memory of `vouch serve` and its children while it answers in Slack and ingests uploads."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterator
from functools import partial

from benchmarks.chat_rig import BusySlack, serving
from benchmarks.processes import resident_mb
from benchmarks.speed.libraries import libraries, scratch_library
from benchmarks.speed.rig import Rig, questions
from benchmarks.speed.table import Row, Target
from bot.chat.features import FEATURES
from bot.chat.queue import inbox
from bot.chat.queue.worker import queues

_ASKERS = queues(FEATURES)[inbox.QUESTIONS].concurrency
_FLAT = 1.1
_PATIENCE = 900


async def rows(rig: Rig) -> AsyncIterator[Row]:
    _, theirs = await libraries(rig)
    database, waiting = await scratch_library(rig), iter(questions())
    async with serving(rig.settings(database), rig.new_folder("logs"), 1) as (slack, [server]):
        once, tenfold = [await _peak(server.process.pid, _work(rig, database, slack, waiting, n)) for n in (1, 10)]
    peer = await rig.peer(theirs, "resident_mb", questions()[: rig.sizes.repeats])
    measure = "Peak memory of `vouch serve`, answering and ingesting"
    yield Row(measure, "MB", once, peer, Target(at_most=700, absolute=True), "peer, only searching")
    yield Row(f"{measure} 10x as much", "MB", tenfold, once, Target(at_most=_FLAT), "Vouch at 1x")


async def scale_rows(rig: Rig) -> AsyncIterator[Row]:
    sizes, peaks = (rig.sizes.passages // 10, rig.sizes.passages), []
    for passages in sizes:
        database, _ = await libraries(rig, passages)
        async with serving(rig.settings(database), rig.new_folder("logs"), 1) as (slack, [server]):
            peaks.append(await _peak(server.process.pid, _answer(slack, iter(questions()))))
    measure = f"Peak memory of `vouch serve`, answering at {sizes[1]:,} passages"
    yield Row(measure, "MB", peaks[1], peaks[0], Target(at_most=_FLAT), f"Vouch at {sizes[0]:,}")


async def _answer(slack: BusySlack, waiting: Iterator[str]) -> None:
    asked = await asyncio.gather(*(slack.ask(next(waiting), slack.add_user("asker")) for _ in range(_ASKERS)))
    if any(one.seconds is None for one in asked):
        raise RuntimeError(f"A question was not answered. {slack.describe()}")


async def _work(rig: Rig, database: str, slack: BusySlack, waiting: Iterator[str], copies: int) -> None:
    """Each copy comes from another person, so it is another document and is embedded anew."""
    pages, before = rig.sample_pages(rig.sizes.repeats + 1), rig.count(database, "documents")
    for _ in range(copies):
        user = slack.add_user("uploader")
        await slack.dm("", user=user, files={f"{n}-{page.name}": page.read_bytes() for n, page in enumerate(pages)})
        [offer] = await slack.until(partial(slack.dms, user))
        await slack.click(offer, offer.buttons[0], user=user)
    await _answer(slack, waiting)
    async with asyncio.timeout(_PATIENCE):
        while rig.count(database, "documents") < before + copies * len(pages):
            await asyncio.sleep(0.5)


async def _peak(pid: int, work: Coroutine) -> float:
    task, peak = asyncio.create_task(work), 0.0
    while not task.done():
        peak = max(peak, resident_mb(pid))
        await asyncio.wait([task], timeout=0.1)
    await task
    return peak
