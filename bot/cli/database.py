"""`vouch db`."""

import typer

from bot.cli.output import say
from bot.cli.runner import FAILED, Json, configured, exits_with, print_json
from rag_engine.store import cluster

commands = typer.Typer()
db = typer.Typer(help="Manage the local database.", no_args_is_help=True)
commands.add_typer(db, name="db")


@db.command()
def stop(as_json: Json = False) -> None:
    """Stop the local Postgres. The next command starts it again, and so does a server that is running."""
    with exits_with(FAILED, as_json):
        stopped = cluster.stop(configured(as_json).database.home)
    if as_json:
        print_json({"stopped": stopped})
    elif stopped:
        say("Stopped the local database.")
    else:
        say("The local database was not running.")
    if stopped:
        typer.echo("A running `vouch serve` or `vouch worker` will start it again, so stop those first.", err=True)
