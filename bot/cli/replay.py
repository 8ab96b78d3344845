"""`vouch eval --replay`."""

from functools import partial
from typing import Any

from bot.chat.features.reviews.reviewers import policy_for
from bot.chat.queue import outbox
from bot.cli.output import progress_bars, say, show_model_calls
from bot.cli.runner import print_json, run
from bot.services import Services
from rag_engine.audience import Viewer
from rag_engine.concurrency import for_each
from rag_engine.evaluation import Replayed, replay_report, replay_review, reviewed_records
from rag_engine.knowledge import Record
from rag_engine.language import shorten

_KINDS = {
    "lost": "It was right, and now nothing is found",
    "changed": "It was right, and now says something else",
    "demoted": "It is still right, but is now held back or carries a caution",
    "promoted": "It is wrong, and is now delivered more readily",
}


def run_replay(limit: int | None, as_json: bool) -> None:
    figures = run(partial(replay_all, limit=limit), as_json)
    if as_json:
        print_json(figures)
    else:
        _show(figures)


async def replay_all(services: Services, limit: int | None = None) -> dict[str, Any]:
    async def ask_again(record: Record) -> Replayed:
        asked = await outbox.by_answer(services.db, record.answer.id)
        place = asked.address.conversation.place if asked else None
        policy = policy_for(services.settings, place)
        return await replay_review(services.engine, record, policy.mode, policy.tags)

    records = await reviewed_records(services.db, Viewer.everything(), limit)
    with progress_bars() as progress:
        advance = partial(progress.advance, progress.add_task("Questions", total=len(records)))
        replays = await for_each(records, ask_again, advance)
    return replay_report(replays, services.settings.answers)


def _show(figures: dict[str, Any]) -> None:
    if not figures["questions"]:
        say("No answer has been approved, revised or rejected yet, so there is nothing to replay.")
        return
    say("Questions: {questions:,}. Right: {right:,}. Wrong: {wrong:,}. Cannot tell: {unknown:,}.".format(**figures))
    say(f"\nRegressions: {len(figures['regressions']):,}", "bold")
    for found in figures["regressions"]:
        say(f"\n{found['id']}  {_line(found['question'])}", "bold cyan")
        explanation = f"  {_KINDS[found['kind']]}."
        if found["evidence_changed"]:
            explanation += " The passage that it cited has changed."
        say(explanation)
        say(f"  {found['verdict'].capitalize()}: {_line(found['revision'] or found['before']['text'])}")
        say(f"  Now ({found['now']['status']}, {found['now']['confidence']:.0%}): {_line(found['now']['text'])}")
    if rows := figures["error_by_coverage"]:
        say("\nConfidence from   Answers   Coverage   Error", "bold")
    for row in rows:
        names = [f"VOUCH_{n.upper()}_CONFIDENCE" for n, at in figures["thresholds"].items() if at == row["confidence"]]
        error = "n/a" if row["error"] is None else f"{row['error']:.3f}"
        say(f"{row['confidence']:<18.2f}{row['answers']:<10,}{row['coverage']:<11.3f}{error:<8}{', '.join(names)}")
    show_model_calls(figures)


def _line(text: str) -> str:
    return shorten(" ".join(text.split()), 300)
