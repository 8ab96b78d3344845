"""Lists a folder on this machine."""

import asyncio
import os
import time
from pathlib import Path

from ingestion.pipeline import Ingester
from ingestion.sync.listing import Found, Listing, Remaining, SyncState
from rag_engine.errors import VouchError

_COARSEST_CLOCK = 2  # Seconds, on FAT.


async def list_folder(ingester: Ingester, folder: str) -> Listing:
    files = await asyncio.to_thread(_files, ingester, folder)
    yield Remaining(len(files))
    for file in files:
        yield file


def _files(ingester: Ingester, folder: str) -> list[Found]:
    try:
        next(Path(folder).iterdir(), None)
    except OSError as error:
        raise VouchError(
            f"{folder} cannot be listed ({error.strerror}). Check that it is mounted, and that this user may read it."
        ) from None
    # A subfolder that cannot be listed, or a link to a share that is away, comes as an input that fails.
    inputs = [one for one in ingester.from_terminal([folder]) if one.source != folder]
    return [Found(one, SyncState(stamp=_stamp(Path(one.source))), prefix=one.source + os.sep) for one in inputs]


def _stamp(path: Path) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    if abs(time.time() - status.st_mtime) < _COARSEST_CLOCK:
        return None  # It could be written again without its time changing.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
