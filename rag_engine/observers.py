"""Tells metrics and tracing what the engine does, without importing either. They are never shown any text."""

import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ParamSpec, Protocol

from rag_engine.answer import Answer, Status, Usage
from rag_engine.request_id import as_request

log = logging.getLogger(__name__)
P = ParamSpec("P")


@dataclass
class Outcome:
    """How a question ended. It is filled in by the time an observer's `question` block is left."""

    status: Status | None = None
    """None if the question was cancelled."""
    usage: Usage = field(default_factory=Usage)


class Observer(Protocol):
    def question(self, outcome: Outcome) -> AbstractContextManager[object]: ...

    def step(self, name: str) -> AbstractContextManager[object]: ...

    def spent(self, model: str, tokens: dict[str, int]) -> None:
        """One reply of a model, with its tokens by kind."""


observers: set[Observer] = set()
"""Like log handlers, they belong to the process."""


def observed(ask: Callable[P, Coroutine[Any, Any, Answer]]) -> Callable[P, Coroutine[Any, Any, Answer]]:
    """Report each question that this function answers."""

    @wraps(ask)
    async def run(*args: P.args, **kwargs: P.kwargs) -> Answer:
        outcome = Outcome()
        started = time.monotonic()
        with as_request(), ExitStack() as blocks:
            for observer in tuple(observers):
                blocks.enter_context(observer.question(outcome))
            try:
                answer = await ask(*args, **kwargs)
            except Exception:
                outcome.status = "error"
                raise
            outcome.status = answer.status
            outcome.usage = answer.usage
            facts = {"answer": str(answer.id), "status": answer.status, "seconds": round(time.monotonic() - started, 3)}
            log.info("Answered a question", extra={"facts": facts})
            return answer

    return run
