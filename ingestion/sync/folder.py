"""Lists a folder on this machine."""

import asyncio
import os
import time
from collections.abc import Container
from dataclasses import replace
from functools import partial
from pathlib import Path

from ingestion.content import RawDocument
from ingestion.pipeline import Ingester, Input
from ingestion.sources.published import published
from ingestion.sync.listing import Found, Known, Listing, Remaining, SyncState
from rag_engine.errors import VouchError

_COARSEST_CLOCK = 2  # Seconds, on FAT.


async def list_folder(ingester: Ingester, folder: str, address: str | None, known: Known) -> Listing:
    files = await asyncio.to_thread(_files, ingester, folder, address, known)
    yield Remaining(len(files))
    for file in files:
        yield file


def published_files(ingester: Ingester, target: str, address: str | None, stored: Container[str] = ()) -> list[Input]:
    """The files of a folder, or one file, each with its place under the address."""

    async def load(one: Input) -> RawDocument:
        return await asyncio.to_thread(published, await one.load(), target, address)

    return [replace(one, load=partial(load, one)) for one in ingester.from_terminal([target], stored)]


def _files(ingester: Ingester, folder: str, address: str | None, known: Known) -> list[Found]:
    try:
        next(Path(folder).iterdir(), None)
    except OSError as error:
        raise VouchError(
            f"{folder} cannot be listed ({error.strerror}). Check that it is mounted, and that this user may read it."
        ) from None
    # A subfolder that cannot be listed, or a link to a share that is away, comes as an input that fails.
    inputs = [one for one in published_files(ingester, folder, address, known) if one.source != folder]
    return [Found(one, SyncState(stamp=_stamp(one.source, address)), prefix=one.source + os.sep) for one in inputs]


def _stamp(path: str, address: str | None) -> str | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    if abs(time.time() - status.st_mtime) < _COARSEST_CLOCK:
        return None  # It could be written again without its time changing.
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return f"{stamp} {address}" if address else stamp
