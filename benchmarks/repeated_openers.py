"""Time to read, mask and split 100 KB of an opener that is never closed, as a multiple of the time for prose.

Usage: python -m benchmarks.repeated_openers
"""

import time

from ingestion.content import RawDocument
from ingestion.readers import read
from ingestion.redact import redact
from ingestion.split import Load, split
from rag_engine.language.masking import DEFAULT_KINDS
from rag_engine.models.encoders import load_embedder
from rag_engine.settings import DEFAULT_EMBEDDER

PROSE = "Staff book their leave in the portal, and a manager approves it within five days. "
OPENERS = ["[", "<!-- ", "-----BEGIN PRIVATE KEY-----"]
SUFFIXES = [".md", ".txt"]
SIZE = 100_000
RUNS = 3


def seconds(repeated: str, suffix: str, load: Load) -> float:
    """The least processor time of a few runs."""
    raw = RawDocument("sample", f"sample{suffix}", (repeated * (SIZE // len(repeated))).encode())
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        split(redact(read(raw), DEFAULT_KINDS), load)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    load = load_embedder(DEFAULT_EMBEDDER).load
    for suffix in SUFFIXES:
        prose = seconds(PROSE, suffix, load)
        print(f"{suffix:<5} {'prose':<32} {prose:6.2f} s")
        for opener in OPENERS:
            taken = seconds(opener, suffix, load)
            print(f"{suffix:<5} {opener!r:<32} {taken:6.2f} s {taken / prose:6.1f}x")


if __name__ == "__main__":
    main()
