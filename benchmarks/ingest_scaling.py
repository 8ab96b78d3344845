"""Time and memory of `vouch ingest` for one document and for a folder, at 1x and 10x.

Usage: python -m benchmarks.ingest_scaling
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import typer

VOUCH = Path(sys.executable).with_name("vouch")
WORDS = [
    "leave",
    "travel",
    "manager",
    "approval",
    "claim",
    "office",
    "badge",
    "laptop",
    "policy",
    "days",
    "team",
    "pay",
]
SECTIONS = 150


def section(n):
    chance = random.Random(n)
    return (
        f"## Rule {n}\n\n"
        + " ".join(" ".join(chance.choices(WORDS, k=10)).capitalize() + "." for _ in range(4))
        + "\n\n"
    )


def measure(target, env):
    """Processor seconds and peak resident MB, of Vouch and its parser processes together."""
    process = psutil.Popen([VOUCH, "ingest", target], env=env, stdout=subprocess.DEVNULL)
    seconds, peak = {}, 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            seconds |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    assert process.returncode == 0
    return sum(seconds.values()), peak / 2**20


def main():
    with tempfile.TemporaryDirectory() as scratch:
        env = os.environ | {"VOUCH_HOME": f"{scratch}/home", "VOUCH_DATABASE_URL": ""}
        try:
            Path(scratch, "first.md").write_text(section(0))
            measure(f"{scratch}/first.md", env)  # Starts the database, and fetches the model if need be.
            for kind, per_file in (("document", None), ("folder", 5)):
                results = []
                for scale in (1, 10):
                    folder, count = Path(scratch, f"{kind}-{scale}"), SECTIONS * scale
                    folder.mkdir()
                    for first in range(0, count, per_file or count):
                        (folder / f"{first}.md").write_text(
                            "".join(map(section, range(first, first + (per_file or count))))
                        )
                    results.append(measure(folder, env))
                (time_1, memory_1), (time_10, memory_10) = results
                print(
                    f"{kind}: {time_1:.1f} s to {time_10:.1f} s of processor time ({time_10 / time_1:.1f}x), "
                    f"{memory_1:.0f} MB to {memory_10:.0f} MB ({memory_10 / memory_1:.2f}x)"
                )
        finally:
            subprocess.run([VOUCH, "db", "stop"], env=env, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    typer.run(main)
