"""Keeps one Vouch open for the Python API, on a thread of its own.

A connection pool belongs to one event loop. With a loop of its own, it serves plain scripts, threads, notebooks and any
number of callers' loops alike.
"""

import asyncio
import atexit
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import AsyncExitStack
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import psycopg

from bot.app import open_services
from bot.services import Services
from bot.settings import load_settings
from rag_engine import outages
from rag_engine.errors import VouchError

P = ParamSpec("P")
T = TypeVar("T")


class _Host:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._stack = AsyncExitStack()
        self._opening = asyncio.Lock()
        self._services: Services | None = None
        self._calls: set[asyncio.Task[Any]] = set()
        self._thread = threading.Thread(target=self.loop.run_forever, name="vouch", daemon=True)
        self._thread.start()

    def submit(self, call: Coroutine[Any, Any, T]) -> Future[T]:
        async def tracked() -> T:
            if task := asyncio.current_task():
                self._calls.add(task)
                task.add_done_callback(self._calls.discard)
            return await call

        return asyncio.run_coroutine_threadsafe(tracked(), self.loop)

    async def with_services(self, work: Callable[[Services], Awaitable[T]]) -> T:
        try:
            async with self._opening:
                if self._services is None:
                    self._services = await self._stack.enter_async_context(open_services(load_settings()))
            return await work(self._services)
        except psycopg.OperationalError as error:
            raise VouchError(outages.explain(error)) from error

    def close(self) -> None:
        async def release() -> None:
            for call in self._calls:
                call.cancel()
            await asyncio.gather(*self._calls, return_exceptions=True)
            await self._stack.aclose()

        try:
            asyncio.run_coroutine_threadsafe(release(), self.loop).result()
        finally:
            self.loop.call_soon_threadsafe(self.loop.stop)
            self._thread.join()
            self.loop.close()


_host: _Host | None = None
_changing = threading.Lock()
_owner: int | None = None
"""The process that made the first call. A fork of it lacks the threads of the loop and the models, and would hang."""


def _submit(call: Callable[[_Host], Coroutine[Any, Any, T]]) -> Future[T]:
    global _host, _owner
    if _owner is None:
        _owner = os.getpid()
    if _owner != os.getpid():
        raise VouchError(
            "This process was forked after Vouch had started. Use the start method `spawn`, or fork first."
        )
    with _changing:
        if _host is None:
            _host = _Host()
        return _host.submit(call(_host))


async def in_background(work: Callable[[Services], Awaitable[T]]) -> T:
    """Do the work on Vouch's thread. The first call reads the settings and connects."""
    if _host and _host.loop is asyncio.get_running_loop():
        return await _host.with_services(work)
    return await asyncio.wrap_future(_submit(lambda host: host.with_services(work)))


def blocking(call: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The plain form of a function that is named `aNAME`."""

    @wraps(call)
    def wait(*args: P.args, **kwargs: P.kwargs) -> T:
        result = _submit(lambda _: call(*args, **kwargs))
        try:
            return result.result()
        finally:
            result.cancel()  # After Ctrl-C, the work would otherwise go on.

    wait.__name__ = wait.__qualname__ = call.__name__.removeprefix("a")
    return wait


@atexit.register
def close() -> None:
    """Cancel calls that are running, and release the connections. The next call reads the settings again."""
    global _host
    if _owner != os.getpid():
        return
    with _changing:
        if host := _host:
            try:
                host.close()
            finally:
                _host = None
