"""`vouch ingest`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.markup import escape

from bot.cli.output import count_passages, late_bar, progress_bars, say
from bot.cli.runner import FAILED, WRONG_CALL, Json, exits_with, print_json, run
from bot.receipts import ingest_with_warnings
from bot.results import IngestResult
from bot.services import Services
from ingestion.embedding.backlog import OnEmbedded
from ingestion.index import Placement
from ingestion.pipeline import Input, Receipt
from ingestion.sources.files import absolute
from ingestion.sources.published import checked_address
from ingestion.sync.folder import published_files
from rag_engine.audience import COMPANY, format_audience, parse_audience
from rag_engine.errors import VouchError
from rag_engine.language import checked_day, clean, shorten

commands = typer.Typer()
AUDIENCES = "company, channel:ID, group:ID or user:ID"
Published = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Where the folder is published, for citations to link to. '' takes it away."),
]
NoWait = Annotated[
    bool, typer.Option("--no-wait", help="Return once the text is searchable by keyword. Workers do the rest.")
]
LEFT_TO_WORKERS = "`vouch serve` or `vouch worker` does the rest. So does this command without --no-wait."


@commands.command()
def ingest(
    targets: Annotated[list[str], typer.Argument(metavar="PATH_OR_URL...", help="Files, folders and URLs.")],
    audience: Annotated[
        str | None, typer.Option(help=f"{AUDIENCES}. A new document defaults to its folder's audience, or company.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A label. May be repeated.")] = None,
    effective: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM-DD", help="In force from that day. Default: the front matter's date, or now."),
    ] = None,
    url: Published = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Add documents, or bring them up to date."""
    with exits_with(WRONG_CALL, as_json):
        placement = Placement(
            audience=None if audience is None else parse_audience(audience),
            tags=parse_tags(tag),
            effective=None if effective is None else checked_day(effective, "--effective"),
        )
        address = None if url is None else checked_address(url)
        if address is not None and (len(targets) > 1 or not targets[0] or "://" in targets[0]):
            raise VouchError("--url is the address of one folder or file. Name just one, or leave --url out.")
    with resumable():
        receipts = run(
            lambda services: ingest_with_progress(services, targets, placement, address, wait=not no_wait), as_json
        )
    if as_json:
        print_json([IngestResult.of(receipt).model_dump() for receipt in receipts])
    else:
        _show_receipts(receipts)
        if no_wait:
            say(f"What is new can be found by keyword. {LEFT_TO_WORKERS}", "dim")
    if any(receipt.status == "failed" for receipt in receipts):
        raise typer.Exit(FAILED)


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Stopped. What is stored so far is kept. Run this command again to finish.", err=True)
        raise


def parse_tags(tags: list[str] | None) -> dict[str, str]:
    parsed = {}
    for tag in map(clean, tags or []):
        key, equals, value = tag.partition("=")
        if not key or not equals:
            raise VouchError(f"{tag!r} is not a tag. Write --tag KEY=VALUE.")
        parsed[key] = value
    return parsed


async def ingest_with_progress(
    services: Services, targets: list[str], placement: Placement, address: str | None = None, *, wait: bool = True
) -> list[Receipt]:
    if address is None:
        inputs = services.ingester.from_terminal(targets)
    else:
        inputs = published_files(services.ingester, str(absolute(targets[0])), address)
    await services.ingester.open_index()  # Its first use has its own progress display.
    with progress_bars() as progress:
        overall = progress.add_task("Documents", total=len(inputs))

        @contextmanager
        def show_bar(one: Input) -> Iterator[OnEmbedded]:
            bar = progress.add_task(escape(shorten(Path(one.source).name, 30)), total=None)
            yield lambda done, total: progress.update(bar, completed=done, total=total)
            progress.remove_task(bar)
            progress.advance(overall)

        embedding = late_bar(progress, "Embedding")
        return await ingest_with_warnings(services, inputs, placement, show_bar, wait=wait, on_embedded=embedding)


def _show_receipts(receipts: list[Receipt]) -> None:
    for receipt in receipts:
        if receipt.status == "failed":
            say(f"failed     {receipt.source}\n           {receipt.reason}", "red")
        elif receipt.status != "unchanged" or receipt.warnings:
            say(f"{receipt.status:<10} {receipt.source} ({count_passages(receipt.passages)}, {_readers(receipt)})")
        for warning in receipt.warnings:
            say(f"           {warning}", "yellow")
    counts = Counter(receipt.status for receipt in receipts)
    summary = ", ".join(f"{count} {status}" for status, count in counts.items())
    audiences = Counter(_readers(receipt) for receipt in receipts if receipt.audience)
    if len(audiences) == 1:
        summary += f" ({audiences.popitem()[0]})"
    elif audiences:
        summary += f" ({', '.join(f'{count} {readers}' for readers, count in audiences.items())})"
    say(summary, "bold")


def _readers(receipt: Receipt) -> str:
    return f"for {format_audience(receipt.audience or COMPANY)}"
