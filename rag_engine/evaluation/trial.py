"""Puts a set's questions to the engine that serves users."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from rag_engine.answer import Answer
from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from rag_engine.evaluation.dataset import Question
from rag_engine.retrieval.candidates import Scope
from rag_engine.retrieval.query import Query, in_context

T = TypeVar("T")
U = TypeVar("U")
_WORKERS = 3  # Enough for the models and the database to work at the same time.


@dataclass(frozen=True)
class Outcome:
    question: Question
    ranking: list[str]
    """The document of each passage found, best first."""
    answer: Answer | None = None


async def try_question(engine: Engine, question: Question, *, history: bool = False, ask: bool = True) -> Outcome:
    turns, viewer = question.history if history else (), Viewer.everything()
    query = in_context(question.text, turns[-1].standalone if turns else None)
    answer = await engine.ask(question.text, viewer, history=turns) if ask else None
    if answer and answer.standalone != query.text:  # Claude has resolved the follow-up in its own words.
        query = Query(answer.standalone)
    # The same arguments as the answer's search, so this comes from the cache. It holds every candidate.
    results = await (await engine.searcher()).search(query, Scope(viewer), engine.settings.top_k)
    return Outcome(question, [hit.passage.source for hit in results.hits], answer)


async def for_each(items: Sequence[T], work: Callable[[T], Awaitable[U]], on_done: Callable[[], None]) -> list[U]:
    """The results in order. After a failure nothing is still running, so the scratch schema can be dropped."""
    waiting, results = enumerate(items), dict[int, U]()

    async def worker() -> None:
        for position, item in waiting:
            results[position] = await work(item)
            on_done()

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(_WORKERS):
                group.create_task(worker())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[position] for position in range(len(items))]
