"""`vouch eval`."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar
from uuid import uuid4

import typer
from psycopg import sql

from bot.app import open_services
from bot.cli.output import progress_bars, say, show_model_calls
from bot.cli.replay import run_replay
from bot.cli.runner import FAILED, WRONG_CALL, Json, configured, exits_with, print_json
from bot.services import Services
from bot.settings import Settings
from ingestion.content import Content, Section
from ingestion.index import Placement, store
from rag_engine.concurrency import for_each
from rag_engine.errors import VouchError
from rag_engine.evaluation import Dataset, Document, load_dataset, summarise_outcomes, try_question
from rag_engine.knowledge import serving_index
from rag_engine.language import clean

T = TypeVar("T")
U = TypeVar("U")
commands = typer.Typer()
_ANALYSE_EVERY = 500
_RATES = {
    "ndcg_at_10": "nDCG@10",
    "recall_at_10": "Recall@10",
    "all_in_top_5": "All evidence in the top 5",
    "answer_accuracy": "Answer accuracy",
    "citation_accuracy": "Citation accuracy",
    "answered_precision": "Precision of `answered`",
    "answered_coverage": "Coverage of `answered`",
    "calibration_error": "Calibration error",
}
_NO_ANSWER = {"unanswerable": "Unanswerable questions", "evidence_removed": "Questions whose documents were removed"}


@commands.command("eval")
def evaluate(
    folder: Annotated[
        Path | None, typer.Argument(help="Holds corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv.")
    ] = None,
    replay: Annotated[bool, typer.Option("--replay", help="Ask your own reviewed questions again instead.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Use a repeatable sample of this many questions.")] = None,
    history: Annotated[bool, typer.Option("--history", help="Give each question its earlier turns.")] = False,
    remove_half: Annotated[
        bool, typer.Option("--remove-half", help="Leave out half of the documents, to test confidence.")
    ] = False,
    search_only: Annotated[bool, typer.Option("--search-only", help="Score search alone, with no answers.")] = False,
    as_json: Json = False,
) -> None:
    """Score search, answers and confidence on a labelled set. Leaves your own documents alone."""
    with exits_with(WRONG_CALL, as_json):
        has_set_options = folder or history or remove_half or search_only
        if (replay and has_set_options) or not (replay or folder):
            raise VouchError("Give either a labelled set's FOLDER, or --replay with only --limit and --json.")
    if not folder:
        run_replay(limit, as_json)
        return
    # In the other review modes, a status says nothing about confidence.
    settings = configured(as_json, review_mode="auto", web_search=False)

    async def main(dataset: Dataset) -> dict[str, Any]:
        if sys.platform != "win32" and (task := asyncio.current_task()):  # So that the scratch schema is dropped.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        async with scratch_services(settings) as services:
            await load_corpus(services, dataset.documents)
            work = partial(try_question, services.engine, history=history, ask=not search_only)
            outcomes = await with_progress("Questions", dataset.questions, work)
        return {"documents": len(dataset.documents), **summarise_outcomes(outcomes)}

    with exits_with(FAILED, as_json):
        dataset = load_dataset(folder).sample(limit)
        if remove_half:
            dataset = dataset.without_half()
        try:
            figures = asyncio.run(main(dataset))
        except asyncio.CancelledError:
            raise typer.Exit(128 + signal.SIGTERM) from None
    if as_json:
        print_json(figures)
    else:
        _show(figures)


@asynccontextmanager
async def scratch_services(settings: Settings) -> AsyncIterator[Services]:
    """Vouch, in an empty schema that is dropped afterwards."""
    schema = f"vouch_eval_{uuid4().hex}"
    async with open_services(settings, schema) as services:
        try:
            yield services
        finally:
            await services.db.execute(sql.SQL("DROP SCHEMA {} CASCADE").format(sql.Identifier(schema)))


async def load_corpus(services: Services, documents: Sequence[Document]) -> None:
    index = await serving_index(services.db, services.settings.search.embedding_model)

    async def analyse() -> None:
        # New tables have no statistics, and autovacuum would come only after the run.
        await services.db.execute(
            "ANALYZE documents, versions, passages, passage_terms, sampled_terms, vectors, entities, mentions, aliases"
        )

    async def add(numbered: tuple[int, Document]) -> None:
        number, document = numbered
        title, text = clean(document.title or ""), clean(document.text)
        if not text.strip():
            text = title
        content = Content(title, (Section((), text),))
        await store(services.db, index, document.id, None, content, Placement(), graph=services.settings.search.graph)
        if number % _ANALYSE_EVERY == 0:
            await analyse()

    await with_progress("Documents", list(enumerate(documents, 1)), add)
    await analyse()


async def with_progress(label: str, items: Sequence[T], work: Callable[[T], Awaitable[U]]) -> list[U]:
    with progress_bars() as progress:
        return await for_each(items, work, partial(progress.advance, progress.add_task(label, total=len(items))))


def _show(figures: dict[str, Any]) -> None:
    say("Documents: {documents:,}. Questions: {questions:,}, of which answerable: {answerable:,}.\n".format(**figures))
    for key, label in _RATES.items():
        if key in figures:
            say(f"{label:<27}{_rate(figures[key])}")
    if rows := figures.get("error_by_coverage"):
        say("\nConfidence from   Coverage   Error", "bold")
        for row in rows:
            say(f"{row['confidence']:<18.1f}{_rate(row['coverage']):<11}{_rate(row['error'])}")
    for key, label in _NO_ANSWER.items():
        if statuses := figures.get(key):
            say(f"\n{label}: {', '.join(f'{count} {status}' for status, count in statuses.most_common())}")
    show_model_calls(figures)


def _rate(value: float | None) -> str:
    if value is None:
        return "n/a"
    return f"{value:.3f}"
