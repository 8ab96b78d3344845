"""Statements that disagree, side by side, and the choice between them."""

from dataclasses import replace
from typing import get_args

from aiohttp import web

from bot.chat.features.conflicts import settle
from bot.choices import closed_because
from bot.console.routes import Action, Page
from bot.console.visit import NotFound, Visit
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts import (
    AlreadyDecided,
    BuiltOn,
    Conflict,
    Keep,
    NotAllowed,
    check_allowed,
    count_decided_conflicts,
    count_open_conflicts,
    find_conflict,
    list_conflicts,
    may_change,
    next_open_conflict,
)
from rag_engine.language import marked_disagreement

_CHOICES: dict[str, Keep] = {keep: keep for keep in get_args(Keep)}
_PER_PAGE = 20
_TOO_LATE = "Someone decided this just before you, so your choice was not saved. Theirs is below."


async def index(visit: Visit) -> web.Response:
    db, paging = visit.services.db, replace(visit.paging, size=_PER_PAGE)
    decided = visit.query.get("state") == "decided"
    found = await list_conflicts(db, visit.viewer, decided=decided, limit=paging.limit, offset=paging.offset)
    return await visit.render(
        "conflicts/index.html",
        conflicts=paging.of(found),
        decided=decided,
        open_count=await count_open_conflicts(db, visit.viewer),
        decided_count=await count_decided_conflicts(db, visit.viewer),
        marks=marked_disagreement,
        is_allowed=lambda conflict, keep: _is_allowed(visit, conflict, keep),
    )


async def show(visit: Visit) -> web.Response:
    conflict, operator = await _find(visit), visit.operator
    return await visit.render(
        "conflicts/show.html",
        conflict=conflict,
        following=await next_open_conflict(visit.services.db, visit.viewer, conflict.id),
        closed_because=closed_because(conflict),
        marks=marked_disagreement,
        is_allowed=lambda conflict, keep: _is_allowed(visit, conflict, keep),
        may_change=lambda place: may_change(place, operator.person, operator.admin),
    )


async def choose(visit: Visit) -> web.Response:
    conflict, operator = await _find(visit), visit.operator
    if not (keep := _CHOICES.get(visit.form.get("keep", ""))):
        raise VouchError("Choose the statement that holds, or say that both do.")
    spare = [int(number[:9]) for number in visit.form.getall("spare", []) if number.isdecimal()]
    try:
        await settle(visit.services, visit.viewer, conflict, keep, operator.person, admin=operator.admin, spare=spare)
    except AlreadyDecided:
        raise VouchError(_TOO_LATE) from None
    return await visit.done("Decided a conflict", message="Your choice is saved.", link=_address(conflict))


async def undo(visit: Visit) -> web.Response:
    conflict, operator = await _find(visit), visit.operator
    choice = visit.form.get("choice", "")
    seen = int(choice[:9]) if choice.isdecimal() else -1
    try:
        await settle(visit.services, visit.viewer, conflict, None, operator.person, admin=operator.admin, seen=seen)
    except BuiltOn as refusal:
        raise VouchError(refusal.reason) from None
    address = _address(conflict)
    return await visit.done("Undid the choice in a conflict", message="The choice is undone.", link=address, to=address)


async def _find(visit: Visit) -> Conflict:
    if found := await find_conflict(visit.services.db, visit.viewer, visit.id()):
        return found
    raise NotFound


def _is_allowed(visit: Visit, conflict: Conflict, keep: Keep | None) -> bool:
    try:
        check_allowed(conflict, keep, visit.operator.person, admin=visit.operator.admin)
    except NotAllowed:
        return False
    return True


def _address(conflict: Conflict) -> str:
    return f"/console/conflicts/{conflict.id}"


ROUTES = [
    Page("/conflicts", index),
    Page("/conflicts/{id}", show),
    Action("/conflicts/{id}/choose", choose),
    Action("/conflicts/{id}/undo", undo),
]
