"""Runs one function in this new process. The call comes pickled on standard input, and the result leaves likewise."""

import asyncio
import inspect
import os
import pickle
import pkgutil
import sys

if __name__ == "__main__":
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # Whatever a library prints must not get into the result.
        name, arguments = pickle.load(sys.stdin.buffer)
        result = pkgutil.resolve_name(f"benchmarks.speed.{name}")(*arguments)
        pickle.dump(asyncio.run(result) if inspect.iscoroutine(result) else result, output)
