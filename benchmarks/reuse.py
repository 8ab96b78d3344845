"""How often a paraphrase gets the verified answer, and how often a near miss does."""

import argparse
import asyncio
import csv
from collections import Counter
from pathlib import Path

from benchmarks.harness import print_row
from rag_engine.models.encoders import load_embedder, load_reranker
from rag_engine.retrieval.matching import best_match
from rag_engine.settings import DEFAULT_EMBEDDER, SearchSettings


async def measure(name: str, *, show_errors: bool) -> None:
    embedder, reranker = load_embedder(DEFAULT_EMBEDDER), load_reranker(SearchSettings().rerank_model)
    with Path(__file__).with_name(f"reuse_{name}.tsv").open(encoding="utf-8") as file:
        pairs = list(csv.DictReader(file, delimiter="\t"))
    seen, reused = Counter[bool](), Counter[bool]()
    for pair in pairs:
        same = pair["kind"] == "same"
        matched = await best_match(embedder, reranker, pair["asked"], [pair["verified"]]) is not None
        seen[same] += 1
        reused[same] += matched
        if show_errors and matched != same:
            print(*pair.values(), sep=" | ")
    for same, label in ((True, "paraphrases"), (False, "near misses")):
        print_row(name, label, {"pairs": seen[same], "reused": reused[same]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", choices=("tuning", "held_out"))
    parser.add_argument("--errors", action="store_true", help="list the pairs that went wrong")
    arguments = parser.parse_args()
    asyncio.run(measure(arguments.pairs, show_errors=arguments.errors))
