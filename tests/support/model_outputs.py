"""The real models run, but hundreds of tests give them the same texts, so a run's workers share the outputs."""

import sqlite3
import threading
from contextlib import closing, contextmanager
from hashlib import sha256

import numpy as np
import pytest

from rag_engine.models import Runtime


class Outputs:
    def __init__(self, connection):
        self._connection, self._turn = connection, threading.Lock()
        connection.execute("PRAGMA synchronous = off")
        connection.execute("CREATE TABLE IF NOT EXISTS outputs (key blob PRIMARY KEY, output blob)")

    def get(self, key):
        with self._turn:
            rows = self._connection.execute("SELECT output FROM outputs WHERE key = ?", [key]).fetchall()
        return np.frombuffer(rows[0][0], np.float32).copy() if rows else None

    def put(self, key, output):
        with self._turn:
            self._connection.execute("INSERT OR IGNORE INTO outputs VALUES (?, ?)", [key, output.tobytes()])


def is_intact(runtime):
    """Whether its card's checksums say which model it is, and no test has replaced the call that runs it."""
    return runtime.card.checksums and getattr(runtime._session.run, "__self__", None) is runtime._session


@contextmanager
def shared_outputs(path):
    compute = Runtime._run

    def run(runtime, one):
        if not is_intact(runtime):
            return compute(runtime, one)
        key = sha256(ascii((runtime.card.checksums, runtime.card.window, one)).encode()).digest()
        if (output := outputs.get(key)) is None:
            outputs.put(key, output := compute(runtime, one))
        return output

    connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
    with closing(connection), pytest.MonkeyPatch.context() as patch:
        outputs = Outputs(connection)
        patch.setattr(Runtime, "_run", run)
        yield
