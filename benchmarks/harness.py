"""What the scripts share: Vouch with no key, in a database of its own."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.model_cache import cache_model_outputs
from bot.settings import Settings, load_settings
from rag_engine.store import cluster


@contextmanager
def temporary_home(*, cached: bool = True) -> Iterator[Settings]:
    if cached:
        cache_model_outputs()
    with tempfile.TemporaryDirectory(prefix="vouch-bench-") as home:
        try:
            yield load_settings(
                home=home, database_url=None, review_mode="auto", ANTHROPIC_API_KEY=None, claude_provider="anthropic"
            )
        finally:
            cluster.stop(Path(home))


def print_row(name: str, system: str, figures: dict[str, Any]) -> None:
    print(json.dumps({"set": name, "run": system, **figures}), flush=True)
