"""`vouch review`."""

from typing import Annotated
from uuid import UUID

import typer

from bot.chat.features.reviews import phrases
from bot.chat.features.reviews.verdicts import Choice
from bot.cli.conversation import review_here
from bot.cli.output import say, show_answer
from bot.cli.runner import WRONG_CALL, Json, exits_with, print_json, run
from bot.results import AskResult
from rag_engine.audience import Viewer, parse_audience
from rag_engine.engine import checked_question
from rag_engine.errors import VouchError
from rag_engine.knowledge import open_reviews

commands = typer.Typer()
review = typer.Typer(help="Decide on drafts, or on any other answer.", no_args_is_help=True)
commands.add_typer(review, name="review")
AnswerId = Annotated[UUID, typer.Argument(metavar="ID", help="An answer's id.")]
Wording = Annotated[str | None, typer.Option(help="The question to reuse it for. Needed if it was asked in private.")]
Readers = Annotated[
    str | None, typer.Option(help="Who may read it, if it cites no document: company, channel:ID or user:ID.")
]


@review.command("list")
def list_(as_json: Json = False) -> None:
    """List the answers that wait for a decision."""
    records = run(lambda services: open_reviews(services.db, Viewer.everything()), as_json)
    if as_json:
        print_json([AskResult.of(one.answer).as_json() | {"question": one.answer.question} for one in records])
        return
    for record in records:
        say(f"{record.answer.id}  {record.answer.question}", "bold")
        show_answer(record.answer)
        say()
    if not records:
        say("Nothing waits for review.")


@review.command()
def approve(answer: AnswerId, question: Wording = None, as_json: Json = False) -> None:
    """Approve an answer. If its evidence has changed, the question is asked again instead."""
    _decide(answer, "approve", "", as_json, question)


@review.command()
def revise(
    answer: AnswerId,
    text: Annotated[str, typer.Option(help="The answer as it should read.")],
    question: Wording = None,
    audience: Readers = None,
    as_json: Json = False,
) -> None:
    """Replace an answer's text."""
    with exits_with(WRONG_CALL, as_json):
        if not text.strip():
            raise VouchError(phrases.EMPTY_REVISION)
    _decide(answer, "revise", text, as_json, question, audience)


@review.command()
def reject(answer: AnswerId, as_json: Json = False) -> None:
    """Reject an answer."""
    _decide(answer, "reject", "", as_json)


def _decide(
    answer: UUID, choice: Choice, text: str, as_json: bool, question: str | None = None, audience: str | None = None
) -> None:
    with exits_with(WRONG_CALL, as_json):
        if audience:
            audience = parse_audience(audience)
        if question:
            question = checked_question(question)
    verdict, successor = run(lambda services: review_here(services, answer, choice, text, question, audience), as_json)
    if as_json:
        new_answer = AskResult.of(successor).as_json() if successor else None
        print_json({"id": str(answer), "status": verdict.state, "new_answer": new_answer})
        return
    if verdict.stale:
        say(phrases.EVIDENCE_CHANGED)
    else:
        say(f"{verdict.state.capitalize()}.")
    if successor:
        show_answer(successor)
        say(f"\nThe new answer's id is {successor.id}", "dim")
