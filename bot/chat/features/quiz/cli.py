"""`vouch quiz`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from bot.chat.features.quiz import messages
from bot.cli.conversation import read_line
from bot.cli.output import say, show_citation
from bot.cli.runner import WRONG_CALL, Json, exits_with, print_json, run
from bot.services import Services
from rag_engine.audience import Viewer
from rag_engine.quiz import NothingToAsk, Progress, Quizmaster, QuizQuestion, checked_topic

commands = typer.Typer()
_LEARNER = "terminal"


@commands.command()
def quiz(
    topic: Annotated[list[str] | None, typer.Argument(help="Leave it out to go over your weak spots.")] = None,
    as_json: Json = False,
) -> None:
    """Check your understanding of a topic. Each line of standard input answers one question."""
    with exits_with(WRONG_CALL, as_json):
        words = checked_topic(" ".join(topic or []))

    async def take(services: Services) -> dict[str, Any]:
        if not as_json:
            return await _take(services, words)
        with redirect_stdout(sys.stderr):
            return await _take(services, words)

    result = run(take, as_json)
    if as_json:
        print_json(result)


async def _take(services: Services, topic: str) -> dict[str, Any]:
    progress = Progress(services.db, _LEARNER, Viewer.everything())
    master = Quizmaster(services.engine, progress, await services.engine.claude())
    try:
        questions = await master.set_quiz(topic)
    except NothingToAsk as nothing:
        say(str(nothing))
        return {"status": "not_found", "text": str(nothing), "right": 0, "marked": 0, "questions": []}
    async with services.db.transaction() as connection:
        await progress.save(connection, questions)
    results = {question.id: _public(question, None) for question in questions}
    status = "finished"
    while True:
        async with services.db.transaction() as connection:
            question = await progress.ask_next(connection, questions[0].quiz)
        if not question:
            break
        say(f"{messages.heading(question)}\n{question.text}", "bold")
        try:
            reply = read_line("> ")
        except EOFError:
            async with services.db.transaction() as connection:
                await progress.stop(connection, question.id)
            status = "stopped"
            break
        if not sys.stdin.isatty():
            say(reply)  # No terminal has echoed it.
        marked = await master.mark(question, reply)
        async with services.db.transaction() as connection:
            await progress.record(connection, marked)
        _show_mark(marked)
        results[marked.id] = _public(marked, reply)
    right, count = await progress.score(questions[0].quiz)
    sentences = []
    if status == "stopped":
        sentences.append(messages.STOPPED)
    if count:
        sentences.append(messages.summary(right, count))
    text = " ".join(sentences)
    say(text)
    return {"status": status, "text": text, "right": right, "marked": count, "questions": list(results.values())}


def _show_mark(question: QuizQuestion) -> None:
    say(messages.verdict(question), "green" if question.state == "right" else "yellow")
    say(f"“{question.statement}” [1]")
    show_citation(1, question.citation)
    say()


def _public(question: QuizQuestion, reply: str | None) -> dict[str, Any]:
    """A question that got no reply keeps its answer to itself."""
    shown: dict[str, Any] = {
        "question": question.text,
        "again": question.again,
        "reply": reply,
        "correct": None,
        "answer": None,
        "comment": question.comment,
        "citations": [],
    }
    if reply is not None:
        shown["correct"] = question.state == "right"
        shown["answer"] = question.answer
        shown["citations"] = [question.citation.model_dump(mode="json")]
    return shown
