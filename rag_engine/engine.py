"""The engine's front door: search and ask."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar, cast

from async_lru import alru_cache

from rag_engine.answer import Answer, Turn, Usage
from rag_engine.answering.intents import Intent, Intents, has_only_words_of_pleas
from rag_engine.answering.turns import as_turns
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts.claude_judge import ClaudeJudge
from rag_engine.knowledge.conflicts.judge import Judge
from rag_engine.knowledge.conflicts.local_judge import LocalJudge
from rag_engine.knowledge.scope import Scope
from rag_engine.knowledge.vector_index import serving_index
from rag_engine.knowledge.versions import begin_due_versions
from rag_engine.language.masking import mask
from rag_engine.language.text import clean, shorten
from rag_engine.models.claude import Claude
from rag_engine.models.encoders import load_reader, load_reranker
from rag_engine.models.fallback import NoReranker, OptionalModel
from rag_engine.models.runtime import RunFailed
from rag_engine.observers import observed
from rag_engine.retrieval.results import Hit
from rag_engine.retrieval.search import SearchCache, SearchContext
from rag_engine.retrieval.subjects import layer_for
from rag_engine.settings import EngineSettings, Layer, ReviewMode
from rag_engine.store.database import Database

if TYPE_CHECKING:
    from rag_engine.retrieval.retriever import HitNode

T = TypeVar("T")
MAX_QUESTION_CHARACTERS = 12_000
MAX_TOP_K = 1000
_INTENTS_KEPT = 200


class Engine:
    """Loads the models when they are first needed, so that commands which need none start fast."""

    def __init__(self, settings: EngineSettings, db: Database) -> None:
        self.settings = settings
        self.db = db
        self._claude: Claude | None = None
        self._reranker = OptionalModel("reranker", lambda: load_reranker(settings.search.rerank_model))
        self._reader = OptionalModel("reader", lambda: load_reader(settings.search.reader_model))
        self._cache = SearchCache()
        self._intents = alru_cache(1)(Intents.fit)
        self.intent_of = alru_cache(_INTENTS_KEPT, ttl=60)(self._intent_of)
        """Several features ask about each message."""
        self._connecting = asyncio.Lock()

    async def aclose(self) -> None:
        if self._claude:
            await self._claude.close()

    async def warm_up(self) -> None:
        await self.search("ready", Viewer())
        await self._reader.get()
        await self.intent_of("ready")
        await self.claude()

    async def search_context(self) -> SearchContext:
        await begin_due_versions(self.db)  # No worker may be running to do it.
        index = await serving_index(self.db, self.settings.search.embedding_model)
        reranker = await self._reranker.get() or NoReranker()
        return SearchContext(self.db, index, reranker, self._reader, self.settings.search, self._cache)

    async def is_bare_plea(self, message: str) -> bool:
        """Whether it asks for help or for a person, and names no subject."""
        return has_only_words_of_pleas(message) and await self.intent_of(message) in ("help", "human", "pointer")

    async def _intent_of(self, message: str) -> Intent:
        index = await serving_index(self.db, self.settings.search.embedding_model)
        return await (await self._intents(index.embedder)).of(message)

    async def _with_search_context(self, work: Callable[[SearchContext], Awaitable[T]]) -> T:
        """If the reranker fails on the way, the work starts again without it."""
        try:
            return await work(await self.search_context())
        except RunFailed as error:
            if error.kind != "reranker":
                raise
            self._reranker.pause(error)
        return await work(await self.search_context())

    async def claude(self) -> Claude | None:
        async with self._connecting:
            if self.settings.claude.is_configured and not self._claude:
                self._claude = await asyncio.to_thread(Claude, self.settings.claude)
        return self._claude

    async def judge(self, usage: Usage | None = None, *, local: bool = False) -> Judge:
        """Claude if it is configured, which adds its tokens to `usage`. The local model loads when a pair needs it."""
        judge = LocalJudge(self._reranker, self.settings.search.judge_model)
        if not local and (claude := await self.claude()):
            return ClaudeJudge(claude, usage or Usage(), judge)
        return judge

    async def search(
        self,
        query: str,
        viewer: Viewer,
        top_k: int | None = None,
        *,
        as_of: datetime | None = None,
        layer: Layer | None = None,
    ) -> list[Hit]:
        return [node.hit for node in await self.retrieve(query, viewer, top_k, as_of=as_of, layer=layer)]

    async def retrieve(
        self,
        query: str,
        viewer: Viewer,
        top_k: int | None = None,
        *,
        as_of: datetime | None = None,
        layer: Layer | None = None,
    ) -> list["HitNode"]:
        """What `search` finds, as LlamaIndex nodes."""
        from rag_engine.retrieval.retriever import PassageRetriever  # LlamaIndex takes a second to import.

        top_k = top_k or self.settings.search.top_k
        query = checked_question(query)
        layer = layer or layer_for(query, self.settings.search.layer)
        scope = Scope(viewer, as_of)
        nodes = await self._with_search_context(
            lambda context: PassageRetriever(context, scope, top_k, layer).aretrieve(query)
        )
        return cast(list["HitNode"], nodes)

    async def given_turns(self, exchanges: Sequence[tuple[str, str]]) -> tuple[Turn, ...]:
        """The `history` for questions and answers that a caller supplies. They are masked, as a question is."""

        def masked(text: str) -> str:
            return mask(clean(text).strip(), self.settings.privacy.mask)

        if not exchanges:
            return ()
        return await asyncio.to_thread(as_turns, ((masked(asked), masked(answer)) for asked, answer in exchanges))

    async def rehearse(
        self,
        question: str,
        viewer: Viewer,
        *,
        history: Sequence[Turn] = (),
        as_of: datetime | None = None,
        on_text: Callable[[str], None] | None = None,
        hint: str = "",
        quote: bool = False,
        reuse: bool = True,
        review_mode: ReviewMode | None = None,
        tags: Mapping[str, str] | None = None,
        layer: Layer | None = None,
        passed_over: int | None = None,
    ) -> Answer:
        """Answer the question. The caller stores the answer, as it may have more for the same transaction.

        `on_text` is shown the text so far, if the answer is likely to be delivered. The returned text replaces it.
        `quote` answers without Claude. Without `reuse`, what reviewers have verified or rejected is ignored.
        `passed_over` is how many passages to list that were found and not cited.
        """
        # The Workflow library is slow to import, which only questions need to pay.
        from rag_engine.answering.events import Understand
        from rag_engine.answering.inquiry import Inquiry
        from rag_engine.answering.instrumentation import observed_steps
        from rag_engine.answering.trace import Trace
        from rag_engine.workflow import AnswerWorkflow

        settings = _overridden(self.settings, review_mode, layer)
        question = mask(checked_question(question), settings.privacy.mask)
        with_hint = shorten(f"{question} {clean(hint)}".strip(), MAX_QUESTION_CHARACTERS)
        without_hint = question if hint else None
        scope = Scope(viewer, as_of, tags or {})

        async def run_workflow(context: SearchContext) -> Answer:
            trace = Trace(passed_over)
            inquiry = Inquiry(settings, self.db, context, with_hint, without_hint, history, on_text, reuse, trace)
            claude = None if quote else await self.claude()
            with observed_steps():
                run = AnswerWorkflow(inquiry, claude).run(start_event=Understand(scope=scope))
            try:
                answer: Answer = await run
            except asyncio.CancelledError:
                await run.cancel_run()  # Its steps would otherwise keep running.
                raise
            return answer

        return await self._with_search_context(run_workflow)

    ask = observed(rehearse)
    """The same, counted and logged as a question. Only someone who is trying Vouch out calls `rehearse`."""


def _overridden(settings: EngineSettings, review_mode: ReviewMode | None, layer: Layer | None) -> EngineSettings:
    if review_mode:
        settings = replace(settings, answers=settings.answers.model_copy(update={"review_mode": review_mode}))
    if layer:
        settings = replace(settings, search=settings.search.model_copy(update={"layer": layer}))
    return settings


def checked_question(question: str) -> str:
    question = clean(question).strip()
    if not question:
        raise VouchError("The question is empty. Write what you want to know.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise VouchError(
            f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION_CHARACTERS:,}. "
            "Shorten it, or add the text as a document and ask about that."
        )
    return question
