"""`vouch ingest` and `vouch docs`."""

from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

import typer
from rich.markup import escape

from bot.chat.services import Services
from bot.cli import reindex
from bot.cli.conflicts import warn_of_conflicts
from bot.cli.running import FAILED, WRONG_CALL, Json, exits_with, print_json, run
from bot.cli.showing import progress_bars, say
from ingestion.index import Placement
from ingestion.pipeline import Input, Receipt
from ingestion.sources.credentials import without_credentials
from ingestion.sources.files import absolute
from rag_engine.audience import Viewer, format_audience, parse_audience
from rag_engine.concurrency import for_each
from rag_engine.errors import VouchError
from rag_engine.knowledge.documents import (
    Document,
    document_text,
    file_name,
    find_documents,
    list_documents,
    remove_document,
)
from rag_engine.retrieval.index import serving_index
from rag_engine.text import clean, shorten
from rag_engine.timeline.days import checked_day, today
from rag_engine.timeline.versions import Version, versions_of

commands = typer.Typer()
docs = typer.Typer(help="List, show and remove documents.", no_args_is_help=True)
commands.add_typer(reindex.commands)
commands.add_typer(docs, name="docs")
Source = Annotated[str, typer.Argument(help="A document's path, URL, title or id.")]
_DATES = 6


@commands.command()
def ingest(
    targets: Annotated[list[str], typer.Argument(metavar="PATH_OR_URL...", help="Files, folders and URLs.")],
    audience: Annotated[
        str | None, typer.Option(help="company, channel:ID or user:ID. A new document defaults to company.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A label. May be repeated.")] = None,
    effective: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM-DD", help="In force from that day. Default: the front matter's date, or now."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Add documents, or bring them up to date."""
    with exits_with(WRONG_CALL, as_json):
        placement = Placement(
            audience=None if audience is None else parse_audience(audience),
            tags=parse_tags(tag),
            effective=None if effective is None else checked_day(effective, "--effective"),
        )
    receipts = run(lambda services: ingest_with_progress(services, targets, placement), as_json)
    if as_json:
        print_json([receipt.public() for receipt in receipts])
    else:
        show_receipts(receipts)
    if any(receipt.status == "failed" for receipt in receipts):
        raise typer.Exit(FAILED)


def parse_tags(tags: list[str] | None) -> dict[str, str]:
    pairs = [clean(tag).partition("=") for tag in tags or []]
    for key, equals, value in pairs:
        if not (key and equals):
            raise VouchError(f"{key + equals + value!r} is not a tag. Write --tag KEY=VALUE.")
    return {key: value for key, _, value in pairs}


async def ingest_with_progress(services: Services, targets: list[str], placement: Placement) -> list[Receipt]:
    inputs = services.ingester.from_terminal(targets)
    await serving_index(services.db, services.settings.embedding_model)  # Its first use has its own progress display.
    with progress_bars() as progress:
        overall = progress.add_task("Documents", total=len(inputs))

        async def one(item: Input) -> Receipt:
            bar = progress.add_task(escape(shorten(Path(item.source).name, 30)), total=None)
            receipt = await services.ingester.ingest(
                item, placement, lambda done, total: progress.update(bar, completed=done, total=total)
            )
            progress.remove_task(bar)
            progress.advance(overall)
            return receipt

        return await ingest_all(services, inputs, one)


async def ingest_all(
    services: Services, inputs: list[Input], ingest_one: Callable[[Input], Awaitable[Receipt]]
) -> list[Receipt]:
    receipts = await for_each(inputs, ingest_one)
    await warn_of_conflicts(services, receipts)
    return receipts


def show_receipts(receipts: list[Receipt]) -> None:
    for receipt in receipts:
        if receipt.status == "failed":
            say(f"failed     {receipt.source}\n           {receipt.reason}", "red")
        elif receipt.status != "unchanged" or receipt.warnings:
            say(f"{receipt.status:<10} {receipt.source} ({_passages(receipt.passages)})")
        for warning in receipt.warnings:
            say(f"           {warning}", "yellow")
    say(", ".join(f"{count} {status}" for status, count in Counter(r.status for r in receipts).items()), "bold")


def _passages(count: int) -> str:
    return f"{count} passage{'s' * (count != 1)}"


@docs.command("list")
def list_(as_json: Json = False) -> None:
    """List every document."""

    async def load(services: Services) -> list[tuple[Document, list[Version]]]:
        found = await list_documents(services.db, Viewer.everything())
        versions = await versions_of(services.db, Viewer.everything(), [document.id for document in found])
        return [(document, versions[document.id]) for document in found if document.id in versions]

    documents = run(load, as_json)
    if as_json:
        print_json([_public(document, versions) for document, versions in documents])
        return
    for document, versions in documents:
        say(f"{document.title} ({_passages(document.passages)}, {format_audience(document.audience)})", "bold")
        say(f"    {document.source}\n    {_dates(versions)}", "dim")
    if not documents:
        say("There are no documents yet. Add some with: vouch ingest PATH_OR_URL")


@docs.command()
def show(
    source: Annotated[str, typer.Argument(help="A document's path, file name, URL, title or id.")],
    as_json: Json = False,
) -> None:
    """Print a document's text as it is indexed."""

    async def load(services: Services) -> tuple[Document, list[Version], str]:
        document = await _named(services, source, by_file_name=True)
        versions = await versions_of(services.db, Viewer.everything(), [document.id])
        return (
            document,
            versions.get(document.id, []),
            await document_text(services.db, Viewer.everything(), document.id),
        )

    document, versions, text = run(load, as_json)
    if as_json:
        print_json(_public(document, versions) | {"text": text})
    else:
        typer.echo(_dates(versions), err=True)  # So that the text alone can be piped.
        say(text)


@docs.command()
def remove(source: Source, as_json: Json = False) -> None:
    """Erase a document, its history, and the stored answers that drew on it."""

    async def erase(services: Services) -> Document:
        document = await _named(services, source)
        async with services.db.transaction() as connection:
            await remove_document(connection, document.id)
        return document

    document = run(erase, as_json)
    if as_json:
        print_json({"source": document.source, "status": "removed"})
    else:
        say(f"Removed {document.source}")


async def _named(services: Services, name: str, *, by_file_name: bool = False) -> Document:
    """`by_file_name` is not for removal, where it could erase a namesake in another folder."""
    name = without_credentials(name) if name.lower().startswith(("http://", "https://")) else name
    db, viewer = services.db, Viewer.everything()
    found = await find_documents(db, viewer, str(absolute(name))) or await find_documents(db, viewer, name)
    if by_file_name and not any(d.source in (name, str(absolute(name))) for d in found):
        found += [d for d in await list_documents(db, viewer) if file_name(d.source) == clean(name) and d not in found]
    if len(found) > 1:
        options = "".join(f"\n  {d.id}  {d.source} ({format_audience(d.audience)})" for d in found)
        raise VouchError(f"{name} names several documents. Give one's id:{options}")
    if not found:
        raise VouchError(f"There is no document {name}. `vouch docs list` shows them all.")
    return found[0]


def _dates(versions: list[Version]) -> str:
    latest = [f"{v.day}{' (in force)' * v.in_force}{' (to come)' * (v.day > today())}" for v in versions[-_DATES:]]
    earlier = [f"{len(versions) - _DATES} earlier"] * (len(versions) > _DATES)
    return f"Versions: {', '.join([*earlier, *latest])}"


def _public(document: Document, versions: list[Version]) -> dict[str, object]:
    fields = document.model_dump(mode="json", exclude={"origin", "owner"})
    dates = [
        {"effective": str(v.day), **v.model_dump(mode="json", include={"recorded_at", "in_force"})} for v in versions
    ]
    return fields | {"audience": format_audience(document.audience), "versions": dates}
