"""Set-up: the glossary."""

from aiohttp import web

from bot.chat.phrases import count_of
from bot.console.routes import Action, Page
from bot.console.visit import Visit
from bot.glossary_file import groups_in
from rag_engine.errors import VouchError
from rag_engine.language import shorten
from rag_engine.retrieval import (
    Group,
    add_group,
    add_groups,
    built_in_groups,
    group_of,
    own_groups,
    remove_terms,
    replace_group,
)

_HOME = "/console/setup/glossary"
_WARNINGS = 5


async def index(visit: Visit) -> web.Response:
    db, paging, words = visit.services.db, visit.paging, visit.query.get("q", "")
    built_in = await built_in_groups(db, words)
    if shows_built_in := visit.query.get("show") == "built-in":
        groups = built_in[paging.offset : paging.offset + paging.limit]
    else:
        groups = await own_groups(db, words, limit=paging.limit, offset=paging.offset)
    return await visit.render(
        "setup/glossary.html", groups=paging.of(groups), shows_built_in=shows_built_in, built_in=len(built_in)
    )


async def add(visit: Visit) -> web.Response:
    terms = [term for name in ("term", "meaning") for term in visit.form.get(name, "").split(";")]
    group, _ = await add_group(visit.services.db, terms, extend=True)
    # The glossary's own page may have a query that fills the form in.
    return await _saved(visit, "Added to the glossary", group, _HOME if visit.back.startswith(_HOME) else None)


async def show(visit: Visit) -> web.Response:
    return await visit.render("setup/terms.html", group=await _group(visit, visit.query.get("term", "")))


async def edit(visit: Visit) -> web.Response:
    old = await _group(visit, visit.form.get("term", ""))
    group = await replace_group(visit.services.db, old, visit.form.get("text", "").splitlines())
    return await _saved(visit, "Changed a glossary entry", group, _HOME)


async def remove(visit: Visit) -> web.Response:
    group = await _group(visit, visit.form.get("term", ""))
    await remove_terms(visit.services.db, group.terms)
    message = f"Removed from the glossary: {_listed(group)}."
    return await visit.done("Removed a glossary entry", subject=_listed(group), message=message)


async def import_file(visit: Visit) -> web.Response:
    if not (files := visit.files("file")):
        raise VouchError("Choose a CSV file first.")
    rows, warnings = groups_in(*files[0])
    imported = count_of(len(await add_groups(visit.services.db, rows)), "group") + " of terms"
    if len(warnings) > _WARNINGS:
        warnings[_WARNINGS:] = [f"{count_of(len(warnings) - _WARNINGS, 'more line')} had only one term."]
    message = "\n".join([f"Imported {imported}.", *warnings])
    return await visit.done("Imported into the glossary", subject=imported, link=_HOME, message=message, to=_HOME)


async def _group(visit: Visit, term: str) -> Group:
    if group := await group_of(visit.services.db, term):
        return group
    raise VouchError(f"“{shorten(term, 100)}” is no longer in the glossary. You can add it again.")


async def _saved(visit: Visit, action: str, group: Group, to: str | None) -> web.Response:
    message = f"These now mean the same to Vouch: {_listed(group)}."
    return await visit.done(action, subject=_listed(group), link=_HOME, message=message, to=to)


def _listed(group: Group) -> str:
    return shorten(", ".join(group.terms), 300)


ROUTES = [
    Page("/setup/glossary", index),
    Page("/setup/glossary/edit", show, admin=True),
    Action("/setup/glossary/add", add, admin=True),
    Action("/setup/glossary/save", edit, admin=True),
    Action("/setup/glossary/remove", remove, admin=True),
    Action("/setup/glossary/import", import_file, admin=True),
]
