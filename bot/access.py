"""Finds out who may read a document, and why. It names paths and groups' members, so it is not for chat."""

from datetime import datetime

from pydantic import BaseModel

from bot.people import look_up
from bot.services import Services
from ingestion.folders.labels import audience_reason
from rag_engine.audience import COMPANY, Identity, Viewer, format_audience
from rag_engine.errors import VouchError
from rag_engine.knowledge import Document, ExplainedGrant, Permissions, may_read, permissions_of

_SOMEONE = Identity(platform="terminal", tenant="", id="someone")


class Verdict(BaseModel):
    person: str
    email: str | None
    may_read: bool | None
    """In a direct message. None if an address is not enough to tell."""
    reasons: list[str]


class Access(BaseModel):
    source: str
    title: str
    audience: str
    audience_reason: str
    missing_since: datetime | None
    permissions: Permissions | None
    verdict: Verdict | None = None


def is_address(person: str) -> bool:
    return "@" in person and not person.startswith("teams:")


def check_person(person: str) -> None:
    try:
        if not is_address(person):
            Identity.from_setting(person)
    except VouchError:
        raise VouchError(f"{person!r} names nobody. Give an e-mail address, a Slack user id or teams:ID.") from None


async def examine_access(services: Services, document: Document, person: str | None) -> Access:
    viewer, email = Viewer(), None
    if person and is_address(person):
        email = person.strip().lower()
        viewer = Viewer.company().including("user", _SOMEONE).known_as(email)
    elif person:
        viewer, email = await look_up(services, Identity.from_setting(person))
    access = Access(
        source=document.source,
        title=document.title,
        audience=format_audience(document.audience),
        audience_reason=await audience_reason(services.db, document.id),
        missing_since=document.missing_since,
        permissions=await permissions_of(services.db, document.id, viewer),
    )
    if person:
        is_unknown = is_address(person) and document.audience != COMPANY
        in_audience = None if is_unknown else document.audience in viewer.audiences
        # An address that meets the source's permissions may or may not be in the audience.
        allowed: bool | None = await may_read(services.db, Viewer(viewer.audiences | {document.audience}), document.id)
        reasons = _reasons(access, email, in_audience)
        access.verdict = Verdict(person=person, email=email, may_read=allowed and in_audience, reasons=reasons)
    return access


def _reasons(access: Access, email: str | None, in_audience: bool | None) -> list[str]:
    reasons = []
    if in_audience is None:
        reasons.append(f"An address does not tell who is in {access.audience}. Give a Slack id, or teams:ID.")
    elif access.audience == COMPANY:
        reasons.append("Every full member is in its audience." if in_audience else "They are not a full member.")
    else:
        reasons.append(f"They are {'in' if in_audience else 'not in'} its audience, {access.audience}.")
    if access.missing_since:
        reasons.append("It has vanished from its source.")
    if not access.permissions:
        return reasons
    if access.permissions.problem:
        reasons.append(access.permissions.problem)
    if not email:
        reasons.append("Their chat account gives no e-mail address to match. `vouch doctor` names a missing scope.")
    for condition in access.permissions.conditions:
        if met := [grant for grant in condition.grants if grant.lets_in]:
            reasons.append(f"On {condition.place}, they are let in as {describe_grant(met[0])}.")
        else:
            reasons.append(f"On {condition.place}, no grant lets them in.")
    return reasons


def describe_grant(grant: ExplainedGrant) -> str:
    return {
        "user": grant.id,
        "group": f"a member of {grant.name or grant.id}",
        "domain": f"anyone with an address at {grant.id}",
        "anyone": "anyone",
        "unknown": f"(lets nobody in: {grant.id})",
    }[grant.kind]
