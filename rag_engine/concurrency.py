"""Works through a list, a few items at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")
_WORKERS = 3  # Enough for the models and the database to work at the same time.


async def for_each(
    items: Sequence[T], work: Callable[[T], Awaitable[U]], on_done: Callable[[], None] = lambda: None
) -> list[U]:
    """The results in order. After a failure nothing is still running."""
    waiting = enumerate(items)
    results: dict[int, U] = {}

    async def worker() -> None:
        for position, item in waiting:
            results[position] = await work(item)
            on_done()

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(_WORKERS):
                group.create_task(worker())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[position] for position in range(len(items))]
