"""Hides or prefers a document, from any page that shows the buttons of `prominence.html`."""

from aiohttp import web

from bot.console.routes import Action
from bot.console.visit import NotFound, Visit
from bot.prominence import describe_change
from rag_engine.errors import VouchError
from rag_engine.knowledge import Prominence, readable_document, set_prominence

_ACTIONS: dict[Prominence, str] = {
    "hidden": "Hid a document from answers",
    "preferred": "Preferred a document",
    "normal": "Stopped hiding or preferring a document",
}


async def change(visit: Visit) -> web.Response:
    db = visit.services.db
    if not (document := await readable_document(db, visit.viewer, visit.id())):
        raise NotFound
    if not (prominence := next((one for one in _ACTIONS if one == visit.form.get("prominence")), None)):
        raise VouchError("Choose whether to hide the document, to prefer it, or neither.")
    await set_prominence(db, document.id, prominence)
    message = await describe_change(db, visit.viewer, document, prominence)
    return await visit.done(_ACTIONS[prominence], document=document.id, message=message)


ROUTES = [Action("/documents/{id}/prominence", change, admin=True)]
