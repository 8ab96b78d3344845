"""Many people ask at once through Slack while a large ingest runs, with one worker process and then with two."""

import asyncio
import gc
import json
import os
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.chat_rig import Asked, BusySlack, serving
from benchmarks.processes import VOUCH, environment, processor_seconds
from benchmarks.speed.libraries import scratch_library
from benchmarks.speed.rig import Data, Keep, Pages, Rig, Sizes, open_rig, questions

ACKNOWLEDGE_MS = 300
_CHANNEL_SIZE = 10
_INGESTED_COPIES = 10  # More than a run has time for. The ingest is ended with the run.


@asynccontextmanager
async def ingesting(rig: Rig, database: str) -> AsyncIterator[asyncio.subprocess.Process]:
    """`vouch ingest`, once it is under way. Its documents are private, so that they change nobody's answer."""
    folder, before = rig.new_folder("ingested"), rig.count(database, "documents")
    for copy in range(_INGESTED_COPIES):
        shutil.copytree(rig.pages, folder / str(copy))
    process = await asyncio.create_subprocess_exec(
        *(VOUCH, "ingest", folder, "--audience", "user:U0ARCHIVIST"),
        env=environment(rig.settings(database)),
        cwd=rig.folder,
        stdout=subprocess.DEVNULL,
    )
    try:
        while rig.count(database, "documents") == before:
            if process.returncode is not None:
                raise RuntimeError("`vouch ingest` ended without adding a document.")
            await asyncio.sleep(0.5)
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def crowd(slack: BusySlack, people: int, each: int) -> list[Asked]:
    """Everyone starts together, and asks again when answered. Half ask in a channel, and half directly."""
    users, waiting = [slack.add_user(f"person{number}") for number in range(people)], iter(questions())
    channels = [slack.add_channel(f"team{n}", *users[n : n + _CHANNEL_SIZE]) for n in range(0, people, _CHANNEL_SIZE)]

    async def person(number: int) -> list[Asked]:
        channel = channels[number // _CHANNEL_SIZE] if number % 2 else None
        return [await slack.ask(next(waiting), users[number], channel) for _ in range(each)]

    return [asked for own in await asyncio.gather(*map(person, range(people))) for asked in own]


async def load_run(rig: Rig, processes: int, people: int, each: int) -> dict[str, Any]:
    database = await scratch_library(rig)
    async with serving(rig.settings(database), rig.new_folder(f"logs-{processes}"), processes) as (slack, servers):
        slack.enforce_rates = True
        async with ingesting(rig, database) as ingest:
            pids = {f"vouch {server.command[0]} ({n})": server.process.pid for n, server in enumerate(servers, 1)}
            pids |= {"vouch ingest": ingest.pid, "postgres": rig.postgres_pid}

            def used() -> dict[str, float]:
                if ingest.returncode is not None:
                    raise RuntimeError("The ingest ended before the questions did. Give it more --pages.")
                return {name: processor_seconds(pid) for name, pid in pids.items()} | {"stand-ins": time.process_time()}

            gc.freeze()  # A full collection here takes 70 ms, which would be counted against Vouch.
            before, passages, started = used(), rig.count(database, "passages"), time.monotonic()
            asked = await crowd(slack, people, each)
            after, seconds = used(), time.monotonic() - started
    [(written, writing_seconds)] = rig.sql(
        database,
        "SELECT count(*), extract(epoch FROM max(created_at) - (SELECT min(received_at) FROM vouch.inbox)) "
        "FROM vouch.answers",
    )
    acks = [ack for one in asked for ack in one.message.acks]
    waits = [one.seconds for one in asked if one.seconds is not None]
    figures = {
        "worker_processes": processes,
        "questions": len(asked),
        "dropped": len(asked) - len(waits),
        "acknowledgements": len(acks),
        "not_acknowledged": sum(ack.status != 200 for ack in acks),
        "acknowledgement_ms": _spread([1000 * ack.latency for ack in acks]),
        "seconds": round(seconds, 1),
        "questions_per_second": round(len(waits) / seconds, 2),
        # Where this is the higher, Slack's rate limits held answers back.
        "written_per_second": round(written / float(writing_seconds or 1), 2),
        "seconds_to_answer": _spread(waits),
        "rate_limited": dict(Counter(one.method for one in slack.refusals if one.error == "ratelimited")),
        "other_refusals": dict(Counter(one.error for one in slack.refusals if one.error != "ratelimited")),
        "passages_ingested": rig.count(database, "passages") - passages,
        "cores_used": {name: round((after[name] - before[name]) / seconds, 2) for name in after},
        "cores": os.cpu_count(),
    }
    quick = figures["acknowledgement_ms"]["p99"] < ACKNOWLEDGE_MS
    return figures | {"met": quick and not (figures["dropped"] or figures["not_acknowledged"])}


def _spread(values: list[float]) -> dict[str, float]:
    shares = {"median": 50, "p99": 99, "longest": 100} if values else {}
    return {name: round(float(np.percentile(values, share)), 1) for name, share in shares.items()}


def main(
    data: Data,
    people: Annotated[int, typer.Option(min=1)] = 50,
    each: Annotated[int, typer.Option(min=1, help="Questions for each person.")] = 2,
    processes: Annotated[list[int] | None, typer.Option(min=1, help="Worker processes. Default: 1, then 2.")] = None,
    pages: Pages = None,
    keep: Keep = None,
) -> None:
    if people * each > len(questions()):
        raise typer.BadParameter(f"There are only {len(questions())} questions. Lower --people or --each.")
    with open_rig(data, Sizes(pages=pages), keep) as rig:
        for count in processes or (1, 2):
            print(json.dumps(asyncio.run(load_run(rig, count, people, each)), indent=2), flush=True)


if __name__ == "__main__":
    typer.run(main)
