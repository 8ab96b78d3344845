"""`vouch ask`, `search` and `chat`."""

from datetime import datetime, time
from typing import Annotated

import typer

from bot.chat.explain import explanation
from bot.chat.services import Services
from bot.cli.conversation import TerminalConversation, ask_and_save
from bot.cli.running import WRONG_CALL, Json, configured, exits_with, print_json, run
from bot.cli.showing import say, show_answer
from rag_engine.audience import Viewer
from rag_engine.engine import MAX_TOP_K, checked_question
from rag_engine.errors import VouchError

commands = typer.Typer()


@commands.command()
def ask(
    question: str,
    as_of: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Use the versions in force at the end of that day.")
    ] = None,
    why: Annotated[bool, typer.Option("--why", help="Also show the steps, time, model calls and tokens.")] = False,
    as_json: Json = False,
) -> None:
    """Answer one question, with citations."""
    with exits_with(WRONG_CALL, as_json):
        checked_question(question)
        moment = as_of and _end_of(as_of)
    answer = run(lambda services: ask_and_save(services, question, Viewer.everything(), as_of=moment), as_json)
    if as_json:
        print_json(answer.public())
        return
    show_answer(answer, configured().disclaimer)
    if why:
        say(f"\n{explanation(answer)}")
    if answer.status in ("caution", "needs_review"):
        say(f"\nTo decide: vouch review approve|revise|reject {answer.id}", "dim")


def _end_of(day: datetime) -> datetime:
    try:
        return datetime.combine(day, time.max).astimezone()
    except (ValueError, OverflowError, OSError):
        raise VouchError(f"--as-of {day.date()} is out of range. Leave it out to use today's versions.") from None


@commands.command()
def search(
    query: str,
    top_k: Annotated[int | None, typer.Option(min=1, max=MAX_TOP_K, help="How many passages to list.")] = None,
    as_json: Json = False,
) -> None:
    """List the passages that best match a query."""
    with exits_with(WRONG_CALL, as_json):
        checked_question(query)
    hits = run(lambda services: services.engine.search(query, Viewer.everything(), top_k), as_json)
    if as_json:
        print_json([hit.public() for hit in hits])
        return
    for hit in hits:
        say(f"{hit.score:.2f}  {hit.passage.label}", "bold cyan")
        say(hit.passage.source + (f", page {hit.passage.page}" if hit.passage.page else ""), "dim")
        say(f"{hit.passage.text}\n")
    if not hits:
        say("There are no documents yet. Add some with: vouch ingest PATH_OR_URL")


@commands.command()
def chat() -> None:
    """Ask questions and follow-ups, and review drafts as they come."""

    async def talk(services: Services) -> None:
        await TerminalConversation(services).run()

    run(talk)
