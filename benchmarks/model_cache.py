"""Keeps the local models' outputs on disk, so that a second run measures again without computing them again."""

import sqlite3
from collections.abc import Sequence

import numpy as np
import platformdirs

from rag_engine.language.text import digest
from rag_engine.models.runtime import Input, Runtime, Vector


def cache_model_outputs() -> None:
    """This changes no score, as the runtime's output for a text does not depend on the other texts."""
    path = platformdirs.user_cache_path("vouch", ensure_exists=True) / "benchmarks.db"
    db = sqlite3.connect(path, isolation_level=None, timeout=60)
    db.executescript(
        "PRAGMA journal_mode = wal; PRAGMA synchronous = off;"
        "CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)"
    )
    compute = Runtime.run

    async def run(self: Runtime, inputs: Sequence[Input], *, bulk: bool = False) -> list[Vector]:
        keys = {one: digest(f"{self._graph}{one!r}") for one in inputs}
        rows = {one: db.execute("SELECT value FROM outputs WHERE key = ?", [keys[one]]).fetchone() for one in keys}
        known = {one: row[0] for one, row in rows.items() if row}
        missing = [one for one in keys if one not in known]
        for one, output in zip(missing, await compute(self, missing, bulk=bulk), strict=True):
            known[one] = output.tobytes()
            db.execute("INSERT OR IGNORE INTO outputs VALUES (?, ?)", [keys[one], known[one]])
        return [np.frombuffer(known[one], dtype=np.float32) for one in inputs]

    Runtime.run = run  # type: ignore[method-assign]
