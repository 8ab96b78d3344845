"""Tells metrics and tracing what the engine does, without importing either. They are never shown any text."""

import inspect
import logging
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import wraps
from types import MethodType
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar

from rag_engine.answer import Answer, Status, Usage
from rag_engine.request_id import as_request

if TYPE_CHECKING:
    from workflows import Workflow

log = logging.getLogger(__name__)
P = ParamSpec("P")
W = TypeVar("W", bound="Workflow")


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
        outcome, started = Outcome(), time.monotonic()
        with as_request(), _within(lambda observer: observer.question(outcome)):
            try:
                answer = await ask(*args, **kwargs)
            except Exception:
                outcome.status = "error"
                raise
            outcome.status, outcome.usage = answer.status, answer.usage
            facts = {"answer": str(answer.id), "status": answer.status, "seconds": round(time.monotonic() - started, 3)}
            log.info("Answered a question", extra={"facts": facts})
            return answer

    return run


def with_observed_steps(workflow: W) -> W:
    """Report each step of this workflow, whichever steps it has."""
    from workflows.utils import get_steps_from_instance

    if observers:
        for name in get_steps_from_instance(workflow):
            setattr(workflow, name, MethodType(_observed_step(name, getattr(type(workflow), name)), workflow))
    return workflow


def _observed_step(name: str, step: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(step)
    def run(*args: Any, **kwargs: Any) -> Any:
        with _within(lambda observer: observer.step(name)):
            return step(*args, **kwargs)

    @wraps(step)
    async def run_async(*args: Any, **kwargs: Any) -> Any:
        with _within(lambda observer: observer.step(name)):
            return await step(*args, **kwargs)

    return run_async if inspect.iscoroutinefunction(step) else run


@contextmanager
def _within(block: Callable[[Observer], AbstractContextManager[object]]) -> Iterator[None]:
    with ExitStack() as stack:
        for observer in tuple(observers):
            stack.enter_context(block(observer))
        yield
