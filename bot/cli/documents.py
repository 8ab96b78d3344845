"""`vouch docs`."""

from typing import Annotated

import typer

from bot.access import Access, check_person, examine_access
from bot.cli.access import show_access
from bot.cli.output import NO_DOCUMENTS, count_passages, say
from bot.cli.runner import WRONG_CALL, Json, exits_with, print_json, run
from bot.prominence import describe_change
from bot.services import Services
from ingestion.sources.credentials import without_credentials
from ingestion.sources.files import absolute
from ingestion.sync.items import documents_called
from rag_engine.audience import COMPANY, Viewer, format_audience
from rag_engine.errors import VouchError
from rag_engine.knowledge import (
    Document,
    Prominence,
    Version,
    document_text,
    file_name,
    find_documents,
    list_documents,
    remove_document,
    set_prominence,
    versions_of,
)
from rag_engine.language import clean, today
from rag_engine.store import Database

commands = typer.Typer()
docs = typer.Typer(help="List, show, hide and remove documents, and see who may read them.", no_args_is_help=True)
commands.add_typer(docs, name="docs")
Source = Annotated[str, typer.Argument(help="A document's path, URL, title or id.")]
_DATES = 6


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
        prominence = "" if document.prominence == "normal" else f", {document.prominence}"
        say(f"{document.title} ({count_passages(document.passages)}, {_readers(document)}{prominence})", "bold")
        address = f" ({document.url})" if document.url and not document.source.startswith(("/", "http")) else ""
        say(f"    {document.source}{address}\n    {_dates(versions)}", "dim")
    if not documents:
        say(NO_DOCUMENTS)


@docs.command()
def show(
    source: Annotated[str, typer.Argument(help="A document's path, file name, URL, title or id.")],
    as_json: Json = False,
) -> None:
    """Print a document's text as it is indexed."""

    async def load(services: Services) -> tuple[Document, list[Version], str]:
        document = await _named(services.db, source, by_file_name=True)
        versions = await versions_of(services.db, Viewer.everything(), [document.id])
        text = await document_text(services.db, Viewer.everything(), document.id)
        return document, versions.get(document.id, []), text

    document, versions, text = run(load, as_json)
    if as_json:
        print_json(_public(document, versions) | {"text": text})
    else:
        typer.echo(_dates(versions), err=True)  # So that the text alone can be piped.
        say(text)


@docs.command()
def access(
    source: Source,
    person: Annotated[str | None, typer.Argument(help="An e-mail address, a Slack user id, or teams:ID.")] = None,
    as_json: Json = False,
) -> None:
    """Say who may read a document, or whether one person may, and why."""
    with exits_with(WRONG_CALL, as_json):
        if person is not None:
            check_person(person)

    async def examine(services: Services) -> Access:
        document = await _named(services.db, source, by_file_name=True, or_missing=True)
        return await examine_access(services, document, person)

    found = run(examine, as_json)
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        show_access(found)


@docs.command()
def remove(source: Source, as_json: Json = False) -> None:
    """Erase a document, its history, and the stored answers that drew on it."""

    async def erase(services: Services) -> Document:
        document = await _named(services.db, source, or_missing=True)
        async with services.db.transaction() as connection:
            await remove_document(connection, document.id)
        return document

    document = run(erase, as_json)
    if as_json:
        print_json({"source": document.source, "status": "removed"})
    else:
        say(f"Removed {document.source}")


@docs.command()
def hide(source: Source, as_json: Json = False) -> None:
    """Keep a document out of every answer, without removing it."""
    _set_prominence(source, "hidden", as_json)


@docs.command()
def prefer(source: Source, as_json: Json = False) -> None:
    """Answer from this document wherever it fits about as well as another."""
    _set_prominence(source, "preferred", as_json)


@docs.command()
def reset(source: Source, as_json: Json = False) -> None:
    """Stop hiding or preferring a document."""
    _set_prominence(source, "normal", as_json)


def _set_prominence(source: str, prominence: Prominence, as_json: bool) -> None:
    async def change(services: Services) -> tuple[Document, str]:
        document = await _named(services.db, source, by_file_name=True)
        await set_prominence(services.db, document.id, prominence)
        return document, await describe_change(services.db, Viewer.everything(), document, prominence)

    document, outcome = run(change, as_json)
    if as_json:
        print_json({"source": document.source, "prominence": prominence})
    else:
        say(outcome)


async def _named(db: Database, name: str, *, by_file_name: bool = False, or_missing: bool = False) -> Document:
    """`by_file_name` is not for removal, where it could erase a namesake in another folder."""
    if name.lower().startswith(("http://", "https://")):
        name = without_credentials(name)
    viewer = Viewer.everything()
    found: list[Document] = []
    for spelling in (str(absolute(name)), name):
        found = found or await find_documents(db, viewer, spelling)
        if or_missing and not found:
            found = await find_documents(db, viewer, spelling, missing=True)
    if by_file_name and not any(d.source in (name, str(absolute(name))) for d in found):
        connected = await documents_called(db, clean(name))
        listed = await list_documents(db, viewer)
        found += [d for d in listed if (file_name(d.source) == clean(name) or d.id in connected) and d not in found]
    if len(found) > 1:
        options = "".join(f"\n  {d.id}  {d.source} ({format_audience(d.audience)})" for d in found)
        raise VouchError(f"{name} names several documents. Give one's id:{options}")
    if not found:
        raise VouchError(f"There is no document {name}. Give a full path, title or id from `vouch docs list`.")
    return found[0]


def _readers(document: Document) -> str:
    if not document.access_list:
        return format_audience(document.audience)
    if document.audience == COMPANY:
        return "its source's permissions"
    return f"{format_audience(document.audience)} and its source's permissions"


def _dates(versions: list[Version]) -> str:
    labels = []
    if len(versions) > _DATES:
        labels.append(f"{len(versions) - _DATES} earlier")
    for version in versions[-_DATES:]:
        label = str(version.day)
        if version.in_force:
            label += " (in force)"
        if version.day > today():
            label += " (to come)"
        labels.append(label)
    return f"Versions: {', '.join(labels)}"


def _public(document: Document, versions: list[Version]) -> dict[str, object]:
    fields = document.model_dump(mode="json", exclude={"origin", "owner", "access_list", "missing_since"})
    dates = [
        {"effective": str(v.day), **v.model_dump(mode="json", include={"recorded_at", "in_force"})} for v in versions
    ]
    readers = {"audience": format_audience(document.audience), "has_permissions": bool(document.access_list)}
    return fields | readers | {"versions": dates}
