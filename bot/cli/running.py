"""What every command shares: the settings, the services, and the exit status."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

import psycopg
import typer

from bot.app import open_services
from bot.chat.services import Services
from bot.settings import Settings, load_settings
from rag_engine.errors import VouchError

T = TypeVar("T")
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
FAILED, WRONG_CALL = 1, 2


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


@contextmanager
def exits_with(status: int, as_json: bool = False) -> Iterator[None]:
    """Turn a failure that the user can mend into a message and an exit status."""
    try:
        yield
    except (VouchError, psycopg.OperationalError) as error:
        message = str(error) if isinstance(error, VouchError) else f"The database was lost ({error}). Try again."
        typer.echo(message, err=True)
        if as_json:
            print_json({"error": message})
        raise typer.Exit(status) from None


def configured(as_json: bool = False, **overrides: Any) -> Settings:
    with exits_with(WRONG_CALL, as_json):
        return load_settings(**overrides)


def run(work: Callable[[Services], Awaitable[T]], as_json: bool = False, **overrides: Any) -> T:
    settings = configured(as_json, **overrides)
    logging.basicConfig(level=logging.WARNING, format="%(message)s")

    async def main() -> T:
        async with open_services(settings) as services:
            return await work(services)

    with exits_with(FAILED, as_json):
        return asyncio.run(main())
