"""How often a rewording sees the reviewer's answer, and how often a near miss is given it as sure."""

import argparse
import asyncio
import csv
from collections import Counter
from pathlib import Path
from uuid import UUID

from benchmarks.harness import print_row, temporary_home
from bot.app import open_services
from bot.settings import Settings
from ingestion.index import Placement
from rag_engine.answer import Answer, Draft
from rag_engine.audience import COMPANY, Viewer
from rag_engine.knowledge import verify

_SAMPLES = Path(__file__).parents[1] / "bot/samples"
_OUTCOMES = ("verified", "with caution", "another's verified", "another's with caution", "none")


def outcome(answer: Answer, wanted: UUID) -> str:
    if answer.verification:
        return "verified" if answer.verification.id == wanted else "another's verified"
    if answer.similar_id:
        return "with caution" if answer.similar_id == wanted else "another's with caution"
    return "none"


async def measure(settings: Settings, name: str, *, show_errors: bool) -> None:
    with Path(__file__).with_name("sets").joinpath(f"rewordings_{name}.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    counts = {same: Counter(dict.fromkeys(_OUTCOMES, 0)) for same in ("yes", "no")}
    async with open_services(settings) as services:
        # The sample handbook covers some of the same subjects, so its answers compete with the reviewers'.
        for sample in services.ingester.from_terminal([str(_SAMPLES)]):
            await services.ingester._store(sample, Placement())
        verified = {}
        async with services.db.transaction() as connection:
            for question, text in {row["verified"]: row["answer"] for row in rows}.items():
                verified[question] = await verify(connection, question, Draft(text=text), COMPANY, None, None)
        for row in rows:
            answer = await services.engine.ask(row["asked"], Viewer.company())
            got = outcome(answer, verified[row["verified"]])
            counts[row["same"]][got] += 1
            is_right = got in ("verified", "with caution") if row["same"] == "yes" else not answer.verification
            if show_errors and not is_right:
                print(row["same"], got, answer.status, row["verified"], row["asked"], sep=" | ")
    for same, label in (("yes", "rewordings"), ("no", "near misses")):
        print_row(name, label, {"questions": counts[same].total(), **counts[same]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=("tuning", "held_out"))
    parser.add_argument("--errors", action="store_true", help="list the questions that went wrong")
    arguments = parser.parse_args()
    with temporary_home() as home:
        asyncio.run(measure(home, arguments.set, show_errors=arguments.errors))
