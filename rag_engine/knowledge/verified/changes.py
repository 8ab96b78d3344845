"""Makes, renews and retires verified answers. No change of sources gives one a new reader."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from psycopg.types.json import Jsonb

from rag_engine.answer import Citation, Draft
from rag_engine.audience import COMPANY, Identity
from rag_engine.errors import VouchError
from rag_engine.knowledge.evidence import Documents
from rag_engine.knowledge.verified.records import LIMITS, Support, Upkeep, Verified
from rag_engine.language import dates
from rag_engine.language.phrases import phrase
from rag_engine.store.database import Connection, fetch_all, fetch_one

_INSERT = """
INSERT INTO verified
    (question, text, markdown, by_person, citations, documents, uncited, audiences, verified_by, address)
VALUES (%(question)s, %(text)s, %(markdown)s, %(by_person)s, %(citations)s, %(documents)s::uuid[], %(uncited)s::uuid[],
    %(audiences)s::text[], %(by)s, %(address)s)
RETURNING id
"""
# An answer for one person ends none that others got. One for the same readers is looked after as its predecessor was.
_SUCCEED = f"""
WITH made AS (SELECT id, question, {LIMITS} AS limits FROM verified v WHERE id = %s), retired AS (
    UPDATE verified v SET state = 'retired', notified = true FROM made
    WHERE v.id <> made.id AND lower(v.question) = lower(made.question) AND state <> 'retired' AND (
        {LIMITS} = made.limits
        OR (state <> 'active' AND NOT EXISTS (SELECT FROM unnest(made.limits) l WHERE starts_with(l, 'user:')))
    )
    RETURNING owner, wordings, {LIMITS} = made.limits AS alike
)
UPDATE verified v SET owner = r.owner, wordings = r.wordings FROM made, retired r WHERE v.id = made.id AND r.alike
"""
_RENEW = """
UPDATE verified SET state = 'active', notified = true, text = %(text)s, markdown = %(markdown)s,
    by_person = %(by_person)s, verified_by = %(by)s, verified_at = clock_timestamp(),
    expires = CASE WHEN expires >= %(today)s THEN expires END
WHERE (id, state, verified_at) = (%(id)s, %(state)s, %(at)s) RETURNING id
"""
# Losing a source must not widen who may read it.
_LOST = """
SELECT d.id, d.audience FROM verified v JOIN documents d ON d.id = ANY (v.documents)
WHERE v.id = %s AND d.id <> ALL (%s::uuid[]) FOR KEY SHARE OF d
"""
_OWNERS = """
SELECT id FROM documents WHERE id IN (SELECT document_id FROM versions WHERE id = ANY (%s::bigint[])) ORDER BY id
"""
_CITE = """
UPDATE verified SET citations = %(citations)s, replaced = %(replaced)s, documents = %(documents)s::uuid[],
    uncited = ARRAY(SELECT DISTINCT unnest(uncited || %(lost)s::uuid[])),
    audiences = ARRAY(SELECT DISTINCT unnest(audiences || %(audiences)s::text[]) ORDER BY 1)
WHERE id = %(id)s
"""


async def verify(
    connection: Connection,
    question: str,
    draft: Draft,
    audience: str,
    by: Identity | None,
    address: dict[str, Any] | None,
    copied: UUID | None = None,
) -> UUID:
    """It is for those in the `audience` who may read all of its evidence. Beside a source, `company` adds nothing.

    `copied` is a verified answer that the draft repeats. The new one gets no readers that it lacks.
    """
    citations, documents = await _anchor(connection, draft.citations)
    # The text may also draw on what its writer read and did not cite.
    uncited = await fetch_all(
        connection,
        "SELECT id, audience FROM documents WHERE id = ANY (%s::uuid[] || "
        "(SELECT documents || uncited FROM verified WHERE id = %s)) AND id <> ALL (%s::uuid[]) FOR KEY SHARE",
        [list(draft.evidence), copied, documents],
    )
    rows = [row for row in uncited if row["audience"] != COMPANY]
    rows += await fetch_all(connection, "SELECT unnest(audiences) AS audience FROM verified WHERE id = %s", [copied])
    audiences = sorted({row["audience"] for row in rows})
    if not documents or audience != COMPANY:
        audiences = sorted({*audiences, audience})
    given = draft.model_dump(include={"text", "markdown", "by_person"}) | {
        "question": question,
        "citations": _stored(citations),
        "documents": documents,
        "uncited": [row["id"] for row in uncited],
        "audiences": audiences,
        "by": by and by.key,
        "address": address and Jsonb(address),
    }
    [row] = await fetch_all(connection, _INSERT, given)
    verified: UUID = row["id"]
    await connection.execute(_SUCCEED, [verified])
    return verified


async def hold_unchanged(connection: Connection, verified: Verified, support: Support | None) -> bool:
    """Lock it for a change that was prepared from `verified`. False means that another came first."""
    coming = [*support.citations, *support.replaced] if support else []
    # Documents first, which is the order in which their updates take these locks.
    await _hold_documents(connection, [*verified.citations, *verified.replaced, *coming])
    row = await fetch_one(connection, "SELECT * FROM verified WHERE id = %s FOR NO KEY UPDATE", [verified.id])
    return row is not None and Verified(**row).revision == verified.revision


async def renew(
    connection: Connection,
    verified: Verified,
    by: Identity | None,
    text: str | None = None,
    support: Support | None = None,
) -> bool:
    """Verify it against today's evidence, with a person's new text if given. False means that another came first.

    An expiry that has passed is dropped.
    """
    support = support or Support(verified.citations, verified.replaced)
    current, _ = await _anchor(connection, support.citations)
    draft = verified.draft
    if text is not None:
        draft = Draft(text=text, markdown=True, by_person=True)
    elif not (verified.markdown or verified.by_person) and current != verified.citations:
        draft = _quoted(verified.question, current)
    given = draft.model_dump(include={"text", "markdown", "by_person"}) | {"by": by and by.key, "today": dates.today()}
    seen = {"id": verified.id, "state": verified.state, "at": verified.verified_at}
    if not await fetch_one(connection, _RENEW, given | seen):
        return False
    await set_support(connection, verified.id, Support(current, support.replaced))
    if draft.text != verified.text:
        await overrule(connection, verified.id)
    return True


def _quoted(question: str, citations: Sequence[Citation]) -> Draft:
    """An answer that is nothing but quotes must not quote what the document no longer says."""
    if not citations:
        raise VouchError("The text that this answer quotes is gone. Update the answer, or retire it.")
    quotes = [f"“{cited.quote}” [{number}]" for number, cited in enumerate(citations, 1)]
    return Draft(text="\n\n".join([*quotes, phrase("quoting", question)]))


async def set_support(connection: Connection, verified: UUID, support: Support) -> None:
    citations, documents = await _anchor(connection, support.citations)
    lost = await fetch_all(connection, _LOST, [verified, documents])
    replaced, _ = await _anchor(connection, support.replaced)
    given = {
        "citations": _stored(citations),
        "replaced": _stored(replaced),
        "documents": documents,
        "lost": [row["id"] for row in lost],
        "audiences": [row["audience"] for row in lost],
    }
    await connection.execute(_CITE, given | {"id": verified})


async def set_upkeep(connection: Connection, verified: UUID, upkeep: Upkeep) -> None:
    for column, value in upkeep.model_dump(exclude_unset=True).items():
        await connection.execute(f"UPDATE verified SET {column} = %s WHERE id = %s", [value, verified])


async def retire(connection: Connection, verified: UUID, *, wrong: bool = False) -> None:
    await connection.execute("UPDATE verified SET state = 'retired', notified = true WHERE id = %s", [verified])
    if wrong:
        await overrule(connection, verified)


async def overrule(connection: Connection, verified: UUID) -> None:
    """Those who got it are corrected."""
    await connection.execute("UPDATE answers SET outdated = true WHERE %s IN (verified_id, similar_id)", [verified])


async def _anchor(connection: Connection, citations: Sequence[Citation]) -> tuple[list[Citation], list[UUID]]:
    """The citations as they stand today, and their documents, which are held still until the transaction ends."""
    await _hold_documents(connection, citations)
    today = Documents(connection)
    current = [found for cited in citations if (found := await today.successor(cited))]
    rows = await fetch_all(connection, _OWNERS, [[cited.version_id for cited in current]])
    return current, [row["id"] for row in rows]


async def _hold_documents(connection: Connection, citations: Sequence[Citation]) -> None:
    await connection.execute(f"{_OWNERS} FOR SHARE", [[cited.version_id for cited in citations]])


def _stored(citations: Sequence[Citation]) -> Jsonb:
    return Jsonb([cited.model_dump(mode="json") | {"version_id": cited.version_id} for cited in citations])
