"""Prometheus metrics. A label's value comes from the code or the settings, never from a person or a document."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import get_args

import prometheus_client as prometheus

from rag_engine.answer import Status
from rag_engine.observers import Outcome
from rag_engine.store import Backlog

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120)


class Metrics:
    """What this process has done since it started."""

    def __init__(self) -> None:
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self._answers = prometheus.Counter("vouch_answers", "Answers, by status.", ["status"], registry=registry)
        self._tokens = prometheus.Counter("vouch_tokens", "Tokens spent.", ["model", "kind"], registry=registry)
        self._answer_seconds = prometheus.Histogram(
            "vouch_answer_seconds", "Time to answer, without the wait in a queue.", buckets=_SECONDS, registry=registry
        )
        self._step_seconds = prometheus.Histogram(
            "vouch_step_seconds", "Time in each step of the workflow.", ["step"], buckets=_SECONDS, registry=registry
        )
        for status in get_args(Status):  # A series that is born at 1 shows no increase.
            self._answers.labels(status)

    @contextmanager
    def question(self, outcome: Outcome) -> Iterator[None]:
        try:
            with self._answer_seconds.time():
                yield
        finally:
            if outcome.status:
                self._answers.labels(outcome.status).inc()

    def step(self, name: str) -> AbstractContextManager[object]:
        return self._step_seconds.labels(name).time()

    def spent(self, model: str, tokens: dict[str, int]) -> None:
        for kind, count in tokens.items():
            self._tokens.labels(model, kind).inc(max(count, 0))

    def exposition(self, backlogs: Iterable[Backlog] | None) -> bytes:
        """The text that Prometheus scrapes. `backlogs` is None when the database did not answer."""
        now = prometheus.CollectorRegistry()
        up = prometheus.Gauge("vouch_database_up", "Whether the database answered this scrape.", registry=now)
        jobs = prometheus.Gauge("vouch_queue_jobs", "Jobs in each queue.", ["queue", "state"], registry=now)
        oldest = prometheus.Gauge(
            "vouch_queue_oldest_job_seconds", "Age of the oldest job that is waiting.", ["queue"], registry=now
        )
        up.set(backlogs is not None)
        for backlog in backlogs or ():
            for state in ("waiting", "running", "failed"):
                jobs.labels(backlog.queue, state).set(getattr(backlog, state))
            oldest.labels(backlog.queue).set(backlog.oldest_seconds)
        return prometheus.generate_latest(now) + prometheus.generate_latest(self._registry)
