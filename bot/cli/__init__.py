"""The `vouch` command."""

import os
import sys

import typer

from bot.cli import asking, database, demo, documents, evaluation, reviews, serving

app = typer.Typer(
    help="Answers questions from your company's documents, with citations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (demo, asking, documents, reviews, evaluation, serving, database):
    app.add_typer(group.commands)


def main() -> None:
    # libpq would apply these to the local cluster, and no connection string can undo them.
    for name in ("PGSERVICE", "PGDATESTYLE", "PGTZ"):
        os.environ.pop(name, None)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    app()
