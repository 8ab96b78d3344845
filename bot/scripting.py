"""The Python API. docs/python.md describes it."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from datetime import date

from bot.background import blocking, in_background
from bot.chat.services import Services
from bot.cli.conflicts import warn_of_conflicts
from bot.results import AskResult, IngestResult, SearchResult
from ingestion.index import Placement
from ingestion.pipeline import Input, Receipt
from rag_engine.answer import Answer
from rag_engine.audience import Viewer, parse_audience
from rag_engine.engine import MAX_TOP_K, checked_question
from rag_engine.errors import VouchError
from rag_engine.knowledge.answers import save_answer
from rag_engine.text import clean
from rag_engine.timeline.days import checked_day

Target = str | os.PathLike[str]
_AT_ONCE = 3  # While one document is read or stored, the others keep the embedder busy.


async def aingest(
    targets: Target | Iterable[Target],
    *,
    audience: str | None = None,
    tags: Mapping[str, str] | None = None,
    effective: date | str | None = None,
) -> list[IngestResult]:
    """Add files, folders and URLs, or bring them up to date. An input that fails has a result too, with the reason.

    `audience` is `company`, `channel:ID` or `user:ID`. Unset, a new document is the company's and others keep theirs.
    `effective` is the day from which the version is in force. Unset, it is the front matter's date, or now.
    """
    names = [os.fspath(target) for target in ([targets] if isinstance(targets, str | os.PathLike) else targets)]
    placement = Placement(
        audience=None if audience is None else parse_audience(audience),
        tags=_checked(tags or {}),
        effective=None if effective is None else checked_day(str(effective), "effective"),
    )

    async def add(services: Services) -> list[Receipt]:
        room = asyncio.Semaphore(_AT_ONCE)

        async def one(item: Input) -> Receipt:
            async with room:
                return await services.ingester.ingest(item, placement)

        receipts = await asyncio.gather(*map(one, services.ingester.from_terminal(names)))
        await warn_of_conflicts(services, receipts)
        return receipts

    return [IngestResult(**receipt.public()) for receipt in await in_background(add)]


async def asearch(query: str, *, top_k: int | None = None, everything: bool = False) -> list[SearchResult]:
    """The passages that best match the query, best first. `everything` adds channels' and people's own documents."""
    checked_question(query)
    if top_k is not None and not (isinstance(top_k, int) and 1 <= top_k <= MAX_TOP_K):
        raise VouchError(f"top_k is {top_k!r}. Give a whole number from 1 to {MAX_TOP_K}.")
    hits = await in_background(lambda services: services.engine.search(query, _viewer(everything), top_k))
    return [SearchResult(**hit.public()) for hit in hits]


async def aask(question: str, *, everything: bool = False) -> AskResult:
    """Answer one question, with citations. `everything` adds channels' and people's own documents."""
    checked_question(question)
    viewer = _viewer(everything)

    async def answer_and_save(services: Services) -> Answer:
        answer = await services.engine.ask(question, viewer)
        async with services.db.transaction() as connection:
            await save_answer(connection, answer, viewer)
        return answer

    return AskResult(**(await in_background(answer_and_save)).public())


ingest = blocking(aingest)
search = blocking(asearch)
ask = blocking(aask)


def _viewer(everything: bool) -> Viewer:
    return Viewer.everything() if everything else Viewer.company()


def _checked(tags: Mapping[str, str]) -> dict[str, str]:
    for key, value in tags.items():
        if not (isinstance(key, str) and isinstance(value, str) and clean(key)):
            raise VouchError(f"{key!r}: {value!r} is not a tag. Give a name and a value, both as text.")
    return {clean(key): clean(value) for key, value in tags.items()}
