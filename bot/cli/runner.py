"""What every command shares: the settings, the services, and the exit status."""

import asyncio
import json
import logging
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

import psycopg
import typer
from dotenv import dotenv_values

from bot.app import open_services
from bot.services import Services
from bot.settings import Settings, load_settings, variables
from rag_engine import outages
from rag_engine.errors import VouchError
from rag_engine.settings import DatabaseSettings

T = TypeVar("T")
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
FAILED, WRONG_CALL = 1, 2


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


@contextmanager
def exits_with(status: int, as_json: bool = False, database: DatabaseSettings | None = None) -> Iterator[None]:
    """Turn a failure that the user can mend into a message and an exit status."""
    try:
        yield
    except (VouchError, psycopg.OperationalError, OSError) as error:
        if isinstance(error, OSError) and not outages.is_disk_full(error):
            raise
        message = outages.explain(error, database)
        typer.echo(message, err=True)
        if as_json:
            print_json({"error": message})
        raise typer.Exit(status) from None


def configured(as_json: bool = False, **overrides: Any) -> Settings:
    with exits_with(WRONG_CALL, as_json):
        return load_settings(**overrides)


def warn_of_misspelt_settings() -> None:
    known = [name for name in variables() if name.startswith("VOUCH_")]
    for name in sorted({*os.environ, *dotenv_values(".env")} - set(known)):
        if name.startswith("VOUCH_") and (meant := get_close_matches(name, known, 1, 0.85)):
            typer.echo(f"{name} is not a setting, and is ignored. Did you mean {meant[0]}?", err=True)


def run(work: Callable[[Services], Awaitable[T]], as_json: bool = False, **overrides: Any) -> T:
    settings = configured(as_json, **overrides)
    warn_of_misspelt_settings()
    logging.basicConfig(level=logging.WARNING, format="%(message)s")

    async def main() -> T:
        async with open_services(settings) as services:
            return await work(services)

    with exits_with(FAILED, as_json, settings.database):
        return asyncio.run(main())
