"""Answers as the terminal shows them. Nothing from a document or a user is read as console markup."""

from rich.console import Console
from rich.markdown import Markdown
from rich.text import Text

from bot.chat import phrases
from rag_engine.answer import Answer

_LOOKS = {
    "answered": ("Answered", "green"),
    "caution": (phrases.CAUTION, "yellow"),
    "needs_review": (phrases.DRAFT, "red"),
}


def say(text: str = "", style: str = "") -> None:
    Console().print(Text(text, style), soft_wrap=True)


def show_answer(answer: Answer) -> None:
    console = Console()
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
