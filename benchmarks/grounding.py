"""How many responses that people rated unfaithful have a figure or a quote that their sources lack."""

import json
from pathlib import Path

import typer

from benchmarks.harness import print_row
from rag_engine.answering.ground.facts import unfounded
from rag_engine.evaluation.metrics import mean


def main(folder: Path) -> None:
    with (folder / "examples.jsonl").open(encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    flags = [bool(unfounded(row["response"], "\n".join([*row["passages"], row["question"]]))) for row in rows]
    for label in ("supported", "fully_supported"):
        pairs = [(flagged, not row[label]) for flagged, row in zip(flags, rows, strict=True)]
        figures = {
            "responses": len(rows),
            "unfaithful": sum(bad for _, bad in pairs),
            "flagged": sum(flags),
            "precision": mean(bad for flagged, bad in pairs if flagged),
            "recall": mean(flagged for flagged, bad in pairs if bad),
        }
        print_row(folder.name, f"not {label}", figures)


if __name__ == "__main__":
    typer.run(main)
