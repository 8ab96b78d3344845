"""The engine's front door: search and ask."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from rag_engine.answer import Answer, Turn
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.graph.communities import Communities
from rag_engine.graph.subjects import layer_for
from rag_engine.llm.claude import Claude
from rag_engine.masking import mask
from rag_engine.models.encoders import load_reranker
from rag_engine.observing import observed, with_observed_steps
from rag_engine.retrieval.cache import CachedSearcher, SearchCache
from rag_engine.retrieval.index import serving_index
from rag_engine.retrieval.layers import Layers
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.scope import Scope
from rag_engine.retrieval.search import Hit, Searcher
from rag_engine.settings import EngineSettings, Layer, ReviewMode
from rag_engine.store.database import Database
from rag_engine.text import clean, shorten
from rag_engine.timeline.versions import begin_due_versions

MAX_QUESTION_CHARACTERS = 12_000
MAX_TOP_K = 1000


class Engine:
    """Loads the models when they are first needed, so that commands which need none start fast."""

    def __init__(self, settings: EngineSettings, db: Database) -> None:
        self.settings, self.db = settings, db
        self._claude: Claude | None = None
        self._cache = SearchCache()
        self._connecting = asyncio.Lock()

    async def aclose(self) -> None:
        if self._claude:
            await self._claude.close()

    async def warm_up(self) -> None:
        await self.search("ready", Viewer())
        await self.claude()

    async def searcher(self) -> CachedSearcher:
        await begin_due_versions(self.db)  # No worker may be running to do it.
        index = await serving_index(self.db, self.settings.embedding_model)
        reranker = await asyncio.to_thread(load_reranker, self.settings.rerank_model)
        passages = Searcher(self.db, index, reranker, self.settings.rerank_candidates)
        communities = Communities(self.db, index, self._cache.clusters)
        return CachedSearcher(Layers(passages, communities, self.settings.graph), self._cache)

    async def claude(self) -> Claude | None:
        async with self._connecting:
            if (key := self.settings.anthropic_api_key) and not self._claude:
                self._claude = await asyncio.to_thread(Claude, self.settings, key.get_secret_value())
        return self._claude

    async def search(
        self,
        query: str,
        viewer: Viewer,
        top_k: int | None = None,
        *,
        as_of: datetime | None = None,
        layer: Layer | None = None,
    ) -> list[Hit]:
        top_k = top_k or self.settings.top_k
        query = checked_question(query)
        layer = layer or layer_for(query, self.settings.layer)
        results = await (await self.searcher()).search(Query(query), Scope(viewer, as_of), top_k, layer)
        return results.hits[:top_k]

    @observed
    async def ask(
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
    ) -> Answer:
        """Answer the question. The caller stores the answer, as it may have more for the same transaction.

        `on_text` is shown the text so far, if the answer is likely to be delivered. The returned text replaces it.
        `quote` answers as if there were no key. Without `reuse`, what reviewers have verified or rejected is ignored.
        """
        from rag_engine.inquiry import Inquiry
        from rag_engine.recall import unless_rejected
        from rag_engine.workflow import AnswerWorkflow

        question, scope = mask(checked_question(question), self.settings.mask), Scope(viewer, as_of, tags or {})
        asked, question = question, shorten(f"{question} {clean(hint)}".strip(), MAX_QUESTION_CHARACTERS)
        chosen = {"review_mode": review_mode, "layer": layer}
        settings = self.settings.model_copy(update={name: value for name, value in chosen.items() if value})
        inquiry = Inquiry(settings, self.db, await self.searcher(), question, scope, history, on_text, reuse)
        run = with_observed_steps(AnswerWorkflow(inquiry, None if quote else await self.claude())).run()
        try:
            answer: Answer = await run
        except asyncio.CancelledError:
            await run.cancel_run()  # Its steps would otherwise keep running.
            raise
        if hint:  # It helped the search, but is no part of what was asked.
            answer = answer.model_copy(update={"question": asked, "standalone": asked})
        return await unless_rejected(inquiry, answer)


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
