"""`vouch teams package`."""

import re
from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from bot.cli.runner import FAILED, WRONG_CALL, Json, configured, exits_with, print_json
from bot.teams import package as app_package
from rag_engine.errors import VouchError

commands = typer.Typer(help="Set Vouch up in Microsoft Teams.", no_args_is_help=True)
_PLACEHOLDER = "https://example.com"


@commands.command()
def package(
    output: Annotated[Path, typer.Option(help="The file to write.")] = Path("vouch-teams.zip"),
    app_id: Annotated[UUID | None, typer.Option(help="By default, MICROSOFT_APP_ID.")] = None,
    name: Annotated[str, typer.Option(help="What people mention.")] = "Vouch",
    company: Annotated[str, typer.Option(help="Shown as the app's developer.")] = "Vouch",
    website: Annotated[str, typer.Option(help="Your page about the app, its privacy and its terms.")] = _PLACEHOLDER,
    app_version: Annotated[str, typer.Option(help="Teams takes an update only with a higher one.")] = "1.0.0",
    as_json: Json = False,
) -> None:
    """Write the app package to upload to Teams."""
    bot = str(app_id) if app_id else configured(as_json).teams.app_id
    with exits_with(WRONG_CALL, as_json):
        if not bot:
            raise VouchError(
                "The package needs the bot's id. Give --app-id, "
                "or set MICROSOFT_APP_ID with MICROSOFT_APP_PASSWORD and MICROSOFT_APP_TENANT_ID."
            )
        for option, value, pattern, cure in (
            ("--name", name, r"\S.{0,29}", "1 to 30 characters"),
            ("--company", company, r"\S.{0,31}", "1 to 32 characters"),
            ("--website", website, r"https://\S{1,2000}", "an address that starts with https://"),
            ("--app-version", app_version, r"\d+\.\d+\.\d+", "three numbers, such as 1.0.1"),
        ):
            if not re.fullmatch(pattern, value):
                raise VouchError(f"Teams would refuse that {option}. Give {cure}.")
    manifest = app_package.manifest(bot, name=name, company=company, website=website, version=app_version)
    with exits_with(FAILED, as_json):
        try:
            output.write_bytes(app_package.package(manifest))
        except OSError as error:
            raise VouchError(f"Cannot write {output} ({error.strerror}). Choose another --output.") from None
    if website == _PLACEHOLDER:
        typer.echo(f"The app's privacy and terms links go to {_PLACEHOLDER}. Give --website for your own.", err=True)
    if as_json:
        print_json({"path": str(output.resolve()), "app_id": bot})
    else:
        typer.echo(f"Wrote {output}. Upload it in Teams under Apps, Manage your apps.")
