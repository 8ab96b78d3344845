"""Prints the speed table, each row as soon as it is measured."""

import asyncio
from enum import StrEnum
from typing import Annotated

import typer

from benchmarks.speed import cold, first_token, graph, ingest, memory, question, recall, search
from benchmarks.speed.rig import Data, Keep, Pages, Rig, Sizes, open_rig
from benchmarks.speed.table import HEADER

ROWS = {
    "ingest": ingest.rows,
    "rerank": search.reranked_rows,
    "scale": search.scale_rows,
    "recall": recall.rows,
    "scale-memory": memory.scale_rows,
    "question": question.rows,
    "cold": cold.rows,
    "first-token": first_token.rows,
    "memory": memory.rows,
    "graph": graph.rows,
}
Name = StrEnum("Name", {name: name for name in ROWS})


async def print_table(rig: Rig, names: list[str]) -> None:
    print(HEADER, flush=True)
    for name in names:
        async for row in ROWS[name](rig):
            print(row, flush=True)


def main(
    data: Data,
    only: Annotated[list[Name] | None, typer.Option(help="Only these rows. May be repeated.")] = None,
    pages: Pages = None,
    passages: Annotated[
        int, typer.Option(min=10, help="The large library. The small one has a tenth.")
    ] = Sizes.passages,
    queries: Annotated[int, typer.Option(min=1, max=200, help="Searches for each p95 and recall.")] = Sizes.queries,
    repeats: Annotated[int, typer.Option(min=1, max=20, help="Scales the samples of the slow rows.")] = Sizes.repeats,
    peer: Annotated[bool, typer.Option(help="Also run the peer. Needs the `bench` extra.")] = True,
    keep: Keep = None,
    reload: Annotated[bool, typer.Option(help="Load Vouch's kept libraries again, from the kept vectors.")] = False,
) -> None:
    with open_rig(data, Sizes(pages, passages, queries, repeats), keep, with_peer=peer) as rig:
        for database in rig.databases():
            if reload and database.startswith("vouch_"):
                rig.drop(database)
        asyncio.run(print_table(rig, [name for name in ROWS if not only or name in only]))


if __name__ == "__main__":
    typer.run(main)
