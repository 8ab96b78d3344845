"""OpenTelemetry spans for each question and each of its steps."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import metadata

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from rag_engine.observers import Outcome, observers
from rag_engine.request_id import request_id

_EXPORT_SECONDS = 2  # A process sends its last spans as it exits, and by default would wait 10 for a dead collector.
_TIMEOUTS = ("OTEL_EXPORTER_OTLP_TIMEOUT", "OTEL_EXPORTER_OTLP_TRACES_TIMEOUT")


@cache
def trace_to(url: str) -> None:
    """Send spans there for the rest of the process's life."""
    service = Resource.create({"service.name": "vouch", "service.version": metadata.version("vouchbot")})
    # Not the global provider, through which libraries would add spans of their own that can quote a prompt.
    provider = TracerProvider(resource=service.merge(OTELResourceDetector().detect()))
    timeout = None if any(map(os.environ.get, _TIMEOUTS)) else _EXPORT_SECONDS
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=timeout)))
    observers.add(_Spans(provider.get_tracer("vouch")))


class _Spans:
    def __init__(self, tracer: trace.Tracer) -> None:
        self._tracer = tracer

    @contextmanager
    def question(self, outcome: Outcome) -> Iterator[None]:
        with self._span("vouch.ask") as span:
            try:
                yield
            finally:
                span.set_attribute("vouch.status", outcome.status or "cancelled")
                for name in ("model_calls", "input_tokens", "output_tokens"):
                    span.set_attribute(f"vouch.{name}", getattr(outcome.usage, name))

    def step(self, name: str) -> AbstractContextManager[object]:
        return self._span(f"vouch.step.{name}")

    def spent(self, model: str, tokens: dict[str, int]) -> None:
        trace.get_current_span().add_event("vouch.tokens", {"model": model, **tokens})

    @contextmanager
    def _span(self, name: str) -> Iterator[trace.Span]:
        # An exception's message often quotes the value at fault, so only its type is kept.
        with self._tracer.start_as_current_span(name, record_exception=False, set_status_on_exception=False) as span:
            span.set_attribute("vouch.request_id", request_id.get() or "")
            try:
                yield span
            except Exception as error:
                span.set_attribute("error.type", type(error).__name__)
                span.set_status(trace.StatusCode.ERROR)
                raise
