"""`vouch mcp`."""

import typer

from bot.cli.runner import configured, warn_of_misspelt_settings
from bot.logs import log_to_stderr

commands = typer.Typer()


@commands.command()
def mcp() -> None:
    """Offer the company's documents to another assistant, as an MCP server on standard input and output."""
    from bot.mcp.stdio import serve  # The SDK is slow to import.

    settings = configured()
    warn_of_misspelt_settings()
    log_to_stderr(settings.monitoring.log_level, settings.monitoring.log_format)
    serve()
