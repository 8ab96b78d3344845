"""Fits `confidence.WEIGHTS`, and scores each set with weights that were fitted without it."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import typer
from sklearn.linear_model import LogisticRegression

from benchmarks.examples import Example, from_handbook, from_set
from benchmarks.harness import print_row, temporary_home
from bot.cli.evaluation import load_corpus, scratch_services, with_progress
from bot.services import Services
from bot.settings import Settings
from rag_engine.answering import confidence
from rag_engine.evaluation.dataset import Dataset, load_dataset
from rag_engine.evaluation.report import summarise_outcomes
from rag_engine.evaluation.trial import Outcome, try_question

_SETS = ("mtrag", "hotpotqa", "squad2", "xquad-zh")
_SQUAD_QUESTIONS, _LOOK_ALIKES = 400, 200


def fit(examples: list[Example]) -> dict[str, dict[str, float]]:
    weights = _regressions(examples)
    if "terms" not in weights:  # With the only Chinese set held out, English stands in, as if it were unreadable.
        unread = (replace(one, excerpts=[replace(one.excerpts[0], logit=None)]) for one in examples)
        weights |= _regressions(unread)
    return weights


def _regressions(examples: Iterable[Example]) -> dict[str, dict[str, float]]:
    groups = defaultdict(list)
    for example in examples:
        kind, inputs = confidence.signals(example.results, example.excerpts)
        groups[kind].append((inputs, example.right))
    weights = {}
    for kind, rows in groups.items():
        model = LogisticRegression(C=100, fit_intercept=False, max_iter=2000)
        model.fit([list(inputs.values()) for inputs, _ in rows], [right for _, right in rows])
        weights[kind] = dict(zip(rows[0][0], model.coef_[0].round(2).tolist(), strict=True))
    return weights


def _only(dataset: Dataset, count: int, *, unanswerable: bool) -> Dataset:
    questions = [question for question in dataset.sample(None).questions if question.unanswerable == unanswerable]
    return replace(dataset, questions=questions[:count])


async def _ask(services: Services, dataset: Dataset) -> list[Outcome]:
    return await with_progress("Questions", dataset.questions, partial(try_question, services.engine))


async def hold_out(settings: Settings, data: Path) -> None:
    sets = {name: load_dataset(data / name).without_half() for name in _SETS}
    sets["squad2"] = _only(sets["squad2"], _SQUAD_QUESTIONS, unanswerable=False)
    async with AsyncExitStack() as stack:
        spaces = {name: await stack.enter_async_context(scratch_services(settings)) for name in (*sets, "handbook")}
        examples = {"handbook": await from_handbook(spaces["handbook"], data / "handbook/pages")}
        for name, dataset in sets.items():
            await load_corpus(spaces[name], dataset.documents)
            examples[name] = await from_set(spaces[name], dataset)
        print_row("all", "fit", {"weights": fit([one for group in examples.values() for one in group])})

        pooled = defaultdict(list)
        for name, dataset in sets.items():
            held_out = fit([one for other, group in examples.items() if other != name for one in group])
            for run, weights in (("held out", held_out), ("shipped weights", {})):
                with patch.dict(confidence.WEIGHTS, weights):
                    outcomes = await _ask(spaces[name], dataset)
                print_row(name, run, summarise_outcomes(outcomes))
                pooled[run] += outcomes
        for run, outcomes in pooled.items():
            print_row("pooled", run, summarise_outcomes(outcomes))


async def look_alikes(settings: Settings, data: Path) -> None:
    """Over the whole corpus, so that the paragraph which each question imitates is there."""
    dataset = _only(load_dataset(data / "squad2"), _LOOK_ALIKES, unanswerable=True)
    async with scratch_services(settings) as services:
        await load_corpus(services, dataset.documents)
        print_row("squad2", "look-alikes", summarise_outcomes(await _ask(services, dataset))["unanswerable"])


def main(data: Path) -> None:
    with temporary_home() as settings:
        asyncio.run(hold_out(settings, data))
        asyncio.run(look_alikes(settings, data))


if __name__ == "__main__":
    typer.run(main)
