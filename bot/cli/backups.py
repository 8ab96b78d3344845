"""`vouch backup` and `vouch restore`."""

import asyncio
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any

import typer

from bot.cli.output import progress_bars, say
from bot.cli.runner import FAILED, Json, configured, exits_with, print_json, warn_of_misspelt_settings
from rag_engine.settings import DatabaseSettings
from rag_engine.store.backup import Manifest, back_up, restore_backup

commands = typer.Typer()
Transfer = Callable[[DatabaseSettings, Path], Coroutine[Any, Any, tuple[Manifest, dict[str, int]]]]


@commands.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to write.")], as_json: Json = False) -> None:
    """Write everything in the database to one file. Vouch can keep running."""
    _transfer(back_up, file, "Backed up to", as_json)


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `vouch backup`.", readable=False)], as_json: Json = False
) -> None:
    """Fill an empty database from a backup."""
    _transfer(restore_backup, file, "Restored from", as_json)


def _transfer(transfer: Transfer, file: Path, done: str, as_json: bool) -> None:
    database = configured(as_json).database
    warn_of_misspelt_settings()
    with exits_with(FAILED, as_json, database), progress_bars() as progress:
        progress.add_task("Copying", total=None)
        manifest, rows = asyncio.run(transfer(database, file))
    if others := sorted(manifest.tables.keys() - rows.keys()):
        typer.echo(f"These tables are not Vouch's, and were not restored: {', '.join(others)}.", err=True)
    documents, total = rows["documents"], sum(rows.values())
    if as_json:
        taken_at = manifest.taken_at.isoformat()
        print_json({"path": str(file.resolve()), "taken_at": taken_at, "documents": documents, "rows": total})
    else:
        say(f"{done} {file}, as of {manifest.taken_at:%Y-%m-%d %H:%M} UTC. Documents: {documents:,}. Rows: {total:,}.")
