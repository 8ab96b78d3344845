"""The sources that stay in sync: adding one, watching it, and deciding on what has vanished from it."""

from typing import Any

from aiohttp import web

from bot.chat.features.documents.placement import place_for
from bot.console.audience_field import chosen_audience, offered_audiences
from bot.console.routes import Action, Page
from bot.console.templates import count
from bot.console.visit import NotFound, Visit
from bot.sources import checked_exclusions, locate_for_person, locate_for_terminal, why_not_theirs
from ingestion.sources.published import checked_address
from ingestion.sync import absences, records, schedule
from ingestion.sync.intervals import interval_in_words, parse_interval
from ingestion.sync.records import Source
from ingestion.sync.status import Status, list_statuses, status_of, vanished_titles
from rag_engine.audience import COMPANY
from rag_engine.errors import VouchError

SOURCES = "/console/sources"
_VANISHED_SHOWN = 100
_MOST_PAGES = 1_000_000
_NOTHING_WAITS = "No removal is waiting there any more. Someone else has decided, or a later sync has."


async def index(visit: Visit) -> web.Response:
    paging = visit.paging
    sources = await list_statuses(visit.services.db, visit.viewer, limit=paging.limit, offset=paging.offset)
    return await visit.render("sources/index.html", sources=paging.of(sources))


async def form(visit: Visit) -> web.Response:
    sync = visit.services.settings.sync
    named = {name: settings.kind for name, settings in sync.connectors.items()} | dict.fromkeys(sync.readers, "reader")
    return await visit.render(
        "sources/add.html", audiences=await offered_audiences(visit), named=named if visit.operator.admin else {}
    )


async def add(visit: Visit) -> web.Response:
    services, operator = visit.services, visit.operator
    if not (target := visit.form.get("named") or visit.form.get("target", "").strip()):
        raise VouchError("Say which website, service or folder Vouch should keep in sync.")
    placement = await place_for(services, operator.person, operator.conversation, await chosen_audience(visit))
    if operator.person:
        kind, location = locate_for_person(target, services.settings.sync, admin=operator.admin)
    else:
        kind, location = locate_for_terminal(target, services.settings.sync)
    options = {} if operator.person else _terminals_options(visit, kind, location)
    async with services.db.transaction() as connection:
        source = await records.save_source(connection, kind, location, placement, **options)
        await schedule.sync_soon(connection, services.jobs, source.id)
    return await _done(visit, source, "Added a source", "Added the source. Its first sync goes on if you leave.")


async def show(visit: Visit) -> web.Response:
    source = await _readable(visit)
    vanished = []
    if source.held or source.spared:
        vanished = await vanished_titles(visit.services.db, visit.viewer, source.id, _VANISHED_SHOWN)
    return await visit.render(
        "sources/show.html",
        source=source,
        vanished=vanished,
        every=interval_in_words(source.every),
        refusal=why_not_theirs(source, visit.operator.person, admin=visit.operator.admin),
    )


async def sync(visit: Visit) -> web.Response:
    source = await _managed(visit)
    async with visit.services.db.transaction() as connection:
        await schedule.sync_soon(connection, visit.services.jobs, source.id)
    return await _done(visit, source, "Started a sync")


async def confirm(visit: Visit) -> web.Response:
    source = await _managed(visit)
    async with visit.services.db.transaction(long=True) as connection:
        if not await absences.confirm_removal(connection, source.id):
            raise VouchError(_NOTHING_WAITS)
    message = "Confirmed. Vouch will correct the recent answers that drew on those documents."
    return await _done(visit, source, "Confirmed a large removal", message)


async def decline(visit: Visit) -> web.Response:
    source = await _managed(visit)
    async with visit.services.db.transaction(long=True) as connection:
        if not await absences.decline_removal(connection, source.id):
            raise VouchError(_NOTHING_WAITS)
    return await _done(visit, source, "Declined a large removal", "Declined. No sync will remove those documents.")


async def remove(visit: Visit) -> web.Response:
    source = await _managed(visit)
    async with visit.services.db.transaction() as connection:
        erased = await records.remove_source(connection, source.id)
    documents = count(erased, "document") if source.in_full else "documents"
    message = f"Removed the source and its {documents}, with the stored answers that drew on them."
    return await visit.done("Removed a source", subject=_subject(source), message=message, to=SOURCES)


def _terminals_options(visit: Visit, kind: records.Kind, location: str) -> dict[str, Any]:
    """Chat offers none of these. One that is left empty stays as it is."""
    every, limit, url = (visit.form.get(name, "").strip() for name in ("every", "page_limit", "url"))
    if limit and not (kind == "website" and limit.isdecimal() and len(limit) < 8 and 0 < int(limit) <= _MOST_PAGES):
        raise VouchError(f"A website may be limited to between 1 and {_MOST_PAGES:,} pages. Change the limit.")
    if url and kind != "folder":
        raise VouchError("Only a folder has an address at which it is published. Leave that empty.")
    exclusions = [line.strip() for line in visit.form.get("exclude", "").splitlines() if line.strip()]
    return {
        "every": parse_interval(every) if every else None,
        "page_limit": int(limit) if limit else None,
        "url": checked_address(url) if url else None,
        "exclude": checked_exclusions(kind, location, exclusions),
    }


async def _readable(visit: Visit) -> Status:
    if not (source := await status_of(visit.services.db, visit.viewer, visit.id())):
        raise NotFound
    return source


async def _managed(visit: Visit) -> Status:
    source = await _readable(visit)
    if refusal := why_not_theirs(source, visit.operator.person, admin=visit.operator.admin):
        raise VouchError(refusal)
    return source


async def _done(visit: Visit, source: Source, action: str, message: str | None = None) -> web.Response:
    page = f"{SOURCES}/{source.id}"
    await visit.record(action, subject=_subject(source), link=page)
    return await visit.redirect(message, page)


def _subject(source: Source) -> str:
    """Every reviewer reads the record of changes."""
    return source.name_in_chat if source.audience == COMPANY else ""


ROUTES = [
    Page("/sources", index),
    Page("/sources/add", form),
    Action("/sources/add", add),
    Page("/sources/{id}", show),
    Action("/sources/{id}/sync", sync),
    Action("/sources/{id}/confirm", confirm),
    Action("/sources/{id}/decline", decline),
    Action("/sources/{id}/remove", remove),
]
