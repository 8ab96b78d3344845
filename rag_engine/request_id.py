"""The id that ties together the log lines, jobs and spans which one request causes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import uuid4

REQUEST_ID_PATTERN = r"[A-Za-z0-9._:=+/-]{1,128}"
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def usable_id(given: str | None) -> str:
    """The given id if it is safe in a header and a log line, and otherwise a new one."""
    if given and re.fullmatch(REQUEST_ID_PATTERN, given):
        return given
    return uuid4().hex


@contextmanager
def as_request(given: str | None = None) -> Iterator[str]:
    """Without an id, this continues the current request, or starts one."""
    chosen = usable_id(given or request_id.get())
    token = request_id.set(chosen)
    try:
        yield chosen
    finally:
        request_id.reset(token)
