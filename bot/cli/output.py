"""Answers as the terminal shows them. Nothing from a document or a user is read as console markup."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from bot.chat import phrases
from rag_engine.answer import Answer
from rag_engine.audience import Identity

NO_DOCUMENTS = "There are no documents yet. Add some with: vouch ingest PATH_OR_URL"
_LOOKS = {
    "answered": ("Answered", "green"),
    "caution": (phrases.CAUTION, "yellow"),
    "needs_review": (phrases.DRAFT, "red"),
}


def say(text: str = "", style: str = "") -> None:
    Console().print(Text(text, style), soft_wrap=True)


def count_passages(count: int) -> str:
    return f"{count} passage{'s' * (count != 1)}"


def progress_bars() -> Progress:
    console, columns = Console(stderr=True), (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def streaming() -> Iterator[Callable[[str], None] | None]:
    """On a terminal, shows an answer as it is written, and wipes it to make way for the checked one."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield None
        return
    live = Live(console=console, transient=True, refresh_per_second=12)

    def show(text: str) -> None:
        live.update(Text(text, "dim"))
        live.start()

    try:
        yield show
    finally:
        live.stop()


def show_model_calls(figures: Mapping[str, Any]) -> None:
    if figures.get("model_calls") or figures.get("model_failures"):
        say("\nCalls to Claude: {model_calls:,}. Steps at which it failed: {model_failures:,}.".format(**figures))


def show_answer(answer: Answer, disclaimer: str | None = None) -> None:
    console = Console()
    if stamp := answer.verification:
        by = Identity.from_key(stamp.by).id if stamp.by else phrases.TERMINAL_USER
        say(f"Verified on {stamp.at:%Y-%m-%d} by {by}", "bold green")
    if look := _LOOKS.get(answer.status):
        say(f"{look[0]} (confidence {answer.confidence:.0%})", f"bold {look[1]}")
    console.print(
        Markdown(answer.text) if answer.markdown and console.is_terminal else Text(answer.text),
        soft_wrap=not console.is_terminal,
    )
    if answer.citations:
        say()
    for number, citation in enumerate(answer.citations, 1):
        say(f"[{number}] {citation.label}", "cyan")
        say(f"    {citation.url or citation.source}", "dim")
    if disclaimer and answer.citations:
        say(f"\n{disclaimer}", "italic")
