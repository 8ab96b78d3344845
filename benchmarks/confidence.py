"""Fits the weights of `retrieval/sentences.py` and `answering/confidence.toml`, and tries them on each set left out."""

import asyncio
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from unittest.mock import patch

import typer

from benchmarks.examples import Example, from_set, from_typed
from benchmarks.fitting import fit_confidence, fit_ranking, is_right, ranked_again
from benchmarks.harness import print_row, temporary_home
from benchmarks.typed_sets import ingest_pages, tuning_sets
from bot.cli.evaluation import load_corpus, scratch_services
from bot.settings import Settings
from rag_engine.answering import confidence
from rag_engine.evaluation.dataset import Dataset, load_dataset
from rag_engine.retrieval import sentences as ranking

_PUBLIC_QUESTIONS = {"clapnq": 240, "squad2": 160, "mtrag": 120, "hotpotqa": 80, "xquad-zh": 300}


def _public_set(folder: Path) -> Dataset:
    """Half of the documents are removed to make unanswerable questions, unless the set brings real ones."""
    dataset = load_dataset(folder)
    if folder.name != "clapnq":
        dataset = dataset.without_half()
        dataset = replace(dataset, questions=[question for question in dataset.questions if not question.unanswerable])
    return dataset.sample(_PUBLIC_QUESTIONS[folder.name])


async def collect(settings: Settings, data: Path) -> dict[str, list[Example]]:
    examples = {}
    for pages, same_library in groupby(tuning_sets(data), key=lambda one: one.pages):
        async with scratch_services(settings) as services:
            sources = await ingest_pages(services, pages)
            for one in same_library:
                examples[one.name] = await from_typed(services, sources, one.questions)
    for name in _PUBLIC_QUESTIONS:
        dataset = _public_set(data / name)
        async with scratch_services(settings) as services:
            await load_corpus(services, dataset.documents)
            examples[name] = await from_set(services, dataset)
    return examples


def report(examples: dict[str, list[Example]]) -> None:
    everything = list(chain(*examples.values()))
    ranking.WEIGHTS.update(fit_ranking(everything))
    print_row("all", "ranking", ranking.WEIGHTS)
    print_row("all", "confidence", fit_confidence(everything))
    for name, own in examples.items():
        others = [example for other, group in examples.items() if other != name for example in group]
        left_out = [ranked_again(example) for example in own if example.sentences]
        with patch.dict(confidence.WEIGHTS, fit_confidence(others)):
            chances = [confidence.evidence_confidence(one.results, one.sentences) for one in left_out]
        sure = [is_right(one) for one, chance in zip(left_out, chances, strict=True) if chance >= confidence.DELIVER]
        figures = {"searches": len(own), "right": sum(map(is_right, left_out)), "answered": len(sure)}
        print_row(name, "left out", figures | {"answered_and_right": sum(sure)})


def main(data: Path) -> None:
    with temporary_home() as settings:
        report(asyncio.run(collect(settings, data)))


if __name__ == "__main__":
    typer.run(main)
