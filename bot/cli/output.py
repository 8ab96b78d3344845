"""Answers as the terminal shows them. Nothing from a document or a user is read as console markup."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.markdown import Markdown
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from bot.chat.features.reviews import phrases
from rag_engine.answer import Answer
from rag_engine.audience import Identity

NO_DOCUMENTS = "There are no documents yet. Add some with: vouch ingest PATH_OR_URL"
_HEADINGS = {
    "answered": ("Answered", "green"),
    "caution": (phrases.CAUTION, "yellow"),
    "needs_review": (phrases.DRAFT, "red"),
}


def say(text: str = "", style: str = "") -> None:
    Console().print(Text(text, style), soft_wrap=True)


def count_passages(count: int) -> str:
    if count == 1:
        return "1 passage"
    return f"{count} passages"


def progress_bars() -> Progress:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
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
    if verification := answer.verification:
        reviewer = phrases.TERMINAL_USER
        if verification.by:
            reviewer = Identity.from_key(verification.by).id
        say(f"Verified on {verification.at:%Y-%m-%d} by {reviewer}", "bold green")
    if answer.status in _HEADINGS:
        heading, colour = _HEADINGS[answer.status]
        say(f"{heading} (confidence {answer.confidence:.0%})", f"bold {colour}")
    if answer.markdown and console.is_terminal:
        console.print(Markdown(answer.text), soft_wrap=False)
    else:
        console.print(Text(answer.text), soft_wrap=not console.is_terminal)
    if answer.citations:
        say()
    for number, citation in enumerate(answer.citations, 1):
        say(f"[{number}] {citation.label}", "cyan")
        say(f"    {citation.url or citation.source}", "dim")
    if disclaimer and answer.citations:
        say(f"\n{disclaimer}", "italic")
