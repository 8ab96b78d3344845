"""Time to an easy answer's first words, against the same work done one step after another."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from statistics import median

from benchmarks.chat_rig import CLAUDE_SECONDS, slow_claude
from benchmarks.speed.libraries import libraries
from benchmarks.speed.rig import Rig, labelled_questions
from benchmarks.speed.table import Row, Target
from bot.app import open_services
from bot.settings import load_settings
from rag_engine.answer import Answer, Usage
from rag_engine.answering.grade import grade
from rag_engine.answering.write import Brief, OnText, write
from rag_engine.audience import Viewer
from rag_engine.engine import Engine

_STEPS = {
    "Say where this question should go.": "documents",
    "Plan how to answer this question.": "One search will do.",
    "Choose a tool for this question.": "search",
}


async def rows(rig: Rig) -> AsyncIterator[Row]:
    ours, _ = await libraries(rig)
    answerable = [row["question"] for row in labelled_questions() if (rig.pages / row["page"]).is_file()]
    async with slow_claude() as claude:
        for system, reply in _STEPS.items():
            claude.on(system, reply)
        pairs, tried = await rig.job(ours, "first_token:measure", answerable, 3 * rig.sizes.repeats, **claude.env())
    if not pairs:
        raise RuntimeError(f"None of {tried} questions was easy enough to stream. Use more --pages.")
    measure = (
        f"First token of an easy answer ({len(pairs)} of {tried} questions), median, "
        f"stand-in Claude at {1000 * CLAUDE_SECONDS:.0f} ms"
    )
    yield Row(measure, "s", *map(median, zip(*pairs, strict=True)), Target(at_most=0.45), "one step after another")


async def measure(questions: list[str], wanted: int) -> tuple[list[tuple[float, float]], int]:
    """Both times for each easy question, and how many were tried. An easy answer is streamed without grading."""
    pairs, tried = [], 0
    # Two engines, so that neither finds the other's search in its cache.
    async with open_services(load_settings()) as ours, open_services(load_settings()) as plain:
        ways = [partial(ours.engine.ask, viewer=Viewer.company()), partial(_step_by_step, plain.engine)]
        for way in ways:
            await _first_text(way, "Where do I find the handbook?")
        while tried < len(questions) and len(pairs) < wanted:
            question, tried = questions[tried], tried + 1
            if seconds := await _first_text(ways[0], question):
                pairs.append((seconds, await _first_text(ways[1], question)))
    return pairs, tried


async def _first_text(answer: Callable[..., Awaitable[object]], question: str) -> float | None:
    started, moments = time.perf_counter(), []
    reply = await answer(question, on_text=lambda _: moments.append(time.perf_counter()))
    was_graded = isinstance(reply, Answer) and any(step.step == "grade" for step in reply.trace)
    return moments[0] - started if moments and not was_graded else None


async def _step_by_step(engine: Engine, question: str, on_text: OnText) -> None:
    claude, usage = await engine.claude(), Usage()
    for system in _STEPS:
        await claude.think(usage, system=system, messages=[{"role": "user", "content": question}])
    passages = [hit.passage for hit in await engine.search(question, Viewer.company())]
    await grade(claude, usage, question, passages)
    await write(claude, usage, Brief(question, passages), on_text)
