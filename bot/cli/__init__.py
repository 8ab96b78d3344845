"""The `vouch` command."""

import gc
import os
import sys
from importlib import metadata
from typing import Annotated

import typer

from bot.cli import (
    ask,
    backups,
    conflicts,
    console,
    database,
    demo,
    doctor,
    documents,
    evaluation,
    forget,
    glossary,
    graph,
    ingest,
    mcp,
    reindex,
    report,
    reviews,
    serve,
    sources,
    teams,
    verified,
)
from bot.cli.feature_commands import WithFeatureCommands
from bot.cli.runner import WRONG_CALL, print_json

app = typer.Typer(
    cls=WithFeatureCommands,
    help="Answers questions from your company's documents, with citations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (
    demo,
    ask,
    ingest,
    reindex,
    documents,
    conflicts,
    sources,
    reviews,
    verified,
    glossary,
    evaluation,
    report,
    forget,
    graph,
    serve,
    mcp,
    console,
    doctor,
    backups,
    database,
):
    app.add_typer(group.commands)
app.add_typer(teams.commands, name="teams")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(metadata.version("vouchbot"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_show_version)] = False,
) -> None:
    pass


def main() -> None:
    gc.freeze()  # What the imports made lives until the end, and collecting it then only delays the exit.
    # libpq would apply these to the local cluster, and no connection string can undo them.
    for name in ("PGSERVICE", "PGDATESTYLE", "PGTZ"):
        os.environ.pop(name, None)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    if "--json" not in sys.argv:
        app()
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        typer.echo(error.format_message(), err=True)
        print_json({"error": error.format_message()})
        sys.exit(WRONG_CALL)
