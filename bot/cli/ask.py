"""`vouch ask`, `search` and `chat`."""

from datetime import datetime
from typing import Annotated

import typer

from bot.chat.features.ask.explain import explanation
from bot.cli.conversation import TerminalConversation, ask_and_save
from bot.cli.output import NO_DOCUMENTS, say, show_answer
from bot.cli.runner import WRONG_CALL, Json, configured, exits_with, print_json, run
from bot.results import AskResult, SearchResult
from bot.services import Services
from rag_engine.audience import Viewer
from rag_engine.engine import MAX_TOP_K, checked_question
from rag_engine.language import checked_day, end_of
from rag_engine.settings import Layer

commands = typer.Typer()
AsOf = Annotated[
    str | None, typer.Option(metavar="YYYY-MM-DD", help="Use the versions in force at the end of that day.")
]
Forced = Annotated[Layer | None, typer.Option(help="Search passages and the graph, the whole library, or both.")]


@commands.command()
def ask(
    question: str,
    as_of: AsOf = None,
    layer: Forced = None,
    why: Annotated[bool, typer.Option("--why", help="Also show the steps, time, model calls and tokens.")] = False,
    as_json: Json = False,
) -> None:
    """Answer one question, with citations."""
    with exits_with(WRONG_CALL, as_json):
        checked_question(question)
        moment = _end_of(as_of)
    answer = run(
        lambda services: ask_and_save(services, question, Viewer.everything(), as_of=moment, layer=layer), as_json
    )
    if as_json:
        print_json(AskResult.of(answer).as_json())
        return
    show_answer(answer, configured().answers.disclaimer)
    if why:
        say(f"\n{explanation(answer)}")
    if answer.status in ("caution", "needs_review"):
        say(f"\nTo decide: vouch review approve|revise|reject {answer.id}", "dim")


def _end_of(day: str | None) -> datetime | None:
    if day is None:
        return None
    return end_of(checked_day(day, "--as-of"))


@commands.command()
def search(
    query: str,
    top_k: Annotated[int | None, typer.Option(min=1, max=MAX_TOP_K, help="How many passages to list.")] = None,
    as_of: AsOf = None,
    layer: Forced = None,
    as_json: Json = False,
) -> None:
    """List the passages that best match a query."""
    with exits_with(WRONG_CALL, as_json):
        checked_question(query)
        moment = _end_of(as_of)
    hits = run(
        lambda services: services.engine.search(query, Viewer.everything(), top_k, as_of=moment, layer=layer), as_json
    )
    if as_json:
        print_json([SearchResult.of(hit).model_dump(mode="json") for hit in hits])
        return
    for hit in hits:
        say(f"{hit.score:.2f}  {hit.passage.label}", "bold cyan")
        location = hit.passage.source
        if hit.passage.page:
            location += f", page {hit.passage.page}"
        say(f"{location} · {hit.passage.dated}", "dim")
        say(f"{hit.passage.text}\n")
    if not hits and moment:
        say(f"No document was in force on {moment.date()}. `vouch docs list` shows their dates.")
    elif not hits:
        say(NO_DOCUMENTS)


@commands.command()
def chat() -> None:
    """Ask questions and follow-ups, and review drafts as they come."""

    async def talk(services: Services) -> None:
        await TerminalConversation(services).run()

    run(talk)
