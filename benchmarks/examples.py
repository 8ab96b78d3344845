"""The labelled searches that confidence is fitted on."""

import csv
import random
from dataclasses import dataclass
from pathlib import Path

from bot.cli.evaluation import with_progress
from bot.services import Services
from ingestion.index import Placement
from rag_engine.audience import Viewer
from rag_engine.evaluation.dataset import Dataset, Question
from rag_engine.knowledge.scope import Scope
from rag_engine.language.text import normalise
from rag_engine.retrieval.excerpts import Excerpt
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.results import Results
from rag_engine.retrieval.search import excerpts_of, search

_HANDBOOK_QUESTIONS = Path(__file__).with_name("handbook_questions.tsv")
_OWN_PAGE = 0.8


@dataclass(frozen=True)
class Example:
    results: Results
    excerpts: list[Excerpt]
    right: bool


async def _search(services: Services, question: str, viewer: Viewer) -> tuple[Results, list[Excerpt]]:
    context = await services.engine.search_context()
    results = await search(context, Query(question), Scope(viewer), services.settings.search.top_k)
    return results, await excerpts_of(context, results)


async def from_set(services: Services, dataset: Dataset) -> list[Example]:
    async def example(question: Question) -> Example:
        results, excerpts = await _search(services, question.text, Viewer.everything())
        return Example(results, excerpts, results.hits[0].passage.source in question.relevant)

    return await with_progress("Examples", dataset.questions, example)


async def from_handbook(services: Services, pages: Path) -> list[Example]:
    """Each question twice: over the whole handbook, and over a library of a page or two, as a new user has."""
    inputs = services.ingester.from_terminal([str(pages)])
    # Each page is its own audience, so a viewer makes a tiny library.
    receipts = await with_progress(
        "Handbook", inputs, lambda one: services.ingester._store(one, Placement(audience=one.source))
    )
    await services.db.execute("ANALYZE")
    sources = sorted(receipt.source for receipt in receipts if receipt.status != "failed")
    with _HANDBOOK_QUESTIONS.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    chance, examples = random.Random(1), []
    for number, row in enumerate(rows):
        page = next(source for source in sources if source.endswith(f"/{row['page']}")) if row["page"] else None
        expected = normalise(row["expected"] or "")
        results, excerpts = await _search(services, row["question"], Viewer.everything())
        best = results.hits[0].passage
        right = bool(page) and (best.source == page or expected in normalise(best.labelled_text))
        examples.append(Example(results, excerpts, right))

        library = [page] if page and chance.random() < _OWN_PAGE else chance.sample(sources, 2)
        if not page and number % 2:  # The hard case: a page on the subject that lacks the answer.
            library = [best.source]
        results, excerpts = await _search(services, row["question"], Viewer(frozenset(library)))
        # With one page the document is always right, so the passages that get quoted must have the fact.
        right = bool(page) and any(expected in normalise(hit.passage.labelled_text) for hit in results.hits[:2])
        examples.append(Example(results, excerpts, right))
    return examples
