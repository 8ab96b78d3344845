"""The labelled searches that the ranking of sentences and confidence are fitted on."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks.typed_sets import Typed
from bot.cli.evaluation import with_progress
from bot.services import Services
from rag_engine.answering.excerpts import Excerpt
from rag_engine.answering.quotation import quotation
from rag_engine.audience import Viewer
from rag_engine.evaluation.dataset import Dataset, Question
from rag_engine.knowledge.scope import Scope
from rag_engine.retrieval.query import Query, in_context
from rag_engine.retrieval.results import Results
from rag_engine.retrieval.search import search, sentences_in
from rag_engine.retrieval.sentences import Sentence

_OWN_PAGE = 0.8
_TINY_LIBRARIES = 0.5


@dataclass(frozen=True)
class Example:
    results: Results
    sentences: list[Sentence]
    is_right: Callable[[list[Excerpt]], bool]
    typed: Typed | None = None
    """Only these say which sentence answers."""


async def _search(services: Services, query: Query, viewer: Viewer) -> tuple[Results, list[Sentence]]:
    context = await services.engine.search_context()
    results = await search(context, query, Scope(viewer), services.settings.search.top_k)
    return results, await sentences_in(context, results, read=True)


def _cites_a_relevant_document(question: Question, excerpts: list[Excerpt]) -> bool:
    return excerpts[0].passage.source in question.relevant


def _shows_the_fact(typed: Typed, excerpts: list[Excerpt]) -> bool:
    return any(typed.is_in(quotation(excerpt)) for excerpt in excerpts)


async def from_set(services: Services, dataset: Dataset) -> list[Example]:
    async def example(question: Question) -> Example:
        results, sentences = await _search(services, Query(question.text), Viewer.everything())
        return Example(results, sentences, partial(_cites_a_relevant_document, question))

    return await with_progress("Examples", dataset.questions, example)


async def from_typed(services: Services, sources: list[str], questions: list[Typed]) -> list[Example]:
    """Each question over the whole library, and some again over a library of a page or two, as a new user has."""

    async def examples(typed: Typed) -> list[Example]:
        query = Query(typed.question)
        if typed.follows:
            query = in_context(typed.question, " ".join(typed.follows))
        found = [await _search(services, query, Viewer.everything())]
        chance = random.Random(typed.question)
        if chance.random() < _TINY_LIBRARIES:
            library = chance.sample(sources, 2)
            if chance.random() < _OWN_PAGE:
                # For a question with no answer, this is the hard case: a page on the subject.
                own = [source for source in sources if typed.page and source.endswith(f"/{typed.page}")]
                library = own or [found[0][0].hits[0].passage.source]
            found.append(await _search(services, query, Viewer(frozenset(library))))
        return [Example(results, sentences, partial(_shows_the_fact, typed), typed) for results, sentences in found]

    return [example for group in await with_progress("Examples", questions, examples) for example in group]
