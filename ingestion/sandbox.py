"""Has a separate process read each document, so that a bad file cannot take Vouch down."""

import asyncio
import atexit
import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress

from ingestion.content import Content, NoText, RawDocument, Scanned
from ingestion.limits import Limits
from ingestion.parser import Outcome, Reader, Task
from ingestion.readers import read
from ingestion.settings import FileSettings
from rag_engine.errors import VouchError
from rag_engine.language.masking import Kind

_LARGE = 2**21  # After more bytes than this the process is ended, which is the sure way to get its memory back.
_INHERITED = ("PATH", "HOME", "TMPDIR", "LANG", "LC_", "PYTHON", "LD_", "DYLD_", "OPENBLAS_")  # And no secrets.
_WAIT_SECONDS = 1
_idle: list["_Process"] = []
_busy: set["_Process"] = set()


class _Process:
    def __init__(self) -> None:
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-c", "from ingestion.parser import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # Parsers' warnings quote the document.
            env={k: v for k, v in os.environ.items() if k.startswith(_INHERITED)} | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for Vouch, which then ends this one.
        )

    def run(self, task: Task) -> tuple[Outcome, int]:
        """The outcome and its size."""
        assert self.child.stdin and self.child.stdout
        with suppress(BrokenPipeError):
            pickle.dump(task, self.child.stdin)
            self.child.stdin.flush()
        line = self.child.stdout.readline()
        if line.endswith(b"\n"):
            return Outcome.model_validate_json(line), len(line)
        if self.child.wait() == -signal.SIGALRM:
            return Outcome(crash="TimeoutError"), 0
        return Outcome(crash="MemoryError"), 0

    def end(self) -> None:
        self.child.kill()
        with suppress(BrokenPipeError), self.child:  # Closes the pipes and reaps it.
            pass


async def parse(raw: RawDocument, settings: FileSettings, mask: frozenset[Kind], reader: Reader = read) -> Content:
    """The document's content, with these kinds of secret masked. Raises `Scanned` if Claude has pages to read."""
    limits = Limits(settings.max_pages, settings.max_rows, settings.max_unpacked_mb)
    task = Task(reader, raw, limits, mask, settings.max_text_mb, settings.parse_seconds, settings.parse_memory_mb)
    process = await _take()
    _busy.add(process)
    try:
        outcome, size = await asyncio.to_thread(process.run, task)
    except BaseException:
        process.end()
        raise
    finally:
        _busy.remove(process)
    if outcome.crash or size + len(raw.data) > _LARGE:
        process.end()
    else:
        _idle.append(process)
    if outcome.content:
        return outcome.content
    if outcome.pictures:
        raise Scanned(outcome.pictures)
    if outcome.no_text:
        raise NoText(outcome.refusal)
    raise VouchError(outcome.refusal or f"{raw.name} {_explain(outcome.crash, task)}")


def _explain(crash: str | None, task: Task) -> str:
    if crash == "TimeoutError":
        return f"took more than {task.seconds:g} seconds to read. Split it, or raise VOUCH_PARSE_SECONDS."
    if crash == "MemoryError":
        return (
            f"crashed its reader, or needs more than {task.memory_mb} MB of memory. "
            "Save it again or split it, or raise VOUCH_PARSE_MEMORY_MB."
        )
    return f"could not be read ({crash}). Save it again and retry."


async def _take() -> _Process:
    # Most documents are read in less time than another process takes to start, and that one would hold memory too.
    deadline = time.monotonic() + _WAIT_SECONDS
    while _busy and not _idle and time.monotonic() < deadline:  # noqa: ASYNC110 - callers may be on different loops.
        await asyncio.sleep(0.01)
    while _idle:
        process = _idle.pop()
        if process.child.poll() is None:
            return process
        process.end()
    return _Process()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().end()
