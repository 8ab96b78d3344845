"""The process that reads and masks documents, under a cap on memory and time. `ingestion.sandbox` runs it."""

import os
import pickle
import re
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import BaseModel

from ingestion.content import Content, NoText, RawDocument, Scanned
from ingestion.limits import Limits
from ingestion.redact import redact
from rag_engine.errors import VouchError
from rag_engine.language.masking import Kind
from rag_engine.language.text import clean

# Libraries written in C++, such as those behind OCR, have errors of their own for memory that they cannot get.
_NO_MEMORY = re.compile(
    r"(?i)bad_alloc|(?:failed to|cannot|unable to) allocate|(?:insufficient|out of) memory|failed to map segment"
    r"|pthread_create failed|can't start new thread"
)

Reader = Callable[[RawDocument, Limits], Content]


@dataclass(frozen=True)
class Task:
    read: Reader
    raw: RawDocument
    limits: Limits
    kinds: frozenset[Kind]
    text_mb: float
    seconds: float
    memory_mb: int


class Outcome(BaseModel):
    """Sent back as JSON, because a process that a file has subverted must not get to send a pickle."""

    content: Content | None = None
    refusal: str | None = None
    no_text: bool = False
    pictures: dict[int, str] = {}
    crash: str | None = None


def _parse(task: Task) -> Outcome:
    try:
        content = task.read(task.raw, task.limits)
        if sum(len(section.text.encode()) for section in content.sections) > task.text_mb * 2**20:
            raise VouchError(
                f"{task.raw.name} has more than {task.text_mb:g} MB of text. Split it, or raise VOUCH_MAX_TEXT_MB."
            )
        if title := clean(task.raw.title or ""):
            content = replace(content, title=title)
        return Outcome(content=redact(content, task.kinds))
    except Scanned as scanned:
        return Outcome(pictures=scanned.pictures)
    except VouchError as error:
        return Outcome(refusal=clean(str(error)), no_text=isinstance(error, NoText))
    except Exception as error:
        return Outcome(crash=name_crash(error))


def name_crash(error: BaseException) -> str:
    """The kind of error and no more, since its message may quote the document."""
    for cause in (error, error.__cause__ or error.__context__):
        if isinstance(cause, MemoryError) or _NO_MEMORY.search(str(cause)):
            return "MemoryError"
    return type(error).__name__


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not land among the replies.
    os.nice(5)
    while True:
        try:
            task: Task = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        with suppress(ValueError, OSError):  # macOS does not enforce it, and a container may have set a lower one.
            _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
            resource.setrlimit(resource.RLIMIT_DATA, (task.memory_mb * 2**20, hard_limit))
        # The alarm's default action kills the process, even inside a library's C code, and even if Vouch has died.
        signal.setitimer(signal.ITIMER_REAL, task.seconds)
        outcome = _parse(task)
        signal.setitimer(signal.ITIMER_REAL, 0)
        replies.write(outcome.model_dump_json().encode() + b"\n")
        replies.flush()
