"""Statements of new text that contradict a verified answer or bear on it, and what they mean for its state."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from rag_engine.answer import Citation
from rag_engine.audience import Viewer
from rag_engine.knowledge.evidence import Documents
from rag_engine.knowledge.scope import DATED
from rag_engine.knowledge.verified import Verified
from rag_engine.language.inline_links import without_targets
from rag_engine.store.database import Connection, Database, fetch_all

_Outcome = Literal["won", "lost", "both"]

# A verdict on the answer settles all that was found before it.
_DISPUTES = f"""
SELECT x.*, v.document_id, d.source, d.url, v.title, {DATED} AS dated,
d.missing_since IS NULL AND d.prominence <> 'hidden' AND EXISTS (
    -- All of the answer's readers may read the document. As for superseded text, the company counts as everyone.
    SELECT FROM (
        SELECT array_agg(audience) AS audiences, array_agg(access_list) AS lists
        FROM documents WHERE id = ANY (a.documents || a.uncited)
    ) needed
    WHERE d.audience = ANY (ARRAY['company'] || a.audiences || needed.audiences) AND (
        d.access_list IS NULL OR d.access_list = ANY (needed.lists)
        OR d.access_list IN (SELECT * FROM granted_lists(ARRAY['company']))
    )
) AS applies
FROM disputes x JOIN verified a ON a.id = x.verified_id AND a.verified_at < x.found_at
JOIN versions v ON v.id = x.version_id JOIN documents d ON d.id = v.document_id
WHERE a.id = %(verified)s
"""

_CONCERNED = """
SELECT DISTINCT a.id FROM disputes x JOIN verified a ON a.id = x.verified_id AND a.verified_at < x.found_at
JOIN versions v ON v.id = x.version_id JOIN documents d ON d.id = v.document_id
WHERE a.state IN ('active', 'contradicted', 'changed')
    AND (%(document)s = ANY (a.documents || a.uncited || d.id) OR %(listed)s AND d.access_list IS NOT NULL)
"""

_DECIDED = """
SELECT l.start, (SELECT text FROM passages WHERE hash = l.hash LIMIT 1) AS text,
    CASE WHEN c.kept = 'both' THEN 'both' WHEN c.kept = l.side THEN 'won' WHEN l.superseded THEN 'lost' END AS outcome
FROM conflict_places l JOIN conflicts c ON c.id = l.conflict_id WHERE l.document_id = %(document)s
"""

_INSERT = """
INSERT INTO disputes (verified_id, version_id, headings, page, quote, contradicts)
SELECT %s, v.id, %s::text[], %s, %s, %s FROM versions v WHERE v.id = %s ON CONFLICT DO NOTHING
"""


@dataclass(frozen=True)
class Dispute:
    verified_id: UUID
    statement: Citation
    contradicts: bool
    """Otherwise it only bears on the question."""


async def save_disputes(connection: Connection, document: UUID, disputes: Sequence[Dispute]) -> None:
    # Holds off updates, choices and the removal, each of which settles the disputes that it can see.
    await connection.execute("SELECT FROM documents WHERE id = %s FOR SHARE", [document])
    for one in disputes:
        cited = one.statement
        place = [list(cited.headings), cited.page]
        await connection.execute(_INSERT, [one.verified_id, *place, cited.quote, one.contradicts, cited.version_id])
    await settle(connection, [one.verified_id for one in disputes])


async def open_disputes(db: Database, viewer: Viewer, verified: UUID) -> list[Dispute]:
    """Those that the viewer may read, contradictions first."""
    readable = "AND x.holds AND d.id IN (SELECT id FROM readable_documents(%(viewer)s::text[]))"
    query = f"{_DISPUTES} {readable} ORDER BY contradicts DESC, found_at DESC, x.id"
    rows = await db.all(query, {"verified": verified, "viewer": viewer.sql})
    return [Dispute(verified, Citation(**row), row["contradicts"]) for row in rows]


async def concerned(connection: Connection, document: UUID, *, access: bool = False) -> list[UUID]:
    """The disputed answers that a change of this document may affect. One of `access` may be a whole source's."""
    return [row["id"] for row in await fetch_all(connection, _CONCERNED, {"document": document, "listed": access})]


async def follow_choice(connection: Connection, conflict: UUID) -> None:
    """Called when a choice is made or undone. The winner's document has no change to say so."""
    rows = await fetch_all(connection, "SELECT document_id FROM conflict_places WHERE conflict_id = %s", [conflict])
    documents = {row["document_id"] for row in rows}
    await settle(connection, [one for document in documents for one in await concerned(connection, document)])


async def settle(connection: Connection, verified: Sequence[UUID]) -> None:
    """Suspend these answers, or let them come back, as their disputes stand now."""
    if not verified:
        return
    today = Documents(connection)
    locked = (
        "SELECT * FROM verified "
        "WHERE id = ANY (%s::uuid[]) AND state IN ('active', 'contradicted', 'changed') ORDER BY id FOR UPDATE"
    )
    for row in await fetch_all(connection, locked, [list(verified)]):
        await _settle(connection, today, Verified(**row))


async def _settle(connection: Connection, today: Documents, answer: Verified) -> None:
    rows = [row for row in await fetch_all(connection, _DISPUTES, {"verified": answer.id}) if row["applies"]]
    if not (rows or answer.disputed_at):
        return
    holding = []
    is_overruled = False
    for row, outcomes in zip(rows, await _outcomes(connection, rows), strict=True):
        has_won = "won" in outcomes
        if (has_won or not outcomes) and await today.stands(Citation(**row)):
            holding.append(row)
            is_overruled |= has_won and row["contradicts"]
    state = "contradicted" if any(row["contradicts"] for row in holding) else "active"
    if await today.changed(answer.watched):
        state = "changed"
    disputed_at: datetime | None = max((row["found_at"] for row in holding), default=None)
    await connection.execute(
        "UPDATE disputes SET holds = id = ANY (%s::bigint[]) WHERE verified_id = %s",
        [[row["id"] for row in holding], answer.id],
    )
    if holding or answer.disputed_at or state != answer.state:  # Its card may quote what has just changed.
        await connection.execute(
            "UPDATE verified SET state = %s, disputed_at = %s, notified = false WHERE id = %s",
            [state, disputed_at, answer.id],
        )
    if is_overruled:
        await connection.execute(
            "UPDATE answers SET outdated = true WHERE %s IN (verified_id, similar_id)", [answer.id]
        )


async def _outcomes(connection: Connection, disputes: list[dict[str, Any]]) -> list[set[_Outcome]]:
    """How each statement has fared in the conflicts that people have decided."""
    outcomes: dict[int, set[_Outcome]] = {}
    for document in {row["document_id"] for row in disputes}:
        sides = await fetch_all(connection, _DECIDED, {"document": document})
        own = {
            row["id"]: [side["outcome"] for side in sides if _is_about(side, row["quote"])]
            for row in disputes
            if row["document_id"] == document
        }
        # A memo may say one thing in two sentences. One that is in no conflict shares the fate of the others.
        shared = [outcome for found in own.values() for outcome in found]
        outcomes |= {dispute: set(filter(None, found or shared)) for dispute, found in own.items()}
    return [outcomes[row["id"]] for row in disputes]


def _is_about(side: dict[str, Any], quote: str) -> bool:
    return without_targets(side["text"] or "").startswith(without_targets(quote), side["start"])


async def overrule_retired(connection: Connection) -> None:
    """Retiring or replacing an answer that a document contradicts admits that it was wrong."""
    await connection.execute(
        "WITH ended AS ("
        "  UPDATE verified a SET disputed_at = NULL WHERE state = 'retired' AND disputed_at IS NOT NULL RETURNING id, "
        "  EXISTS (SELECT FROM disputes WHERE verified_id = a.id AND holds AND contradicts AND found_at > verified_at)"
        "  AS wrong"
        ") UPDATE answers SET outdated = true FROM ended WHERE wrong AND ended.id IN (verified_id, similar_id)"
    )
