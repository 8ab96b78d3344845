"""`vouch demo`."""

import sys
import tempfile
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

import typer

from bot.chat.features.console.sessions import new_link
from bot.cli.conversation import TerminalConversation, ask_and_save
from bot.cli.ingest import ingest_with_progress
from bot.cli.output import say, show_answer
from bot.cli.runner import configured, run
from bot.cli.serve import run_until_stopped
from bot.services import Services
from ingestion.index import Placement
from rag_engine.audience import Viewer
from rag_engine.store import cluster

commands = typer.Typer()
_QUESTIONS = {
    "The handbook answers this one, in other words:": "hi! how much PTO do we get",
    "Two questions get two answers:": "whats the hotel limit in london, and when are expenses due?",
    "It covers the subject of this one, but not the point:": "How many parking spaces are in the garage?",
    "It says nothing about this one:": "When do my stock options vest?",
}
# A real installation's settings may be in this folder, and the demo must not answer in its chat.
_APART: dict[str, Any] = {
    "database_url": None,
    "public_url": None,
    "review_mode": "auto",
    "log_level": "warning",
    "teams_development": False,
    "SLACK_BOT_TOKEN": None,
    "SLACK_APP_TOKEN": None,
    "SLACK_SIGNING_SECRET": None,
    "MICROSOFT_APP_ID": None,
    "MICROSOFT_APP_PASSWORD": None,
    "MICROSOFT_APP_TENANT_ID": None,
}


@commands.command()
def demo(
    console: Annotated[bool, typer.Option("--console", help="Go on to the web console without asking.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The console's port. By default, a free one.")] = 0,
) -> None:
    """Try Vouch on a sample handbook, here or in a browser. Needs no key, and leaves your own documents alone."""
    with tempfile.TemporaryDirectory(prefix="vouch-demo-") as home:
        apart = {"home": home, **_APART}
        try:
            run(_show, **apart)
            is_attended = sys.stdin.isatty() and sys.stdout.isatty()
            if console or (is_attended and typer.confirm("\nGo on in a browser, rather than here?", default=True)):
                run_until_stopped(configured(**apart), ("127.0.0.1", port), when_ready=_offer_console)
            elif is_attended:
                run(lambda services: TerminalConversation(services).run(), **apart)
            else:
                say("\nTo try the same library in a browser, run: vouch demo --console")
        finally:
            cluster.stop(Path(home))


async def _show(services: Services) -> None:
    # The samples hold no conflict, and looking for one would add the judge to the first download.
    services = replace(services, ingester=replace(services.ingester, checker=None))
    with resources.as_file(resources.files("bot").joinpath("samples")) as samples:
        receipts = await ingest_with_progress(services, [str(samples)], Placement())
    say(f"Read a sample handbook: {', '.join(receipt.title or receipt.source for receipt in receipts)}.")
    for caption, question in _QUESTIONS.items():
        say(f"\n{caption}", "dim")
        say(f"> {question}", "bold")
        show_answer(await ask_and_save(services, question, Viewer.everything()))


async def _offer_console(services: Services) -> None:
    say("\nOpen the console within 10 minutes. Ctrl-C ends the demo, and erases what you did in it.")
    say(await new_link(services), "bold")
