"""The record of changes."""

from aiohttp import web

from bot.chat.features.console import audit_log
from bot.console.routes import Page
from bot.console.visit import Visit


async def index(visit: Visit) -> web.Response:
    entries = await audit_log.entries(visit.services.db, visit.viewer, visit.paging.limit, visit.paging.offset)
    return await visit.render("setup/changes.html", entries=visit.paging.of(entries))


ROUTES = [Page("/setup/changes", index)]
