"""The sources of what a person writes: those that Vouch proposes, or the one that the person names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self
from uuid import UUID

from bot.chat.features.reviews import phrases
from bot.chat.features.reviews.reviewers import place_of, policy_for
from bot.chat.queue import limits, outbox
from bot.services import Services
from rag_engine.answer import Citation, Usage
from rag_engine.audience import COMPANY, Identity, Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge import (
    Document,
    Record,
    Replaced,
    Scope,
    Support,
    Verified,
    cite,
    file_name,
    find_verified,
    list_documents,
    set_support,
)
from rag_engine.knowledge.conflicts import Statement
from rag_engine.language import clean, shorten
from rag_engine.retrieval import find_support, similar_statements, source_in
from rag_engine.store import Connection, Jobs, fetch_all

NO_SOURCE = ""
_SUGGESTED = 4
_AUDIENCES = "SELECT DISTINCT audience FROM documents WHERE id = ANY (%s::uuid[])"
_REVISED = """
SELECT id FROM answers JOIN reviews ON answer_id = id
WHERE state = 'revised' AND NOT outdated AND (%(answer)s IN (id, joined_to) OR verified_id = %(verified)s)
"""


@dataclass(frozen=True)
class Sourcing:
    """Where an answer's sources may come from. All who get the answer may read them, so citing one shuts nobody out."""

    question: str
    scope: Scope
    before: Sequence[Citation] = ()

    @classmethod
    def for_audiences(cls, question: str, audiences: Collection[str]) -> Self:
        return cls(question, Scope(_viewer(audiences)))

    @classmethod
    async def for_revision(cls, services: Services, record: Record, place: Identity | None) -> Self:
        """The reviewers see the revision too, and may read no more than the company and the draft's evidence."""
        answer = record.answer
        viewer = _viewer({COMPANY, *await _audiences_of(services, answer.evidence)})
        scope = Scope(viewer, answer.as_of, policy_for(services.settings, place).tags)
        repeated = await find_verified(services.db, record.viewer, str(record.verified_id))
        sourcing = cls(answer.standalone, scope, [*record.sources, *(repeated.replaced if repeated else ())])
        return sourcing if record.viewer == Viewer.everything() else sourcing.within(record.viewer)

    @classmethod
    async def for_verified(cls, services: Services, verified: Verified) -> Self:
        drawn_on = await _audiences_of(services, [*verified.documents, *verified.uncited])
        tags = policy_for(services.settings, place_of(verified)).tags
        scope = Scope(_viewer({*verified.audiences, *drawn_on}), tags=tags)
        return cls(verified.question, scope, [*verified.citations, *verified.replaced])

    def within(self, viewer: Viewer) -> Self:
        return replace(self, scope=replace(self.scope, viewer=Viewer(self.scope.viewer.audiences & viewer.audiences)))

    async def support(self, services: Services, text: str, source: str | None = None) -> Support:
        """`source` is a document's name or `NO_SOURCE`. Without it, Vouch proposes the sources."""
        if source is None:
            return await self._proposed(services, text)
        citations = [await self._named(services, text, source)] if source.strip() else []
        quotes = {cited.quote for cited in citations}
        return Support(citations, [Replaced(**dict(cited)) for cited in self.before if cited.quote not in quotes])

    async def closest(self, services: Services, text: str) -> list[Statement]:
        """For a person to choose from: the statement that is most like the text, in each of a few documents."""
        context = await services.engine.search_context()
        best: dict[UUID, Statement] = {}
        for one in await similar_statements(context, self._nameable, f"{self.question} {text}", _SUGGESTED):
            best.setdefault(one.passage.document_id, one)
        return list(best.values())

    @property
    def _nameable(self) -> Scope:
        """A person may choose a company document for a channel's answer, though its guests then go without."""
        return Scope(Viewer(self.scope.viewer.audiences | {COMPANY}), self.scope.as_of, self.scope.tags)

    async def _proposed(self, services: Services, text: str) -> Support:
        usage = Usage()
        over_budget = await limits.budget_notice(services.db, services.settings)
        judge = await services.engine.judge(usage, local=bool(over_budget))
        context = await services.engine.search_context()
        support = await find_support(context, judge, self.scope, self.question, text, self.before)
        await limits.spend(services.db, usage)
        return support

    async def _named(self, services: Services, text: str, name: str) -> Citation:
        scope = self._nameable
        context = await services.engine.search_context()
        name = clean(name).strip()
        found = _called(name, await list_documents(services.db, scope.viewer))
        if len(found) > 1:
            listed = "; ".join(f"{str(one.id)[:8]} ({one.title})" for one in found[:_SUGGESTED])
            raise VouchError(phrases.SEVERAL_SOURCES.format(name=shorten(name, 100), documents=listed))
        if found and (cited := await source_in(context, scope, found[0].id, self.question, text)):
            return cited
        message = phrases.UNKNOWN_SOURCE.format(name=shorten(name, 100))
        if titles := "; ".join(dict.fromkeys(one.passage.title for one in await self.closest(services, text))):
            message += " " + phrases.CLOSEST_SOURCES.format(titles=titles)
        raise VouchError(message)


async def replace_sources(
    connection: Connection, jobs: Jobs, support: Support, verified: UUID | None, answer: UUID | None = None
) -> None:
    """For the verified answer, and for the revisions that have its text."""
    if verified:
        await set_support(connection, verified, support)
        await outbox.refresh(connection, jobs, verified)
        for offer in await fetch_all(connection, "SELECT id FROM reply_offers WHERE verified_id = %s", [verified]):
            await outbox.refresh(connection, jobs, offer["id"])
    for row in await fetch_all(connection, _REVISED, {"answer": answer, "verified": verified}):
        await cite(connection, row["id"], support.citations)
        await outbox.refresh(connection, jobs, row["id"])


def _called(name: str, documents: list[Document]) -> list[Document]:
    """Of a path only the end counts, since a match of the whole would confirm a guess at the server's folders."""
    wanted = {name.casefold(), file_name(name).casefold()}

    def names(document: Document) -> set[str]:
        own = (str(document.id), str(document.id)[:8], document.title, file_name(document.source))
        return {one.casefold() for one in own}

    return (
        [document for document in documents if document.url == name]
        or [document for document in documents if wanted & names(document)]
        or [document for document in documents if name.casefold() in document.title.casefold()]
    )


async def _audiences_of(services: Services, documents: Collection[UUID]) -> list[str]:
    return [row["audience"] for row in await services.db.all(_AUDIENCES, [list(documents)])]


def _viewer(audiences: Collection[str]) -> Viewer:
    """A flag names a channel without its tenant."""
    from_flags = {re.sub(r"^(\w+:\w+):[^:]*:", r"\1::", audience) for audience in audiences}
    return Viewer(frozenset({*audiences, *from_flags}))
