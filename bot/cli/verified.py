"""`vouch verified`."""

from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from bot.chat.features.reviews.imports import Imported, import_rows
from bot.chat.features.reviews.sources import NO_SOURCE
from bot.chat.features.reviews.verified_doubts import what_changed
from bot.chat.features.reviews.writing import Addition, Change, Entry, Writer, checked_owner, end_reuse
from bot.cli.output import progress_bars, say, show_sources
from bot.cli.runner import FAILED, WRONG_CALL, Json, exits_with, print_json, run
from bot.services import Services
from ingestion.content import RawDocument
from rag_engine.audience import COMPANY, Identity, Viewer, parse_audience
from rag_engine.errors import VouchError
from rag_engine.knowledge import Upkeep, Verified, count_hidden_verified, find_verified, list_verified, suspend_aged
from rag_engine.language import clean, shorten, typed_day

commands = typer.Typer()
verified = typer.Typer(help="Write, import, list, edit and retire verified answers.", no_args_is_help=True)
commands.add_typer(verified, name="verified")
Id = Annotated[str, typer.Argument(metavar="ID", help="A verified answer's id, or its first eight characters.")]
Source = Annotated[str | None, typer.Option(help="The document to cite: its title, file name or id.")]
NoSource = Annotated[bool, typer.Option("--no-source", help="Cite nothing, instead of what Vouch finds in support.")]
Audience = Annotated[str, typer.Option(help="Who may get it: company, channel:ID, group:ID or user:ID.")]
Wordings = Annotated[list[str] | None, typer.Option("--wording", help="Another way to ask it. May be repeated.")]
Owner = Annotated[str | None, typer.Option(help="Who is asked when it needs a check: a Slack user id, or teams:ID.")]
Expires = Annotated[str | None, typer.Option(help="The last day on which it is reused, as YYYY-MM-DD.")]
_SHOWN = {"id", "question", "text", "citations", "state", "verified_by", "verified_at", *Upkeep.model_fields}


@verified.command("list")
def list_(as_json: Json = False) -> None:
    """List verified answers, and for a suspended one what has changed."""

    async def load(services: Services) -> tuple[list[tuple[Verified, list[str]]], int]:
        await suspend_aged(services.db, services.settings.answers.verified_days)
        answers = await list_verified(services.db, Viewer.everything())
        listed = [(one, await what_changed(services.db, Viewer.everything(), one)) for one in answers]
        return listed, await count_hidden_verified(services.db)

    found, hidden = run(load, as_json)
    if as_json:
        print_json([one.model_dump(mode="json", include=_SHOWN) | {"changes": changes} for one, changes in found])
        return
    for one, changes in found:
        _show(one)
        say("".join(f"{line}\n" for line in changes), "yellow")
    if hidden:
        say(f"Hidden until a document that they cite comes back to its source: {hidden}.", "yellow")
    elif not found:
        say("Nothing is verified yet. `vouch review approve ID` verifies an answer, and `verified add` writes one.")


@verified.command()
def add(
    question: Annotated[str, typer.Argument(help="The question, worded for everyone.")],
    text: Annotated[str, typer.Option(help="The answer, in Markdown.")],
    wordings: Wordings = None,
    owner: Owner = None,
    expires: Expires = None,
    audience: Audience = COMPANY,
    source: Source = None,
    no_source: NoSource = False,
    as_json: Json = False,
) -> None:
    """Write a verified answer. If the question has one for the same audience, that one is changed."""
    chosen = chosen_source(source, no_source, as_json)
    with exits_with(WRONG_CALL, as_json):
        entry = Entry(question, text, _upkeep(wordings, owner, expires), parse_audience(audience), chosen)

    async def prepare(services: Services) -> Addition | Change:
        return await (await Writer.start(services, Viewer.everything())).prepare(entry)

    _apply(prepare, as_json)


@verified.command()
def keep(name: Id, as_json: Json = False) -> None:
    """Verify a suspended answer again, as it is."""

    async def prepare(services: Services) -> Change:
        return await Change.keep(services, await _find(services, name))

    _apply(prepare, as_json)


@verified.command()
def edit(
    name: Id,
    text: Annotated[str | None, typer.Option(help="The answer as it should read.")] = None,
    wordings: Wordings = None,
    owner: Owner = None,
    expires: Expires = None,
    source: Source = None,
    no_source: NoSource = False,
    as_json: Json = False,
) -> None:
    """Change an answer. People who got the old text are corrected.

    The wordings that you give replace all the earlier ones. An empty --wording, --owner or --expires clears it.
    """
    chosen = chosen_source(source, no_source, as_json)
    with exits_with(WRONG_CALL, as_json):
        upkeep = _upkeep(wordings, owner, expires)
        if text is None and chosen is None and not upkeep.model_fields_set:
            raise VouchError("Say what to change: --text, --wording, --owner, --expires, --source or --no-source.")

    async def prepare(services: Services) -> Change:
        return await Change.edit(services, await _find(services, name), text, upkeep, chosen)

    _apply(prepare, as_json)


@verified.command()
def retire(name: Id, as_json: Json = False) -> None:
    """Stop reusing an answer."""

    async def work(services: Services) -> Verified:
        found = await _find(services, name)
        async with services.db.transaction() as connection:
            await end_reuse(connection, services, found)
        return found

    retired = run(work, as_json)
    if as_json:
        print_json({"id": str(retired.id), "state": "retired"})
    else:
        say("Retired.")


@verified.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A CSV file or a workbook with the columns Question and Answer.")],
    audience: Audience = COMPANY,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read an expiry such as 01/02/2030.")
    ] = None,
    no_source: NoSource = False,
    as_json: Json = False,
) -> None:
    """Add or update the answers in a sheet. It may also have the columns Wordings, Owner, Expires and Audience."""
    from bot.chat.features.reviews import sheet  # The other commands need not wait for the readers.

    with exits_with(WRONG_CALL, as_json):
        audience = parse_audience(audience)
    with exits_with(FAILED, as_json):
        rows, warnings = sheet.read_sheet(_load(file, sheet.MAX_SHEET_BYTES + 1), audience, day_first=day_first)

    async def work(services: Services) -> list[Imported]:
        writer = await Writer.start(services, Viewer.everything())
        with progress_bars() as bars:
            tracked = bars.track(rows, description="Importing")
            return [one async for one in import_rows(writer, tracked, NO_SOURCE if no_source else None)]

    results = run(work, as_json)
    if as_json:
        print_json({"rows": [one.model_dump(mode="json") for one in results], "warnings": warnings})
    else:
        _show_import(results, warnings)
    if any(one.status == "failed" for one in results):
        raise typer.Exit(FAILED)


def chosen_source(source: str | None, no_source: bool, as_json: bool) -> str | None:
    with exits_with(WRONG_CALL, as_json):
        if source and no_source:
            raise VouchError("Give --source or --no-source, but not both.")
    return NO_SOURCE if no_source else source


def _upkeep(wordings: list[str] | None, owner: str | None, expires: str | None) -> Upkeep:
    upkeep = Upkeep()
    if wordings:
        upkeep.wordings = wordings
    if owner is not None:
        upkeep.owner = checked_owner(owner)
    if expires is not None:
        upkeep.expires = typed_day(expires, "--expires") if expires.strip() else None
    return upkeep


async def _find(services: Services, name: str) -> Verified:
    await suspend_aged(services.db, services.settings.answers.verified_days)
    if found := await find_verified(services.db, Viewer.everything(), clean(name)):
        return found
    raise VouchError(f"There is no verified answer {name}. `vouch verified list` shows them.")


def _apply(prepare: Callable[[Services], Awaitable[Addition | Change]], as_json: bool) -> None:
    async def work(services: Services) -> tuple[Verified, dict[str, Any]]:
        change = await prepare(services)
        async with services.db.transaction() as connection:
            saved = await change.apply(connection, None)
        return await _find(services, str(saved.id)), {"status": saved.status, "answered": saved.answered}

    answer, outcome = run(work, as_json)
    if as_json:
        print_json(answer.model_dump(mode="json", include=_SHOWN) | outcome)
        return
    say("Saved, but it is suspended." if answer.suspended else "Verified.")
    _show(answer)
    show_sources(answer.citations)
    if outcome["answered"]:
        say(f"Open reviews that it has closed: {outcome['answered']}.")


def _show(answer: Verified) -> None:
    say(f"{str(answer.id)[:8]}  {answer.state}  {answer.question}", "bold")
    say(answer.text)
    owner = answer.owner and Identity.from_key(answer.owner).id
    for label, value in {"Also for": " | ".join(answer.wordings), "Owner": owner, "Expiry": answer.expires}.items():
        if value:
            say(f"{label}: {value}", "dim")


def _load(file: Path, most_bytes: int) -> RawDocument:
    try:
        with file.open("rb") as opened:
            data = opened.read(most_bytes)
    except OSError as error:
        raise VouchError(f"Cannot read {file} ({error.strerror}). Name a CSV file or a workbook.") from None
    return RawDocument(str(file), file.name, data)


def _show_import(results: list[Imported], warnings: list[str]) -> None:
    for one in results:
        if one.reason:
            say(f"{one.row} was not imported. {one.reason}", "red")
        elif one.status != "unchanged":
            say(f"{str(one.id)[:8]}  {one.status}  {shorten(one.question, 100)}")
        for warning in one.warnings:
            say(f"{one.row}: {warning}", "yellow")
    for warning in warnings:
        say(warning, "yellow")
    counts = Counter(one.status for one in results)
    say(", ".join(f"{counts[name]} {name}" for name in ("added", "updated", "unchanged", "failed")) + ".")
    if answered := sum(one.answered for one in results):
        say(f"Open reviews that they have closed: {answered}.")
