"""Answers as the terminal shows them. Nothing from a document or a user is read as console markup."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from bot.chat.features.reviews import phrases
from bot.chat.markup import Dialect
from rag_engine.answer import Answer, Citation
from rag_engine.audience import Identity

NO_DOCUMENTS = "There are no documents yet. Add some with: vouch ingest PATH_OR_URL"
_BOLD = "\0"  # Markdown's parser lets none through.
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


def late_bar(progress: Progress, name: str) -> Callable[[int, int], None]:
    """A bar that appears when it is first told how many of how many are done."""
    bar = progress.add_task(name, total=None, visible=False)
    return lambda done, total: progress.update(bar, completed=done, total=total, visible=True)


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
    # The terminal wraps the lines itself, and so keeps a long address in one piece.
    console.print(_from_markdown(answer.in_markdown), soft_wrap=True)
    if answer.citations:
        say()
    for number, citation in enumerate(answer.citations, 1):
        show_citation(number, citation)
    if disclaimer and answer.citations:
        say(f"\n{disclaimer}", "italic")


def show_sources(citations: list[Citation]) -> None:
    """Those of a person's text, with their words, for that person to check."""
    for number, citation in enumerate(citations, 1):
        show_citation(number, citation)
        say(f"    “{citation.quote}”")
    if not citations:
        say("It cites no document.", "dim")


def show_citation(number: int, citation: Citation) -> None:
    say(f"[{number}] {citation.label}{citation.date_suffix}", "cyan")
    say(f"    {citation.url or citation.source}", "dim")


def _from_markdown(markdown: str) -> Text:
    """As chat shows it, with each link's address written out, since many terminals cannot hide one behind words."""
    dialect = Dialect(str, _link, str, {"strong": _BOLD}, sys.maxsize, re.compile(_BOLD))
    shown = "\n\n".join(filter(None, dialect.blocks(markdown, markdown=True)))
    text = Text()
    for number, piece in enumerate(shown.split(_BOLD)):
        text.append(piece, "bold" if number % 2 else "")
    return text


def _link(url: str, label: str | None) -> str:
    if not label or label == url.removeprefix("mailto:"):
        return label or url
    return f"{label} ({url})"
