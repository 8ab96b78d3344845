"""What a verified answer is, and the ways to look one up."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel

from rag_engine.answer import Citation, Draft
from rag_engine.audience import COMPANY, Viewer
from rag_engine.knowledge.scope import Scope
from rag_engine.language.dates import today
from rag_engine.language.text import digest
from rag_engine.store.database import Connection, Database, fetch_one

State = Literal["active", "changed", "contradicted", "removed", "expired", "retired"]
Stage = Literal["suspended", "disputed", "active", "retired"]
"""What a state means for those who look after the answer. A disputed one stays in use, though new text bears on it."""

CURRENT_CITATIONS = """(
    SELECT coalesce(jsonb_agg(CASE WHEN d.id IS NULL THEN c
        ELSE c || jsonb_build_object('source', d.source, 'url', d.url, 'title', cited.title) END ORDER BY number), '[]')
    FROM jsonb_array_elements(v.citations) WITH ORDINALITY e (c, number)
    LEFT JOIN versions cited ON cited.id = (c ->> 'version_id')::bigint
    LEFT JOIN documents d ON d.id = cited.document_id
) AS current"""
"""A column for the verified answer `v`: its citations, with the names and addresses that their documents have today."""

REUSABLE = """state = 'active' AND coalesce(expires >= %(today)s, true)
    AND NOT EXISTS (SELECT FROM documents d WHERE d.id = ANY (v.documents) AND NOT d.tags @> %(tags)s)"""
"""A condition on the verified answer `v`."""

LIMITS = """ARRAY(
    SELECT unnest(v.audiences)
    UNION SELECT unnest(ARRAY[audience, access_list::text]) FROM documents WHERE id = ANY (v.documents || v.uncited)
    EXCEPT SELECT unnest(ARRAY['company', NULL]) ORDER BY 1
)"""
"""What keeps some of the company from reading `v`. Two answers with equal limits have the same readers."""


class Replaced(Citation):
    """What an answer cited before a person rewrote it."""

    watched: bool = False
    """It is the documents' answer to the question, so the person's must be checked if it changes."""


@dataclass(frozen=True)
class Support:
    """How the documents stand to a person's text."""

    citations: list[Citation] = field(default_factory=list)
    replaced: list[Replaced] = field(default_factory=list)


class Upkeep(BaseModel):
    """As a change, only the fields that were given count."""

    wordings: list[str] = []
    """Further ways to put the question."""
    owner: str | None = None
    """A person's key. They are asked about it in place of whoever verified it."""
    expires: date | None = None
    """The last day on which it is reused."""


class Verified(Upkeep):
    id: UUID
    question: str
    text: str
    markdown: bool
    by_person: bool = False
    citations: list[Citation]
    replaced: list[Replaced] = []
    documents: list[UUID]
    uncited: list[UUID] = []
    audiences: list[str]
    state: State
    verified_by: str | None
    verified_at: datetime
    address: dict[str, Any] | None
    disputed_at: datetime | None = None
    """When a statement was last found that contradicts it, or bears on it, and still holds."""

    @property
    def suspended(self) -> bool:
        return self.state not in ("active", "retired")

    @property
    def needs_check(self) -> bool:
        """One on which new text only bears stays in use meanwhile."""
        return self.suspended or (self.state == "active" and self.last_event > self.verified_at)

    @property
    def last_event(self) -> datetime:
        return max(self.verified_at, self.disputed_at or self.verified_at)

    @property
    def is_past_expiry(self) -> bool:
        return bool(self.expires and self.expires < today())

    @property
    def stage(self) -> Stage:
        """It is out of use from the day after its expiry, whether or not a worker has changed its state yet."""
        if self.state == "retired":
            return "retired"
        if self.suspended or self.is_past_expiry:
            return "suspended"
        return "disputed" if self.needs_check else "active"

    @property
    def revision(self) -> str:
        """It differs after any change that someone who is editing the answer ought to see first."""
        upkeep = (self.wordings, self.owner, self.expires)
        quotes = [cited.quote for cited in self.citations]
        return digest(repr((self.text, upkeep, quotes, self.stage, self.last_event.timestamp()))).hex()[:16]

    @property
    def watched(self) -> list[Citation]:
        """The quotes whose change suspends it."""
        return [*self.citations, *(cited for cited in self.replaced if cited.watched)]

    @property
    def draft(self) -> Draft:
        return Draft(
            text=self.text,
            markdown=self.markdown,
            by_person=self.by_person,
            citations=self.citations,
            evidence=frozenset(self.documents),
        )


async def list_verified(db: Database, viewer: Viewer) -> list[Verified]:
    return await _select(db, viewer, "state <> 'retired'")


async def count_hidden_verified(db: Database) -> int:
    """Those that cite a document which has vanished. They come back with it."""
    hidden = "documents && ARRAY(SELECT id FROM documents WHERE missing_since IS NOT NULL)"
    return len(await db.all(f"SELECT id FROM verified WHERE state <> 'retired' AND {hidden}"))


async def find_verified(db: Database, viewer: Viewer, name: str) -> Verified | None:
    """By its id, or the first eight characters of that."""
    return next(iter(await _select(db, viewer, "%(name)s IN (id::text, left(id::text, 8))", name=name)), None)


async def verified_for(db: Database, viewer: Viewer, audience: str) -> list[Verified]:
    """Those whose readers are just this audience, retired ones included."""
    limits = [] if audience == COMPANY else [audience]
    return await _select(db, viewer, f"{LIMITS} = %(limits)s::text[]", limits=limits)


async def reusable_verified(connection: Connection, scope: Scope, verified: UUID) -> Verified | None:
    """The answer as this transaction sees it, if it may be given in the scope."""
    row = await fetch_one(
        connection,
        f"SELECT v.*, {CURRENT_CITATIONS} FROM readable_verified(%(audiences)s::text[]) v "
        f"WHERE id = %(id)s AND {REUSABLE}",
        scope.parameters | {"id": verified, "today": today()},
    )
    return Verified(**row | {"citations": row["current"]}) if row else None


async def _select(db: Database, viewer: Viewer, condition: str, **given: Any) -> list[Verified]:
    readable = f"SELECT v.*, {CURRENT_CITATIONS} FROM readable_verified(%(viewer)s::text[]) v"
    rows = await db.all(f"{readable} WHERE {condition} ORDER BY verified_at DESC", {"viewer": viewer.sql, **given})
    return [Verified(**row | {"citations": row["current"]}) for row in rows]
