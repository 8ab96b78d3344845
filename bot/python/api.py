"""The Python API. docs/reference/python.md describes it."""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any, get_args

from bot.python.background import blocking, in_background
from bot.receipts import ingest_with_warnings
from bot.results import AskResult, IngestResult, SearchResult
from bot.services import Services
from ingestion.index import Placement
from ingestion.pipeline import Receipt
from rag_engine.audience import Viewer, parse_audience
from rag_engine.engine import MAX_TOP_K, checked_question
from rag_engine.errors import VouchError
from rag_engine.language import checked_day, clean, end_of
from rag_engine.settings import Layer

if TYPE_CHECKING:
    from rag_engine.retrieval.retriever import HitNode

Target = str | os.PathLike[str]


async def aingest(
    targets: Target | Iterable[Target],
    *,
    audience: str | None = None,
    tags: Mapping[str, str] | None = None,
    effective: date | str | None = None,
    wait: bool = True,
) -> list[IngestResult]:
    """Add files, folders and URLs, or bring them up to date. An input that fails has a result too, with the reason.

    `audience` is `company`, `channel:ID`, `group:ID` or `user:ID`. Unset, a new document gets its folder's audience, or
    else the company, and others keep theirs.
    `effective` is the day from which the version is in force. Unset, it is the front matter's date, or now.
    With `wait=False` it returns once they are searchable by keyword, and leaves the rest to the workers.
    """
    if isinstance(targets, str | os.PathLike):
        targets = [targets]
    names = [os.fspath(target) for target in targets]
    placement = Placement(
        audience=None if audience is None else parse_audience(audience),
        tags=_checked_tags(tags or {}),
        effective=None if effective is None else checked_day(str(effective), "effective"),
    )

    async def add(services: Services) -> list[Receipt]:
        await services.ingester.open_index()  # A wrong setting fails the whole call.
        return await ingest_with_warnings(services, services.ingester.from_terminal(names), placement, wait=wait)

    return [IngestResult.of(receipt) for receipt in await in_background(add)]


async def asearch(
    query: str,
    *,
    top_k: int | None = None,
    everything: bool = False,
    as_of: date | str | None = None,
    layer: Layer | None = None,
) -> list[SearchResult]:
    """The passages that best match the query, best first. `everything` adds channels' and people's own documents."""
    nodes = await aretrieve(query, top_k=top_k, everything=everything, as_of=as_of, layer=layer)
    return [SearchResult.of(node.hit) for node in nodes]


async def aretrieve(
    query: str, *, top_k: int | None, everything: bool, as_of: date | str | None = None, layer: Layer | None = None
) -> list["HitNode"]:
    """The engine's nodes, from which `search` and `VouchRetriever` both make their results."""
    checked_question(query)
    if top_k is not None and not (isinstance(top_k, int) and 1 <= top_k <= MAX_TOP_K):
        raise VouchError(f"top_k is {top_k!r}. Give a whole number from 1 to {MAX_TOP_K}.")
    viewer = _viewer(everything)
    options = _options(as_of, layer)
    return await in_background(lambda services: services.engine.retrieve(query, viewer, top_k, **options))


async def aask(
    question: str, *, everything: bool = False, as_of: date | str | None = None, layer: Layer | None = None
) -> AskResult:
    """Answer one question, with citations. `everything` adds channels' and people's own documents."""
    checked_question(question)
    viewer = _viewer(everything)
    options = _options(as_of, layer)
    answer = await in_background(lambda services: services.ask_and_save(question, viewer, **options))
    return AskResult.of(answer)


ingest = blocking(aingest)
search = blocking(asearch)
retrieve = blocking(aretrieve)
ask = blocking(aask)


def _viewer(everything: bool) -> Viewer:
    if everything not in (True, False, None):  # The text "false" would open private documents.
        raise VouchError(f"everything is {everything!r}. Give True or False.")
    return Viewer.everything() if everything else Viewer.company()


def _options(as_of: date | str | None, layer: Layer | None) -> dict[str, Any]:
    if layer not in (None, *get_args(Layer)):
        raise VouchError(f"layer is {layer!r}. Give one of {', '.join(get_args(Layer))}, or leave it out.")
    if as_of is None:
        return {"layer": layer}
    return {"layer": layer, "as_of": end_of(checked_day(str(as_of), "as_of"))}


def _checked_tags(tags: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(tags, Mapping):
        raise VouchError(f'tags is {tags!r}. Give a dict, such as {{"team": "people"}}.')
    for key, value in tags.items():
        if not (isinstance(key, str) and isinstance(value, str) and clean(key)):
            raise VouchError(f"{key!r}: {value!r} is not a tag. Give a name and a value, both as text.")
    return {clean(key): clean(value) for key, value in tags.items()}
