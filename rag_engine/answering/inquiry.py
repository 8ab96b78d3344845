"""One question on its way through the workflow: what was asked, by whom, and what has been done so far."""

import logging
import time
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar
from uuid import UUID

from rag_engine.answer import Answer, Draft, Status, Step, Turn, Usage
from rag_engine.answering.confidence import UNCHECKED, USABLE, evidence_confidence
from rag_engine.answering.write import OnText
from rag_engine.knowledge.scope import Scope
from rag_engine.language.dates import day_of
from rag_engine.language.phrases import phrase
from rag_engine.language.text import shorten
from rag_engine.models.claude_failures import Declined, ModelError
from rag_engine.passage import Passage
from rag_engine.retrieval.excerpts import Excerpt
from rag_engine.retrieval.query import Query, in_context
from rag_engine.retrieval.results import Community
from rag_engine.retrieval.search import SearchContext, excerpts_of, search
from rag_engine.retrieval.subjects import layer_for
from rag_engine.settings import EngineSettings, Layer
from rag_engine.store.database import Database

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Evidence:
    """What one search found."""

    query: Query
    tags: Mapping[str, str]
    passages: list[Passage]
    excerpts: list[Excerpt]
    confidence: float
    communities: Sequence[Community] = ()
    """If the question is to be answered from the library as a whole."""


@dataclass
class Inquiry:
    settings: EngineSettings
    db: Database
    search_context: SearchContext
    question: str
    scope: Scope
    history: Sequence[Turn] = ()
    on_text: OnText | None = None
    reuse: bool = True

    usage: Usage = field(default_factory=Usage)
    trace: list[Step] = field(default_factory=list)
    shown: set[UUID] = field(default_factory=set)
    """The documents that a model has seen, and that its words may therefore draw on."""

    def __post_init__(self) -> None:
        self.query = in_context(self.question, self.history[-1].standalone if self.history else None)
        self.standalone = ""
        """The question with its date, once the date has left the query."""
        self.lead = phrase("as_of", self.question).format(day=day_of(self.scope.as_of)) if self.scope.as_of else ""
        """Tells the reader which day's documents the answer is from."""
        self.layer = layer_for(self.question, self.settings.search.layer)
        self.declined = False
        """Whether Claude has declined any call about this question."""
        self._started = self._noted = time.monotonic()

    async def gather(self, query: Query, tags: Mapping[str, str] | None = None, layer: Layer | None = None) -> Evidence:
        """Search as this inquiry's viewer. Nothing that a model says can widen that."""
        scope = replace(self.scope, tags={**(tags or {}), **self.scope.tags})
        guessed, layer = not layer and self.settings.search.layer == "auto", layer or self.layer
        results = await search(self.search_context, query, scope, self.settings.search.top_k, layer)
        excerpts = await excerpts_of(self.search_context, results)
        for failed in results.failed:
            self.note("search", f"without the {failed} layer, which failed")
        # One passage has no themes, and is better read than listed.
        alone = guessed and layer == "global" and results.communities and len(results.hits) == 1
        if alone and (read := await self.gather(query, tags, "local")).confidence >= USABLE:
            return read
        passages = self.dated([hit.passage for hit in results.hits[: self.settings.search.top_k]])
        evidence = Evidence(query, tags or {}, passages, excerpts, evidence_confidence(results, excerpts))
        if layer == "global" and results.communities:  # It rests on a sample, so it is never clear-cut.
            evidence = replace(evidence, confidence=UNCHECKED, communities=results.communities)
        where = "" if layer == "local" else f" ({layer})"
        self.note("search", f"“{shorten(query.text, 100)}”{where}, evidence {evidence.confidence:.2f}")
        return evidence

    def dated(self, passages: list[Passage]) -> list[Passage]:
        """A model that is asked about last June must see that the passages are from then."""
        if not (moment := self.scope.as_of):
            return passages
        return [p.model_copy(update={"title": f"{p.title} (as of {day_of(moment)})"}) for p in passages]

    def showing(self, passages: Sequence[Passage]) -> Sequence[Passage]:
        self.shown.update(passage.document_id for passage in passages)
        return passages

    async def attempt(self, name: str, call: Awaitable[T]) -> T | None:
        """The call's result, or None if Claude failed."""
        try:
            return await call
        except ModelError as error:
            self.failed(name, error)
            return None

    def failed(self, name: str, error: ModelError) -> None:
        log.warning("Claude failed at the %s step: %s", name, error)
        self.note(name, f"failed: {error.cause}")
        self.declined |= isinstance(error, Declined)

    def note(self, name: str, detail: str) -> None:
        now = time.monotonic()
        self.trace.append(Step(step=name, detail=detail, seconds=round(now - self._noted, 3)))
        self._noted = now

    def conclude(self, draft: Draft, status: Status, confidence: float) -> Answer:
        self.note("decide", status)
        self.usage.seconds = round(time.monotonic() - self._started, 3)
        if self.lead and (draft.citations or (self.scope.as_of and status == "not_found")):
            draft = draft.model_copy(update={"text": self.lead + ("\n\n" if draft.markdown else " ") + draft.text})
        return Answer(
            **dict(draft) | {"evidence": draft.evidence | self.shown},
            question=self.question,
            standalone=self.standalone or self.query.text,
            as_of=self.scope.as_of,
            status=status,
            confidence=min(round(confidence, 3), 0.99),
            trace=self.trace,
            usage=self.usage,
        )
