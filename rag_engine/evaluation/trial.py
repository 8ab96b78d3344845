"""Puts a set's questions to the engine that serves users."""

from dataclasses import dataclass

from rag_engine.answer import Answer
from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from rag_engine.evaluation.dataset import Question
from rag_engine.knowledge.scope import Scope
from rag_engine.retrieval.query import Query, in_context
from rag_engine.retrieval.search import search
from rag_engine.retrieval.subjects import layer_for


@dataclass(frozen=True)
class Outcome:
    question: Question
    ranking: list[str]
    """The document of each passage found, best first."""
    answer: Answer | None = None


async def try_question(engine: Engine, question: Question, *, history: bool = False, ask: bool = True) -> Outcome:
    viewer = Viewer.everything()
    turns = question.history if history else ()
    previous = turns[-1].standalone if turns else None
    query = in_context(question.text, previous)
    answer = None
    if ask:
        answer = await engine.ask(question.text, viewer, history=turns)
    if answer and answer.standalone != query.text:  # Claude has resolved the follow-up in its own words.
        query = Query(answer.standalone)
    # The same arguments as the answer's search, so this comes from the cache. It holds every candidate.
    layer = layer_for(query.text, engine.settings.search.layer)
    results = await search(await engine.search_context(), query, Scope(viewer), engine.settings.search.top_k, layer)
    return Outcome(question, [hit.passage.source for hit in results.hits], answer)
