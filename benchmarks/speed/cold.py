"""One question from a new process, with no language model on either side."""

from collections.abc import AsyncIterator
from statistics import median

from benchmarks.speed.libraries import libraries
from benchmarks.speed.rig import Rig, questions, timed
from benchmarks.speed.table import Row, Target


async def rows(rig: Rig) -> AsyncIterator[Row]:
    ours, theirs = await libraries(rig)
    await rig.prepare_peer()
    await rig.vouch(ours, "ask", questions()[-1])  # As the peer's files have just been read, so should ours.
    vouch, peer = [], []
    for question in questions()[: rig.sizes.repeats]:
        vouch.append(await timed(rig.vouch(ours, "ask", question)))
        peer.append(await timed(rig.peer(theirs, "ask", question)))
    measure = "`vouch ask` from a cold process, median"
    yield Row(measure, "s", median(vouch), median(peer) if rig.with_peer else None, Target(at_most=1 / 3))
