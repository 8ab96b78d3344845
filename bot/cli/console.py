"""`vouch console`."""

from typing import Annotated

import typer

from bot.chat.features.console import sessions
from bot.cli.runner import Json, print_json, run

commands = typer.Typer()


@commands.command()
def console(
    sign_out_all: Annotated[bool, typer.Option("--sign-out-all", help="End everyone's sessions instead.")] = False,
    as_json: Json = False,
) -> None:
    """Print a link that signs in to the web console once."""
    if sign_out_all:
        ended = run(lambda services: sessions.end_all_sessions(services.db), as_json)
        if as_json:
            print_json({"ended": ended})
        else:
            typer.echo(f"Everyone is signed out, and no earlier link works. Sessions ended: {ended}.")
        return
    url = run(sessions.new_link, as_json)
    if as_json:
        print_json({"url": url})
    else:
        typer.echo(url)
        typer.echo("Open it within 10 minutes, while `vouch serve` runs. It reads every document.", err=True)
