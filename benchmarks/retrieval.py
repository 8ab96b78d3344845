"""Ranks the same sets with Vouch and with the peer."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import typer

from benchmarks.harness import print_row, temporary_home
from bot.cli.evaluation import load_corpus, scratch_services, with_progress
from bot.settings import Settings
from ingestion.split import PASSAGE_CHARACTERS, split
from rag_engine.engine import Engine
from rag_engine.evaluation.dataset import Dataset, load_dataset
from rag_engine.evaluation.report import summarise_outcomes
from rag_engine.evaluation.trial import try_question
from rag_engine.settings import SearchSettings


async def rank_with_vouch(settings: Settings, name: str, dataset: Dataset) -> None:
    async with scratch_services(settings) as services:
        await load_corpus(services, dataset.documents)
        runs = {
            "vouch": (services.engine, False),
            "vouch, graph off": (Engine(replace(settings, search=SearchSettings(graph=False)), services.db), False),
        }
        if any(question.history for question in dataset.questions):
            runs["vouch, with history"] = services.engine, True
        for run, (engine, history) in runs.items():
            work = partial(try_question, engine, history=history, ask=False)
            print_row(name, run, summarise_outcomes(await with_progress(name, dataset.questions, work)))


def main(
    folders: list[Path],
    peer: Annotated[bool, typer.Option(help="Also run the peer. Needs the `bench` extra.")] = False,
    passage_characters: int = PASSAGE_CHARACTERS,
) -> None:
    with temporary_home() as settings, patch("ingestion.index.split", partial(split, size=passage_characters)):
        for folder in folders:
            whole = load_dataset(folder)
            dataset = Dataset(whole.documents, [question for question in whole.questions if question.relevant])
            asyncio.run(rank_with_vouch(settings, folder.name, dataset))
            if peer:
                from benchmarks.peer import rank_with_peer

                print_row(folder.name, "peer", summarise_outcomes(rank_with_peer(settings, dataset)))


if __name__ == "__main__":
    typer.run(main)
