"""Tells the observers of the span that the Workflow opens around each step: its name, and none of its data."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from inspect import BoundArguments
from typing import Any

from llama_index_instrumentation import get_dispatcher
from llama_index_instrumentation.dispatcher import active_instrument_tags, instrument_tags
from llama_index_instrumentation.span import BaseSpan
from llama_index_instrumentation.span_handlers import BaseSpanHandler
from workflows import Workflow

from rag_engine.observers import observers

_OBSERVED = "vouch.observed"


@contextmanager
def observed_steps() -> Iterator[None]:
    """Report each step of a workflow that starts in this block. A program that uses Vouch may run others."""
    with instrument_tags({**active_instrument_tags.get(), _OBSERVED: True}):
        yield


class _StepSpan(BaseSpan):
    blocks: ExitStack
    """Each observer's `step` block, open for as long as the step runs."""


class _StepHandler(BaseSpanHandler[_StepSpan]):
    def new_span(
        self,
        id_: str,
        bound_args: BoundArguments,
        instance: Any = None,
        parent_span_id: str | None = None,
        tags: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> _StepSpan | None:
        if not tags or _OBSERVED not in tags:  # The span of a whole run has no tags.
            return None
        name = id_.partition("-")[0].rpartition(".")[2]  # An id is "Class.step-UUID".
        blocks = ExitStack()
        for observer in tuple(observers):
            blocks.enter_context(observer.step(name))
        return _StepSpan(id_=id_, blocks=blocks)

    def prepare_to_exit_span(self, id_: str, *args: Any, **kwargs: Any) -> _StepSpan | None:
        if span := self.open_spans.get(id_):
            span.blocks.close()
        return span

    def prepare_to_drop_span(
        self, id_: str, bound_args: BoundArguments, instance: Any = None, err: BaseException | None = None, **_: Any
    ) -> _StepSpan | None:
        span = self.open_spans.get(id_)
        if span and err:
            span.blocks.__exit__(type(err), err, err.__traceback__)
        return span


get_dispatcher(Workflow.__module__).add_span_handler(_StepHandler())
