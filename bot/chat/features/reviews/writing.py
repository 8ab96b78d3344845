"""Writing, changing and importing verified answers, for chat, the terminal and the console alike."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self
from uuid import UUID

from bot.chat.features.reviews import phrases
from bot.chat.features.reviews.reviewers import may_manage, policy_for
from bot.chat.features.reviews.sources import Sourcing, replace_sources
from bot.chat.features.reviews.waiting import Waiting
from bot.chat.queue import outbox
from bot.services import Services
from rag_engine.answer import Draft
from rag_engine.audience import COMPANY, Identity, Viewer
from rag_engine.engine import checked_question
from rag_engine.errors import VouchError
from rag_engine.knowledge import (
    Support,
    Upkeep,
    Verified,
    hold_unchanged,
    renew,
    retire,
    set_upkeep,
    verified_for,
    verify,
)
from rag_engine.language import clean, shorten, without_marks
from rag_engine.language.masking import mask
from rag_engine.retrieval import bare_wording
from rag_engine.store import Connection

Outcome = Literal["added", "updated", "unchanged"]
_LONGEST_WORDING = 400
_ALL_WORDINGS = 3000  # What a field of a Slack form holds.
_PERSON = re.compile(r"(?:slack:)?[UW](?=.*\d)[A-Z0-9]+|teams:\S+")


@dataclass(frozen=True)
class Entry:
    """An answer that a person has written from scratch."""

    question: str
    text: str
    upkeep: Upkeep = field(default_factory=Upkeep)
    audience: str = COMPANY
    source: str | None = None
    """As `Sourcing.support` takes it."""
    place: Identity | None = None
    """The channel whose reviewers look after it."""


@dataclass(frozen=True)
class Saved:
    id: UUID
    status: Outcome
    answered: int = 0
    """How many open reviews it has closed."""


@dataclass(frozen=True)
class Addition:
    """Like `Change`, it is prepared first, since that takes models, and then applied in a transaction."""

    entry: Entry
    support: Support
    waiting: Waiting

    async def apply(self, connection: Connection, by: Identity | None) -> Saved:
        entry = self.entry
        draft = Draft(text=entry.text, markdown=True, by_person=True)
        place = {"place": entry.place.model_dump()} if entry.place else None
        made = await verify(connection, entry.question, draft, entry.audience, by, place)
        await replace_sources(connection, self.waiting.services.jobs, self.support, made)
        await set_upkeep(connection, made, entry.upkeep)
        return Saved(made, "added", await self.waiting.answer(connection, made, by))


@dataclass(frozen=True)
class Change:
    verified: Verified
    waiting: Waiting
    renews: bool
    """The person vouches for it. A new owner alone leaves a suspended answer suspended."""
    text: str | None
    support: Support | None
    upkeep: Upkeep

    @classmethod
    async def keep(cls, services: Services, verified: Verified) -> Self:
        if not verified.text:
            raise VouchError(phrases.EMPTY_REVISION)
        support = None
        if _sources_in_doubt(verified):
            support = await (await Sourcing.for_verified(services, verified)).support(services, verified.text)
        return cls(verified, await Waiting.load(services), True, None, support, Upkeep())

    @classmethod
    async def edit(
        cls,
        services: Services,
        verified: Verified,
        text: str | None = None,
        upkeep: Upkeep | None = None,
        source: str | None = None,
        waiting: Waiting | None = None,
    ) -> Self:
        upkeep = checked_upkeep(services, upkeep or Upkeep(), verified.question)
        new_text = None if text is None else _new_text(services, verified, text)
        if source is not None and not (verified.by_person or new_text):
            raise VouchError(phrases.NOT_OWN_WORDS)
        support = None
        if new_text or source is not None or (text and _sources_in_doubt(verified)):
            sourcing = await Sourcing.for_verified(services, verified)
            support = await sourcing.support(services, new_text or verified.text, source)
        is_extended = verified.state == "expired" and "expires" in upkeep.model_fields_set
        waiting = waiting or await Waiting.load(services)
        return cls(verified, waiting, text is not None or is_extended, new_text, support, upkeep)

    async def apply(self, connection: Connection, by: Identity | None) -> Saved:
        verified, jobs = self.verified, self.waiting.services.jobs
        if not await hold_unchanged(connection, verified, self.support):
            raise VouchError(phrases.CHANGED_MEANWHILE)
        if self.renews and not await renew(connection, verified, by, self.text, self.support):
            raise VouchError(phrases.ALREADY_DECIDED)
        if self.support:
            await replace_sources(connection, jobs, self.support, verified.id)
        await set_upkeep(connection, verified.id, self.upkeep)
        await outbox.refresh(connection, jobs, verified.id)
        if not (self.renews or self.upkeep.wordings):
            return Saved(verified.id, "updated")
        return Saved(verified.id, "updated", await self.waiting.answer(connection, verified.id, by))


@dataclass
class Writer:
    """Adds answers. One to a question that has an answer for the same readers changes that answer."""

    services: Services
    viewer: Viewer
    waiting: Waiting
    by: Identity | None
    """None at the terminal."""
    known: dict[str, dict[str, list[Verified]]] = field(default_factory=dict)
    """By audience and bare wording, newest first."""

    @classmethod
    async def start(cls, services: Services, viewer: Viewer, by: Identity | None = None) -> Self:
        return cls(services, viewer, await Waiting.load(services), by)

    async def existing(self, entry: Entry) -> Verified | None:
        """The answer that this entry would change."""
        return next((one for one in await self._earlier(entry) if one.state != "retired"), None)

    async def prepare(self, entry: Entry) -> Addition | Change:
        services = self.services
        entry = checked_entry(services, entry)
        if existing := await self.existing(entry):
            await self._check_manager(existing)
            return await Change.edit(services, existing, entry.text, entry.upkeep, entry.source, self.waiting)
        sourcing = Sourcing.for_audiences(entry.question, [entry.audience])
        return Addition(entry, await sourcing.support(services, entry.text, entry.source), self.waiting)

    async def import_entry(self, entry: Entry) -> Saved:
        """An old sheet vouches for nothing anew, so the same text stays suspended or retired."""
        entry = checked_entry(self.services, entry)
        if self.by and entry.audience != COMPANY:
            raise VouchError(phrases.FOR_THE_COMPANY_ONLY)
        latest = await self.existing(entry) or next(iter(await self._earlier(entry)), None)
        change: Addition | Change
        if latest and latest.text == entry.text:
            changed = {
                name: value
                for name, value in entry.upkeep.model_dump(exclude_unset=True).items()
                if value != getattr(latest, name)
            }
            if latest.state == "retired" or not changed:
                return Saved(latest.id, "unchanged")
            await self._check_manager(latest)
            change = await Change.edit(self.services, latest, upkeep=Upkeep(**changed), waiting=self.waiting)
        else:
            change = await self.prepare(entry)
        async with self.services.db.transaction() as connection:
            return await change.apply(connection, self.by)

    async def _check_manager(self, verified: Verified) -> None:
        if self.by and not await may_manage(self.services, self.by, verified):
            raise VouchError(phrases.OTHERS_ANSWER)

    async def _earlier(self, entry: Entry) -> list[Verified]:
        if entry.audience not in self.known:
            by_wording = self.known[entry.audience] = {}
            for verified in await verified_for(self.services.db, self.viewer, entry.audience):
                by_wording.setdefault(bare_wording(verified.question), []).append(verified)
        return self.known[entry.audience].get(bare_wording(entry.question), [])


def may_write(services: Services, person: Identity | None) -> bool:
    """Whether they review anywhere. To own a topic or an answer is not enough."""
    return not person or policy_for(services.settings, reviewed_place(services, person)).is_reviewer(person)


def reviewed_place(services: Services, person: Identity | None) -> Identity | None:
    """For someone who reviews only some channels, the first of those, which then looks after what they write."""
    if not person or policy_for(services.settings, None).is_reviewer(person):
        return None
    for named in map(Identity.from_setting, services.settings.reviews.channels):
        if named.platform == person.platform and policy_for(services.settings, named).is_reviewer(person):
            return services.platform(named.platform).identity(named.id)
    return None


def check_unchanged(verified: Verified, seen: str) -> None:
    """`seen` is the revision that the person's form was made from."""
    if seen != verified.revision:
        raise VouchError(phrases.CHANGED_MEANWHILE)


async def end_reuse(connection: Connection, services: Services, verified: Verified) -> None:
    await retire(connection, verified.id)
    await outbox.refresh(connection, services.jobs, verified.id)


def own_words(services: Services, text: str, cited: int = 0) -> str:
    """A person's rewriting of a draft with that many citations."""
    if text := without_marks(_typed(services, text), cited):
        return text
    raise VouchError(phrases.EMPTY_REVISION)


def editable_text(verified: Verified) -> str:
    return verified.text if verified.by_person else without_marks(verified.text, len(verified.citations))


def _sources_in_doubt(verified: Verified) -> bool:
    """What has taken a cited sentence's place may not support the person's text."""
    return verified.by_person and verified.state in ("changed", "contradicted")


def _new_text(services: Services, verified: Verified, text: str) -> str | None:
    """None if it is the text that the form offered."""
    if verified.text and _typed(services, text) == editable_text(verified):
        return None
    return own_words(services, text, 0 if verified.by_person else len(verified.citations))


def checked_entry(services: Services, entry: Entry) -> Entry:
    question = " ".join(_typed(services, checked_question(entry.question)).split())
    if not bare_wording(question):
        raise VouchError(phrases.WORD_THE_QUESTION)
    if not (text := _typed(services, entry.text)):
        raise VouchError(phrases.EMPTY_ANSWER)
    return replace(entry, question=question, text=text, upkeep=checked_upkeep(services, entry.upkeep, question))


def checked_upkeep(services: Services, upkeep: Upkeep, question: str) -> Upkeep:
    if "wordings" not in upkeep.model_fields_set:
        return upkeep
    return upkeep.model_copy(update={"wordings": _wordings(services, upkeep.wordings, question)})


def _wordings(services: Services, given: Iterable[str], question: str) -> list[str]:
    distinct: dict[str, str] = {}
    for wording in given:
        distinct.setdefault(bare_wording(wording), " ".join(_typed(services, wording).split()))
    wordings = [wording for bare, wording in distinct.items() if bare not in ("", bare_wording(question))]
    if any(len(wording) > _LONGEST_WORDING for wording in wordings) or len("\n".join(wordings)) > _ALL_WORDINGS:
        raise VouchError(phrases.LONG_WORDINGS.format(one=_LONGEST_WORDING, all=_ALL_WORDINGS))
    return wordings


def checked_owner(name: str) -> str | None:
    """The key of the person with this id, or None for no id."""
    if not (name := clean(name).strip()):
        return None
    if not _PERSON.fullmatch(name):
        raise VouchError(phrases.NOT_A_PERSON.format(name=shorten(name, 60)))
    return Identity.from_setting(name.lower() if name.startswith("teams:") else name).key


async def check_owner_known(services: Services, key: str) -> None:
    """Only a process that is connected to their platform can tell."""
    owner = Identity.from_key(key)
    platform = services.platforms.get(owner.platform)
    if platform and not await platform.directory.knows(platform.identity(owner.id)):
        raise VouchError(phrases.UNKNOWN_OWNER)


def _typed(services: Services, text: str) -> str:
    return mask(clean(text).strip(), services.settings.privacy.mask)
