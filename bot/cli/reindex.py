"""`vouch reindex`."""

from typing import Annotated

import typer

from bot.cli.ingest import LEFT_TO_WORKERS, resumable
from bot.cli.output import late_bar, progress_bars, say
from bot.cli.runner import Json, print_json, run
from bot.services import Services
from ingestion.reindex import leave_reindex_to_workers
from ingestion.reindex import reindex as move_index
from rag_engine.knowledge.graph import add_missing
from rag_engine.settings import DEFAULT_EMBEDDER

commands = typer.Typer()


@commands.command()
def reindex(
    model: Annotated[
        str | None,
        typer.Argument(help="A model's name or folder. Defaults to VOUCH_EMBEDDING_MODEL, then Vouch's own."),
    ] = None,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Leave the embedding and the switch to workers.")] = False,
    as_json: Json = False,
) -> None:
    """Move the index to another embedder. Search keeps working meanwhile, and a new run resumes a stopped one."""

    async def move(services: Services) -> tuple[str, int | None]:
        name = services.settings.search.embedding_model or DEFAULT_EMBEDDER
        db, embedded = services.db, None
        with progress_bars() as progress:
            if no_wait:
                await leave_reindex_to_workers(db, services.backlog, services.jobs, name)
            else:
                embedded = await move_index(db, services.backlog, name, late_bar(progress, "Embedding"))
            if services.settings.search.graph:
                await add_missing(db, late_bar(progress, "Graph"))
        return name, embedded

    overrides = {"embedding_model": model} if model else {}
    with resumable():
        name, embedded = run(move, as_json, **overrides)
    if as_json:
        print_json({"model": name, "embedded": embedded})
    elif no_wait:
        say(f"The index is to move to {name}. {LEFT_TO_WORKERS}")
    else:
        say(f"The index now uses {name}. Passages embedded: {embedded}.")
