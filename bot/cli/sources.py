"""`vouch sources`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

import typer
from rich.markup import escape

from bot.cli.ingest import AUDIENCES, LEFT_TO_WORKERS, NoWait, Published, parse_tags, resumable
from bot.cli.output import count_passages, late_bar, progress_bars, say
from bot.cli.runner import FAILED, WRONG_CALL, Json, configured, exits_with, print_json, run
from bot.services import Services
from bot.sources import checked_exclusions, locate_for_terminal
from ingestion.index import Placement
from ingestion.pipeline import Ingester
from ingestion.sources.credentials import without_credentials
from ingestion.sources.files import absolute
from ingestion.sources.published import checked_address
from ingestion.sync import absences, records
from ingestion.sync.intervals import format_interval, parse_interval
from ingestion.sync.progress import OnProgress, Progress
from ingestion.sync.records import PermissionsReport, Result, Source
from ingestion.sync.scope import resolve
from rag_engine.audience import COMPANY, Viewer, format_audience, parse_audience
from rag_engine.errors import VouchError
from rag_engine.knowledge import unembedded_by_source
from rag_engine.knowledge.conflicts import SHORT_ID
from rag_engine.language import shorten
from rag_engine.store import Database

commands = typer.Typer()
sources = typer.Typer(help="Keep folders, websites, drives and wikis in sync.", no_args_is_help=True)
commands.add_typer(sources, name="sources")
_NAME_HELP = "A source's path, URL, name or id."
_COLOURS = {"synced": "green", "partial": "yellow", "failed": "red"}


@sources.command()
def add(
    target: Annotated[
        str,
        typer.Argument(
            metavar="FOLDER_URL_OR_NAME", help="A folder, a page, a sitemap, or a connector's or a reader's name."
        ),
    ],
    audience: Annotated[str | None, typer.Option(help=f"{AUDIENCES}. A new source defaults to company.")] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A label. May be repeated.")] = None,
    every: Annotated[str | None, typer.Option(help="How often to sync: 15m, 6h, 1d. A new source gets 1h.")] = None,
    page_limit: Annotated[int | None, typer.Option(min=1, max=1_000_000, help="The most pages of a website.")] = None,
    url: Published = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="A folder, a file or a pattern to leave out. May be repeated. '' clears."),
    ] = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Add a source and sync it. Adding it again changes the options that are given."""
    with exits_with(WRONG_CALL, as_json):
        placement = Placement(audience=None if audience is None else parse_audience(audience), tags=parse_tags(tag))
        interval = None if every is None else parse_interval(every)
        address = None if url is None else checked_address(url)
    with exits_with(FAILED, as_json):
        kind, location = locate_for_terminal(target, configured(as_json).sync)
    with exits_with(WRONG_CALL, as_json):
        if page_limit and kind != "website":
            raise VouchError("--page-limit is for websites. Leave it out.")
        if address and kind != "folder":
            raise VouchError("--url is for folders. Leave it out.")
        patterns = checked_exclusions(kind, location, exclude or [])

    async def add_and_sync(services: Services) -> Source:
        async with services.db.transaction() as connection:
            source = await records.save_source(
                connection, kind, location, placement, interval, page_limit, address, patterns
            )
        async with _progress(services.ingester, source) as show:
            result, kept = await services.syncer.sync_added(source.id, show, wait=not no_wait)
        if not kept:
            raise VouchError(f"{result.reason} The source was not added.")
        return await _after(services.db, source, result)

    with resumable():
        source = run(add_and_sync, as_json)
    if as_json:
        print_json(_public(source))
    else:
        _show(source)
        if no_wait:
            say(f"What is new can be found by keyword. {LEFT_TO_WORKERS}", "dim")
    _exit_if_failed([source])


@sources.command("list")
def list_(as_json: Json = False) -> None:
    """List every source, with the result of its last sync."""

    async def look(services: Services) -> list[tuple[Source, int]]:
        db, viewer = services.db, Viewer.everything()
        waiting = {source: one.passages for source, one in (await unembedded_by_source(db, viewer)).items()}
        return [(source, waiting.get(source.id, 0)) for source in await records.list_sources(db, viewer)]

    found = run(look, as_json)
    if as_json:
        print_json([_public(source) | {"unembedded": unembedded} for source, unembedded in found])
        return
    for source, unembedded in found:
        _show(source, problems=3)
        if unembedded:
            say(f"    embedding: {count_passages(unembedded)} can be found only by keyword so far", "yellow")
    if not found:
        say("There are no sources yet. Add one with: vouch sources add FOLDER_URL_OR_NAME")


@sources.command()
def sync(
    names: Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help=_NAME_HELP)] = None,
    full: Annotated[bool, typer.Option("--full", help="Also read the documents that seem unchanged.")] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Sync these sources now, or all of them."""

    async def sync_each(services: Services) -> list[Source]:
        chosen = [await _named(services.db, name) for name in names or []]
        synced = []
        for source in chosen or await records.list_sources(services.db, Viewer.everything()):
            async with _progress(services.ingester, source) as show:
                result = await services.syncer.sync(source.id, full=full, on_progress=show, wait=not no_wait)
            synced.append(await _after(services.db, source, result))
        return synced

    with resumable():
        synced = run(sync_each, as_json)
    if as_json:
        print_json([_public(source) for source in synced])
    elif synced:
        for source in synced:
            _show(source)
        if no_wait:
            say(f"What is new can be found by keyword. {LEFT_TO_WORKERS}", "dim")
    else:
        say("There are no sources to sync.")
    _exit_if_failed(synced)


@sources.command()
def confirm(name: Annotated[str, typer.Argument(metavar="SOURCE", help=_NAME_HELP)], as_json: Json = False) -> None:
    """Confirm that the many documents which vanished at the last sync are really gone."""

    async def believe(services: Services) -> tuple[Source, int]:
        source = await _named(services.db, name)
        async with services.db.transaction(long=True) as connection:
            return source, await absences.confirm_removal(connection, source.id)

    source, count = run(believe, as_json)
    if as_json:
        print_json({"source": source.location, "status": "confirmed", "documents": count})
    elif count:
        days = configured(as_json).sync.grace_days
        say(f"Confirmed the removal of {_documents(count)}. They are erased {days:g} days after they vanished.")
    else:
        say(f"No removal is waiting to be confirmed in {source.location}.")


@sources.command()
def decline(name: Annotated[str, typer.Argument(metavar="SOURCE", help=_NAME_HELP)], as_json: Json = False) -> None:
    """Keep the many documents which vanished at the last sync, until they return or you confirm their removal."""

    async def spare(services: Services) -> tuple[Source, int]:
        source = await _named(services.db, name)
        async with services.db.transaction(long=True) as connection:
            return source, await absences.decline_removal(connection, source.id)

    source, count = run(spare, as_json)
    if as_json:
        print_json({"source": source.location, "status": "declined", "documents": count})
    elif count:
        say(f"Kept {_documents(count)}. `vouch sources confirm {source.short_id}` removes them after all.")
    else:
        say(f"No removal is waiting to be declined in {source.location}.")


@sources.command()
def remove(name: Annotated[str, typer.Argument(metavar="SOURCE", help=_NAME_HELP)], as_json: Json = False) -> None:
    """Stop syncing a source, and erase its documents."""

    async def erase(services: Services) -> tuple[Source, int]:
        source = await _named(services.db, name)
        async with services.db.transaction() as connection:
            return source, await records.remove_source(connection, source.id)

    source, count = run(erase, as_json)
    if as_json:
        print_json({"source": source.location, "status": "removed", "documents": count})
    else:
        say(f"Removed {source.location} and its {_documents(count)}")
        if (kept := source.documents + source.missing - count) > 0:
            say(f"Kept {_documents(kept)}, with the same audience, that Vouch also has from elsewhere.")


async def _named(db: Database, name: str) -> Source:
    spellings = []
    if name:
        spellings = [name, resolve("", name) or str(absolute(name))]
    for candidate in spellings:
        found = await records.find_sources(db, Viewer.everything(), candidate)
        if len(found) == 1:
            return found[0]
        if found:
            options = "".join(f"\n  {s.short_id}  {s.location} ({format_audience(s.audience)})" for s in found)
            raise VouchError(f"That names several sources. Give one's id:{options}")
    raise VouchError(f"There is no source {without_credentials(name)}. `vouch sources list` shows them all.")


@asynccontextmanager
async def _progress(ingester: Ingester, source: Source) -> AsyncIterator[OnProgress]:
    await ingester.open_index()  # Its first use has its own progress display.
    with progress_bars() as progress:
        bar = progress.add_task(escape(shorten(source.location, 40)), total=None)
        embedding = late_bar(progress, "Embedding")

        def show(at: Progress) -> None:
            if at.stage == "embedding":
                embedding(at.done, at.total)
            else:
                progress.update(bar, completed=at.done, total=at.total)

        yield show


async def _after(db: Database, source: Source, result: Result) -> Source:
    """The source as its sync left it."""
    found = await records.find_sources(db, Viewer.everything(), str(source.id))
    if found:
        source = found[0]
    return source.model_copy(update={"result": result})


def _exit_if_failed(synced: list[Source]) -> None:
    if any(source.result and (source.result.status == "failed" or source.result.failed) for source in synced):
        raise typer.Exit(FAILED)


def _show(source: Source, problems: int | None = None) -> None:
    audience = format_audience(source.audience)
    if source.permissions:
        audience = "its own permissions" if source.audience == COMPANY else f"{audience} and its own permissions"
    facts = f"{_documents(source.documents)}, {audience}, every {format_interval(source.every)}"
    say(f"{source.short_id}  {source.location} ({source.kind}, {facts})", "bold")
    if source.url:
        say(f"    published at {source.url}", "dim")
    if source.exclude:
        say(f"    excludes {', '.join(source.exclude)}", "dim")
    for audience, count in source.narrower.items():
        say(f"    narrower for {_documents(count)}: {format_audience(audience)}", "dim")
    if source.missing:
        say(f"    hidden, and not erased yet: {_documents(source.missing)} that vanished", "dim")
    if source.permissions:
        _show_permissions(source.permissions, problems)
    result = source.result
    if not result:
        say("    not synced yet", "dim")
        return
    when = f" {source.synced_at.astimezone():%Y-%m-%d %H:%M}" if source.synced_at else ""
    say(f"    {result.status}{when}: {result.counts}", _COLOURS[result.status])
    if result.reason:
        say(f"    {result.reason}", _COLOURS[result.status])
    if result.held:
        say(f"    {result.held_back(f'`vouch sources confirm {source.short_id}`')}", "yellow")
    if result.conflicts:
        named = ", ".join(str(conflict)[:SHORT_ID] for conflict in result.conflicts[:problems])
        say(f"    new conflicts: {len(result.conflicts)} ({named}). `vouch conflicts list` shows them.", "yellow")
    for listed, colour in ((result.failures, "red"), (result.warnings, "yellow")):
        for problem in listed[:problems]:
            if problem.reason.startswith(problem.source):
                say(f"    {problem.reason}", colour)
            else:
                say(f"    {problem.source}: {problem.reason}", colour)
    if more := result.failed - len(result.failures[:problems]):
        say(f"    …and {more} more failed", "red")


def _show_permissions(report: PermissionsReport, problems: int | None) -> None:
    if report.refreshed_at:
        when = f"{report.refreshed_at.astimezone():%Y-%m-%d %H:%M}"
        say(f"    permissions read {when}: {report.company_wide} company-wide, {report.hidden} unreadable", "dim")
    for line in report.alarms:
        say(f"    {line}", "red")
    for line in report.warnings[:problems]:
        say(f"    {line}", "yellow")


def _documents(count: int) -> str:
    if count == 1:
        return "1 document"
    return f"{count} documents"


def _public(source: Source) -> dict[str, Any]:
    fields = source.model_dump(mode="json", exclude={"owner", "location"})
    shown = {"audience": format_audience(source.audience), "every": format_interval(source.every)}
    narrower = {format_audience(audience): count for audience, count in source.narrower.items()}
    return {"source": source.location} | fields | shown | {"narrower": narrower}
