"""Verified answers: finding, writing and looking after them."""

from dataclasses import replace
from typing import Any, get_args
from uuid import UUID

from aiohttp import web

from bot.chat.features.reviews import phrases
from bot.chat.features.reviews.reviewers import may_manage
from bot.chat.features.reviews.sources import NO_SOURCE, Sourcing
from bot.chat.features.reviews.verified_doubts import doubts_about
from bot.chat.features.reviews.writing import (
    Addition,
    Change,
    Entry,
    Writer,
    check_owner_known,
    check_unchanged,
    checked_entry,
    checked_owner,
    editable_text,
    end_reuse,
    may_write,
    reviewed_place,
)
from bot.chat.features.topics.owners import find_owner
from bot.chat.features.topics.store import routed_topics, topic_of_verified
from bot.console.routes import Action, Page
from bot.console.templates import count, day
from bot.console.visit import NotFound, Visit
from rag_engine.answer import Citation
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.knowledge import (
    NO_OWNER,
    Stage,
    Upkeep,
    Verified,
    cited_documents,
    count_verified,
    find_verified,
    next_in_doubt,
    search_verified,
    verified_owners,
)
from rag_engine.language import Run, marked_disagreement, marked_words, today, typed_day, without_targets

_STAGES: dict[str, Stage] = {stage: stage for stage in get_args(Stage)}
_ANSWERED_ALREADY = "This question has a verified answer already. Compare the two below, and save again to replace it."


async def index(visit: Visit) -> web.Response:
    db, paging, words = visit.services.db, visit.paging, visit.query.get("q", "")
    stage, owner = _STAGES.get(visit.query.get("state", "")), visit.query.get("owner", "")
    owners = [(key, await visit.names.of(key)) for key in await verified_owners(db, visit.viewer)]
    owners.sort(key=lambda option: option[1].casefold())
    found = await search_verified(db, visit.viewer, words, owner, stage, limit=paging.limit, offset=paging.offset)
    return await visit.render(
        "verified/index.html",
        answers=paging.of(found),
        stage=stage,
        counts=await count_verified(db, visit.viewer, words, owner),
        owners=[("", "Any owner"), *owners, (NO_OWNER, "No owner")],
        may_write=may_write(visit.services, visit.operator.person),
        plain=lambda verified: without_targets(editable_text(verified)),
    )


async def new(visit: Visit) -> web.Response:
    return await _new_form(visit)


async def add(visit: Visit) -> web.Response:
    services, form, person = visit.services, visit.form, visit.operator.person
    if not may_write(services, person):
        raise VouchError(phrases.ONLY_REVIEWERS_WRITE)
    upkeep = _typed_upkeep(visit)
    upkeep.owner = await _typed_owner(visit)
    # What is left empty here takes nothing from an answer that this one replaces.
    upkeep = Upkeep(**upkeep.model_dump(exclude_defaults=True))
    entry = Entry(form.get("question", ""), form.get("text", ""), upkeep, source=_typed_source(visit))
    entry = checked_entry(services, replace(entry, place=reviewed_place(services, person)))
    writer = await Writer.start(services, visit.viewer, person)
    existing = await writer.existing(entry)
    if existing and form.get("seen") != existing.revision:
        return await _new_form(_again(visit, _ANSWERED_ALREADY), existing)
    change = await writer.prepare(entry)
    if "preview" in form:
        sourcing = Sourcing.for_audiences(entry.question, [entry.audience])
        return await _new_form(_again(visit), existing, await _proposal(visit, change, sourcing))
    return await _save(visit, change, "Edited a verified answer" if existing else "Wrote a verified answer")


async def show(visit: Visit) -> web.Response:
    return await _answer_page(visit, await _find(visit))


async def edit(visit: Visit) -> web.Response:
    services, verified = visit.services, await _to_change(visit)
    change = await Change.edit(
        services, verified, visit.form.get("text", ""), _typed_upkeep(visit), _typed_source(visit)
    )
    if "preview" in visit.form:
        proposal = await _proposal(visit, change, await Sourcing.for_verified(services, verified))
        return await _answer_page(_again(visit), verified, proposal)
    return await _save(visit, change, "Edited a verified answer")


async def keep(visit: Visit) -> web.Response:
    return await _save(visit, await Change.keep(visit.services, await _to_change(visit)), "Kept a verified answer")


async def set_owner(visit: Visit) -> web.Response:
    verified = await _to_change(visit)
    change = await Change.edit(visit.services, verified, upkeep=Upkeep(owner=await _typed_owner(visit, verified)))
    async with visit.services.db.transaction() as connection:
        await change.apply(connection, visit.operator.person)
    return await visit.done("Changed the owner of a verified answer", message="Saved.", link=_address(verified.id))


async def retire(visit: Visit) -> web.Response:
    verified = await _to_change(visit)
    async with visit.services.db.transaction() as connection:
        await end_reuse(connection, visit.services, verified)
    message = "Retired. The documents answer this question from now on."
    return await visit.done("Retired a verified answer", message=message, link=_address(verified.id))


async def _new_form(
    visit: Visit, existing: Verified | None = None, proposal: dict[str, Any] | None = None
) -> web.Response:
    return await visit.render(
        "verified/new.html",
        may_write=may_write(visit.services, visit.operator.person),
        existing=existing,
        current_text=existing and editable_text(existing),
        proposal=proposal,
        owners=await _owners(visit),
        marks=marked_words,
        plain=without_targets,
    )


async def _answer_page(visit: Visit, verified: Verified, proposal: dict[str, Any] | None = None) -> web.Response:
    db = visit.services.db
    doubts = await doubts_about(db, visit.viewer, verified)
    shown = [*verified.watched, *(dispute.statement for dispute in doubts.disputes)]
    return await visit.render(
        "verified/show.html",
        verified=verified,
        current_text=editable_text(verified),
        doubts=doubts,
        documents=await cited_documents(db, visit.viewer, shown),
        topic=await topic_of_verified(db, verified.id),
        may_change=await _may_change(visit, verified),
        may_write=may_write(visit.services, visit.operator.person),
        following=await next_in_doubt(db, visit.viewer, verified),
        proposal=proposal,
        owners=await _owners(visit, verified),
        marks=marked_words,
        marked_edit=_marked_edit,
        marked_disagreement=marked_disagreement,
        plain=without_targets,
    )


def _marked_edit(then: Citation, now: Citation) -> tuple[list[Run], list[Run]]:
    """Where links lead is shown only if nothing else has changed."""
    before, after = without_targets(then.quote), without_targets(now.quote)
    return marked_words(before, after) if before != after else marked_words(then.quote, now.quote)


def _again(visit: Visit, error: str | None = None) -> Visit:
    """For a form that is shown again with what was typed. Such a form is posted to its own page's address."""
    return replace(visit, refused=visit.url.path, error=error, notice=None)


async def _proposal(visit: Visit, change: Addition | Change, sourcing: Sourcing) -> dict[str, Any]:
    """What the answer would cite if it were saved, and what it could cite instead."""
    kept = change.verified.citations if isinstance(change, Change) else []
    return {
        "citations": change.support.citations if change.support else kept,
        "closest": await sourcing.closest(visit.services, visit.form.get("text", "")),
    }


async def _save(visit: Visit, change: Addition | Change, action: str) -> web.Response:
    async with visit.services.db.transaction() as connection:
        saved = await change.apply(connection, visit.operator.person)
    message = "Saved and verified."
    if saved.answered:
        message += f" That also answers {count(saved.answered, 'question')} that waited for a review."
    return await visit.done(action, message=message, link=_address(saved.id), to=_address(saved.id))


async def _find(visit: Visit) -> Verified:
    if found := await find_verified(visit.services.db, visit.viewer, str(visit.id())):
        return found
    raise NotFound


async def _may_change(visit: Visit, verified: Verified) -> bool:
    person = visit.operator.person
    return not person or await may_manage(visit.services, person, verified)


async def _to_change(visit: Visit) -> Verified:
    verified = await _find(visit)
    if not await _may_change(visit, verified):
        raise VouchError("Only its owner or a reviewer can change this answer.")
    if verified.state == "retired":
        raise VouchError("Someone has retired this answer, so nothing was changed.")
    check_unchanged(verified, visit.form.get("seen", ""))
    return verified


def _typed_upkeep(visit: Visit) -> Upkeep:
    expires = visit.form.get("expires", "").strip()
    wordings = visit.form.get("wordings", "").splitlines()
    last_day = typed_day(expires, "The expiry") if expires else None
    if last_day and last_day < today():
        raise VouchError(f"The last day in use, {day(last_day)}, has passed. Choose a later one, or leave it empty.")
    return Upkeep(wordings=wordings, expires=last_day)


def _typed_source(visit: Visit) -> str | None:
    """As `Sourcing.support` takes it. A title that was typed counts, whichever choice is ticked."""
    chosen = visit.form.get("document", "").strip() or visit.form.get("source", "")
    return NO_SOURCE if chosen == "none" else chosen or None


async def _typed_owner(visit: Visit, verified: Verified | None = None) -> str | None:
    name = visit.form.get("other_owner", "").strip()
    if name and (other := checked_owner(await find_owner(visit.services, name))):
        await check_owner_known(visit.services, other)
        return other
    chosen = visit.form.get("owner", "")
    if chosen and chosen not in await _owners(visit, verified):
        raise VouchError(phrases.UNKNOWN_OWNER)
    return chosen or None


async def _owners(visit: Visit, verified: Verified | None = None) -> list[str]:
    """The keys of the people whom Vouch knows to look after answers, each once."""
    settings = visit.services.settings
    listed = settings.reviews.reviewers.union(
        settings.access.admins, *(channel.reviewers or () for channel in settings.reviews.channels.values())
    )
    people = [
        Identity.from_key(verified.owner) if verified and verified.owner else None,
        visit.operator.person,
        *map(Identity.from_setting, sorted(listed)),
        *(person for topic in await routed_topics(visit.services.db) for person in topic.people),
    ]
    keys: dict[tuple[str, str], str] = {}
    for person in filter(None, people):
        keys.setdefault((person.platform, person.id), person.key)
    return list(keys.values())


def _address(verified: UUID) -> str:
    return f"/console/verified/{verified}"


ROUTES = [
    Page("/verified", index),
    Page("/verified/new", new),
    Action("/verified/new", add),
    Page("/verified/{id}", show),
    Action("/verified/{id}", edit),
    Action("/verified/{id}/keep", keep),
    Action("/verified/{id}/owner", set_owner),
    Action("/verified/{id}/retire", retire),
]
