"""Importing a sheet of verified answers, and what became of each row."""

import asyncio

from aiohttp import web

from bot.chat.features.reviews import import_jobs, phrases
from bot.chat.features.reviews.sources import NO_SOURCE
from bot.chat.features.reviews.writing import may_write
from bot.console.routes import Action, Page
from bot.console.templates import count
from bot.console.visit import NotFound, Visit
from ingestion.content import RawDocument
from rag_engine.audience import COMPANY
from rag_engine.errors import VouchError

_DAY_FIRST = {"day": True, "month": False}


async def index(visit: Visit) -> web.Response:
    services, person = visit.services, visit.operator.person
    imports = await import_jobs.own_imports(services.db, person)
    return await visit.render("verified/imports.html", imports=imports, may_write=may_write(services, person))


async def start(visit: Visit) -> web.Response:
    from bot.chat.features.reviews.sheet import read_sheet  # The server need not wait for the readers to start.

    services, person = visit.services, visit.operator.person
    if not may_write(services, person):
        raise VouchError(phrases.ONLY_REVIEWERS_WRITE)
    if not (files := visit.files("sheet")):
        raise VouchError("Choose a CSV file or a workbook to import.")
    name, content = files[0]
    day_first = _DAY_FIRST.get(visit.form.get("order", ""))
    rows, warnings = await asyncio.to_thread(read_sheet, RawDocument(name, name, content), COMPANY, day_first=day_first)
    source = None if "sources" in visit.form else NO_SOURCE
    started = await import_jobs.start_import(services, name, rows, warnings, source, visit.viewer, person)
    await visit.record("Imported a sheet of verified answers", subject=count(len(rows), "row"))
    return await visit.redirect(to=f"/console/verified/imports/{started}")


async def show(visit: Visit) -> web.Response:
    services, paging = visit.services, visit.paging
    # Asked first, or an import that ends in between would seem to have stopped short.
    running = await import_jobs.is_running(services, visit.id())
    if not (found := await import_jobs.own_imports(services.db, visit.operator.person, visit.id())):
        raise NotFound("Only whoever imported a sheet sees its outcome, which is kept for a week.")
    rows = await import_jobs.outcomes_of(services.db, found[0], paging.limit, paging.offset)
    return await visit.render("verified/import.html", sheet=found[0], running=running, rows=paging.of(rows))


ROUTES = [Page("/verified/imports", index), Action("/verified/imports", start), Page("/verified/imports/{id}", show)]
