"""The library, and one document in it: its text, its versions and its readers."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

from aiohttp import web

from bot.access import check_person, describe_grant, examine_access
from bot.chat.features.documents.ownership import is_own_upload, why_not_removable
from bot.console.paging import Rows
from bot.console.reading import Highlighter, cells_of, pages_of
from bot.console.routes import Action, Page
from bot.console.visit import NotFound, Visit
from ingestion.sync.status import status_of
from rag_engine.errors import VouchError
from rag_engine.knowledge import (
    CatalogueEntry,
    Selection,
    Version,
    catalogue,
    catalogue_entry,
    differences_between,
    file_name,
    permissions_of,
    reading_of,
    remove_document,
    versions_of,
)
from rag_engine.language import marked_words, today

DOCUMENTS = "/console/documents"


async def index(visit: Visit) -> web.Response:
    db, query, paging = visit.services.db, visit.query, visit.paging
    source_id = None
    with suppress(ValueError):
        source_id = UUID(query.get("source", ""))
    wanted = Selection(query.get("q", "").strip(), query.get("show", ""), source_id, query.get("sort", ""))
    entries = await catalogue(db, visit.viewer, wanted, limit=paging.limit, offset=paging.offset)
    return await visit.render(
        "documents/index.html",
        documents=paging.of(entries),
        wanted=wanted,
        source=await status_of(db, visit.viewer, source_id) if source_id else None,
        highlight=Highlighter(wanted.terms),
        whereabouts=partial(_whereabouts, visit),
    )


async def text(visit: Visit) -> web.Response:
    document, versions = await _load(visit)
    version = _chosen(visit, versions, document.version)
    if not (reading := await reading_of(visit.services.db, visit.viewer, version.id)):
        raise NotFound
    pages = await asyncio.to_thread(pages_of, reading.sections)
    number = min(visit.paging.number, len(pages))
    return await _render(
        visit,
        "text",
        document,
        versions,
        version=version,
        reading=reading,
        blocks=Rows(pages[number - 1], number, number < len(pages)),
        highlight=Highlighter(Selection(visit.query.get("q", "")).terms),
        cells_of=cells_of,
    )


async def history(visit: Visit) -> web.Response:
    document, versions = await _load(visit)
    version = _chosen(visit, versions, versions[-1].id)
    earlier = versions[: versions.index(version)]
    changes = await differences_between(visit.services.db, visit.viewer, earlier[-1].id, version.id) if earlier else []
    return await _render(
        visit,
        "versions",
        document,
        versions,
        version=version,
        changes=visit.paging.of(changes[visit.paging.offset :]),
        total=len(changes),
        marked_words=marked_words,
    )


async def readers(visit: Visit) -> web.Response:
    """A source's grants name people and folders, so only the terminal's link sees them, as at the terminal."""
    document, versions = await _load(visit)
    access = problem = None
    if not visit.operator.person:
        person = visit.query.get("person", "").strip() or None
        try:
            if person:
                check_person(person)
            access = await examine_access(visit.services, document, person)
        except VouchError as error:
            access, problem = await examine_access(visit.services, document, None), str(error)
    permissions = access.permissions if access else await permissions_of(visit.services.db, document.id, visit.viewer)
    return await _render(
        visit,
        "readers",
        document,
        versions,
        access=access,
        problem=problem,
        company_wide=bool(permissions and permissions.company_wide),
        describe_grant=describe_grant,
    )


async def remove(visit: Visit) -> web.Response:
    document, _ = await _load(visit)
    if refusal := why_not_removable(document, visit.operator.person, admin=visit.operator.admin):
        raise VouchError(refusal)
    async with visit.services.db.transaction(long=True) as connection:
        await remove_document(connection, document.id, visit.operator.person)
    message = "Removed the document, with its history and the stored answers that drew on it."
    return await visit.done("Removed a document", message=message, to=DOCUMENTS)


async def _load(visit: Visit) -> tuple[CatalogueEntry, list[Version]]:
    db, wanted = visit.services.db, visit.id()
    document = await catalogue_entry(db, visit.viewer, wanted)
    versions = (await versions_of(db, visit.viewer, [wanted])).get(wanted)
    if not (document and versions):
        raise NotFound
    return document, versions


def _chosen(visit: Visit, versions: list[Version], default: int) -> Version:
    wanted = visit.query.get("version", str(default))
    for version in versions:
        if str(version.id) == wanted:
            return version
    raise NotFound


def _whereabouts(visit: Visit, document: CatalogueEntry) -> str:
    """Its address, path or file name, if one would mean something to this person."""
    if document.source.startswith(("http://", "https://")):
        return document.source
    if document.source.startswith("/"):
        return file_name(document.source) if visit.operator.person else document.source
    # A connector, a reader and a thread name it by an id, or by a path of their own.
    if document.source_id or document.origin.startswith("threads in "):
        return document.url or ""
    return document.source


async def _render(
    visit: Visit, tab: str, document: CatalogueEntry, versions: list[Version], **context: Any
) -> web.Response:
    person = visit.operator.person
    return await visit.render(
        f"documents/{tab}.html",
        tab=tab,
        document=document,
        versions=versions,
        source=await status_of(visit.services.db, visit.viewer, document.source_id) if document.source_id else None,
        may_replace=is_own_upload(document, person),
        may_remove=not why_not_removable(document, person, admin=visit.operator.admin),
        whereabouts=partial(_whereabouts, visit),
        today=today(),
        **context,
    )


ROUTES = [
    Page("/documents", index),
    Page("/documents/{id}", text),
    Page("/documents/{id}/versions", history),
    Page("/documents/{id}/readers", readers),
    Action("/documents/{id}/remove", remove),
]
