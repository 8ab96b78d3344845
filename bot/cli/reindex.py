"""`vouch reindex`."""

from typing import Annotated

import typer

from bot.cli.output import progress_bars, say
from bot.cli.runner import Json, print_json, run
from bot.services import Services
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
    as_json: Json = False,
) -> None:
    """Move the index to another embedder. Search keeps working meanwhile, and a new run resumes a stopped one."""

    async def move(services: Services) -> tuple[str, int]:
        name = services.settings.search.embedding_model or DEFAULT_EMBEDDER
        with progress_bars() as progress:
            bar = progress.add_task("Passages", total=None)

            def show(done: int, total: int) -> None:
                progress.update(bar, completed=done, total=total)

            embedded = await move_index(services.db, name, show)
            if services.settings.search.graph:
                await add_missing(services.db, show)
        return name, embedded

    overrides = {"embedding_model": model} if model else {}
    name, embedded = run(move, as_json, **overrides)
    if as_json:
        print_json({"model": name, "embedded": embedded})
    else:
        say(f"The index now uses {name}. Passages embedded: {embedded}.")
