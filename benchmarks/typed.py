"""Asks typed questions with no key, and scores the replies as an employee would see them."""

import asyncio
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import typer

from benchmarks.harness import print_row, temporary_home
from benchmarks.typed_sets import Typed, TypedSet, held_out_sets, ingest_pages, tuning_sets
from bot.cli.evaluation import scratch_services, with_progress
from bot.settings import Settings
from rag_engine.answer import Answer, Turn
from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from rag_engine.language.inline_links import without_targets

_GLANCE = 300
Reply = tuple[Typed, Answer]


async def reply_to(engine: Engine, typed: Typed) -> Reply:
    history: list[Turn] = []
    for question in [*typed.follows, typed.question]:
        answer = await engine.ask(question, Viewer.everything(), history=history)
        history.append(Turn(question=question, standalone=answer.standalone, answer=answer.text))
    return typed, answer


def _share(flags: list[bool]) -> str:
    return f"{sum(flags)}/{len(flags)} = {sum(flags) / max(len(flags), 1):.0%}"


def _is_right(typed: Typed, answer: Answer) -> bool:
    return bool(answer.citations) and typed.is_in(answer.text)


def figures(replies: list[Reply]) -> dict[str, Any]:
    summary: dict[str, Any] = {}
    for kind in ("typed", "situation", "follow_up"):
        if own := [(typed, answer) for typed, answer in replies if typed.kind == kind]:
            summary[kind] = {
                "at_a_glance": _share([bool(a.citations) and t.is_in(a.text, _GLANCE) for t, a in own]),
                "answered_and_right": _share([a.status == "answered" and _is_right(t, a) for t, a in own]),
                "not_found": _share([a.status == "not_found" for _, a in own]),
            }
    return summary | {
        "answered_that_are_right": _share([_is_right(t, a) for t, a in replies if a.status == "answered"]),
        "unanswerable_not_found": _share([a.status == "not_found" for t, a in replies if t.kind == "unanswerable"]),
        "drafts": _share([a.status == "needs_review" for _, a in replies]),
        "median_characters": median(len(without_targets(a.text)) for _, a in replies if a.citations),
    }


async def score(settings: Settings, sets: list[TypedSet], show: bool) -> None:
    pooled: list[Reply] = []
    for pages, same_library in groupby(sets, key=lambda one: one.pages):
        async with scratch_services(settings) as services:
            await ingest_pages(services, pages)
            for one in same_library:
                replies = await with_progress(one.name, one.questions, lambda typed: reply_to(services.engine, typed))
                for typed, answer in replies if show else []:
                    print(f"> {typed.question}\n{answer.status} {answer.confidence} {typed.phrases}\n{answer.text}\n")
                print_row(one.name, "no key", figures(replies))
                pooled += replies
    print_row("pooled", "no key", figures(pooled))


def main(
    data: Path,
    held_out: Annotated[bool, typer.Option(help="Score the sets that nothing was fitted on.")] = False,
    show: Annotated[bool, typer.Option(help="Print each reply.")] = False,
) -> None:
    with temporary_home() as settings:
        asyncio.run(score(settings, held_out_sets(data) if held_out else tuning_sets(data), show))


if __name__ == "__main__":
    typer.run(main)
