"""Asks every sixth typed question about the handbook, and scores what Vouch makes of the recorded replies."""

import asyncio
import csv
import logging
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import print_row, temporary_home
from benchmarks.model_cache import cache_model_outputs
from benchmarks.replay.recording import Recording, holds, save_requests
from bot.app import open_services
from bot.settings import load_settings
from ingestion.index import Placement
from rag_engine.answer import Answer, Turn
from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from tests.fakes.claude import FakeClaude

_QUESTIONS = Path(__file__).parents[1] / "sets" / "handbook_tuning.tsv"
_EVERY = 6
_THEN = " >> "


async def _converse(engine: Engine, recording: Recording, questions: list[str]) -> Answer | None:
    """The answer to the last question, or None if a call on the way had no reply."""
    history: list[Turn] = []
    for count, question in enumerate(questions, 1):
        recording.question = _THEN.join(questions[:count])
        answer = await engine.ask(question, Viewer.everything(), history=history)
        if recording.question in recording.unanswered:
            return None
        history.append(Turn(question=question, standalone=answer.standalone, answer=answer.text))
    return answer


def _outcome(answer: Answer, phrase: str) -> str:
    if not phrase:
        return f"unanswerable, {answer.status}"
    if answer.status != "answered":
        return answer.status
    wordings = phrase.split(" || ")
    if any(holds(answer.text, wording) for wording in wordings):
        return "right, with the phrase"
    # An answer in other words counts if the text that it cites has the phrase.
    if any(holds(citation.quote, wording) for citation in answer.citations for wording in wordings):
        return "right, citing the phrase"
    return "answered without the phrase"


async def replay(pages: Path, home: Path, pending: Path | None, show: bool) -> None:
    with _QUESTIONS.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[::_EVERY]
    answers = []
    async with FakeClaude() as claude:
        recording = Recording(claude)
        settings = load_settings(home=home, database_url=None, review_mode="auto", **claude.env())
        async with open_services(settings) as services:
            for one in services.ingester.from_terminal([str(pages)]):
                await services.ingester._store(one, Placement())
            for row in rows:
                questions = [*filter(None, row["follows"].split(_THEN)), row["question"]]
                if answer := await _converse(services.engine, recording, questions):
                    answers.append((row, answer))
        if claude.refusals:
            raise RuntimeError(f"The stand-in for Claude refused a call: {claude.refusals[0]}")

    for question, (step, _) in recording.unanswered.items():
        typer.echo(f"No reply at the {step} step: {question}", err=True)
    if pending:  # Whoever writes the replies must not learn how the others score.
        save_requests(recording.unanswered, pending)
        return
    outcomes = Counter[str]()
    for row, answer in answers:
        outcome = _outcome(answer, row["phrase"])
        outcomes[outcome] += 1
        if show:
            typer.echo(f"\n{row['question']}\n({outcome}; expected “{row['phrase']}”)\n{answer.text}", err=True)
    figures = {
        "questions": len(rows),
        "answerable": sum(bool(row["phrase"]) for row in rows),
        "without a recorded reply": len(rows) - len(answers),
        **dict(sorted(outcomes.items())),
        "calls a question": round(sum(answer.usage.model_calls for _, answer in answers) / max(len(answers), 1), 2),
    }
    print_row("handbook_tuning", "model-written replies", figures)


def main(
    pages: Path,
    home: Annotated[Path | None, typer.Option(help="Keep the library here, for the next run.")] = None,
    pending: Annotated[Path | None, typer.Option(help="Save the calls that have no reply, and score nothing.")] = None,
    show: Annotated[bool, typer.Option(help="Print each answer with its outcome.")] = False,
) -> None:
    logging.disable(logging.WARNING)  # A call with no reply would be logged as Claude's failure.
    with ExitStack() as stack:
        if home:
            cache_model_outputs()
        else:
            home = stack.enter_context(temporary_home()).database.home
        asyncio.run(replay(pages, home, pending, show))


if __name__ == "__main__":
    typer.run(main)
