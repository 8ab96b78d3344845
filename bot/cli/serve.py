"""`vouch serve` and `vouch worker`."""

import asyncio
import gc
import os
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated

import typer

from bot.app import running
from bot.cli.runner import FAILED, configured, exits_with, warn_of_misspelt_settings
from bot.logs import log_to_stderr
from bot.services import Services
from bot.settings import Settings

commands = typer.Typer()


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 3000,
) -> None:
    """Run the chat bot, the console, the HTTP API and the workers."""
    _run_as_configured((host, port))


@commands.command()
def worker(
    host: Annotated[str, typer.Option(help="The address to listen on, with --port.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Serve metrics and health checks here.")] = None,
) -> None:
    """Run workers alone, beside a `vouch serve` on the same database."""
    os.nice(5)  # A server on the same machine has acknowledgements to send.
    address = None
    if port is not None:
        address = (host, port)
    _run_as_configured(address, take_requests=False)


def _run_as_configured(address: tuple[str, int] | None, *, take_requests: bool = True) -> None:
    settings = configured()
    warn_of_misspelt_settings()
    run_until_stopped(settings, address, take_requests=take_requests)


def run_until_stopped(
    settings: Settings,
    address: tuple[str, int] | None,
    *,
    take_requests: bool = True,
    when_ready: Callable[[Services], Awaitable[None]] | None = None,
) -> None:
    log_to_stderr(settings.monitoring.log_level, settings.monitoring.log_format)

    async def main() -> None:
        if task := asyncio.current_task():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        with suppress(asyncio.CancelledError):
            async with running(settings, address, take_requests=take_requests) as services:
                await services.db.keep_open()
                gc.freeze()  # Or each full collection would stall the event loop to look through the libraries.
                if when_ready:
                    await when_ready(services)
                await asyncio.Future()

    with exits_with(FAILED, database=settings.database):
        asyncio.run(main())
