"""From a question to an answer. The steps' signatures are the graph."""

import logging
import time
from collections.abc import Sequence

from workflows import Workflow, step
from workflows.events import Event, StartEvent, StopEvent

from rag_engine.answer import Answer, Draft, Status, Step, Turn, Usage
from rag_engine.confidence import DOUBTFUL, USABLE, evidence_confidence, status_of
from rag_engine.llm.claude import Claude, ModelError
from rag_engine.llm.writer import write
from rag_engine.quoting import quote
from rag_engine.retrieval.candidates import Scope
from rag_engine.retrieval.excerpts import Excerpt, find_excerpts
from rag_engine.retrieval.query import in_context
from rag_engine.retrieval.search import Results, Searcher
from rag_engine.settings import EngineSettings

log = logging.getLogger(__name__)


class Write(Event):
    results: Results
    excerpts: list[Excerpt]


class Quote(Event):
    excerpts: list[Excerpt]
    lead: str


class Written(Event):
    draft: Draft


class GiveUp(Event):
    pass


class AnswerWorkflow(Workflow):
    def __init__(
        self,
        settings: EngineSettings,
        searcher: Searcher,
        claude: Claude | None,
        question: str,
        scope: Scope,
        history: Sequence[Turn],
    ) -> None:
        super().__init__(timeout=settings.model_timeout + 120)
        self.settings, self.searcher, self.claude = settings, searcher, claude
        self.question, self.scope, self.history = question, scope, history
        self.query = in_context(question, history[-1].standalone if history else None)
        self.confidence = 0.0
        self.trace: list[Step] = []
        self.usage = Usage()
        self.started = time.monotonic()

    @step
    async def retrieve(self, _: StartEvent) -> Write | Quote | GiveUp:
        results = await self.searcher.search(self.query, self.scope, self.settings.top_k)
        excerpts = await find_excerpts(self.searcher.reranker, results)
        self.confidence = evidence_confidence(results, excerpts)
        self.note("search", f"{len(results.hits)} passages")
        if self.confidence < USABLE:
            return GiveUp()
        if self.claude:
            return Write(results=results, excerpts=excerpts)
        return Quote(excerpts=excerpts, lead="Quoting from the documents:")

    @step
    async def write(self, found: Write) -> Written | Quote | GiveUp:
        assert self.claude
        passages = [hit.passage for hit in found.results.hits[: self.settings.top_k]]
        try:
            draft = await write(self.claude, self.usage, self.question, self.history, passages)
        except ModelError as error:
            log.warning("Claude could not write an answer: %s", error)
            self.note("write", f"failed: {error}")
            return Quote(excerpts=found.excerpts, lead="Claude is unavailable, so I am quoting from the documents:")
        self.note("write", self.settings.writer_model)
        return Written(draft=draft) if draft else GiveUp()

    @step
    async def quote(self, found: Quote) -> Written:
        return Written(draft=quote(found.excerpts, found.lead))

    @step
    async def assess(self, written: Written) -> StopEvent:
        if not written.draft.citations:
            self.confidence = min(self.confidence, DOUBTFUL)
        return self.finish(written.draft, status_of(self.confidence, self.settings.review_mode))

    @step
    async def give_up(self, _: GiveUp) -> StopEvent:
        self.confidence = 0
        return self.finish(Draft(text="I could not find an answer to that in the documents."), "not_found")

    def note(self, name: str, detail: str) -> None:
        elapsed = round(time.monotonic() - self.started, 3)
        self.trace.append(Step(step=name, detail=detail, seconds=round(elapsed - self.usage.seconds, 3)))
        self.usage.seconds = elapsed

    def finish(self, draft: Draft, status: Status) -> StopEvent:
        self.note("decide", status)
        answer = Answer(
            question=self.question,
            standalone=self.query.text,
            as_of=self.scope.as_of,
            status=status,
            confidence=round(self.confidence, 3),
            trace=self.trace,
            usage=self.usage,
            **dict(draft),
        )
        return StopEvent(answer)
