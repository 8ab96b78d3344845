"""The record of answers given, which is also each conversation's history."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from rag_engine.answer import Answer, Citation, Turn
from rag_engine.audience import Identity, Viewer
from rag_engine.knowledge.scope import DATED
from rag_engine.language.inline_links import without_targets
from rag_engine.language.text import digest, normalise
from rag_engine.store.database import Connection, Database, fetch_all

HISTORY_TURNS = 10
ERASED = "This answer was erased, because a document behind it was removed."
ReviewState = Literal["open", "approved", "revised", "rejected", "superseded", "lapsed"]
Reason = Literal["draft", "expert", "disliked", "unanswered"]


class Record(BaseModel):
    """An answer, who it was for, and what became of it."""

    answer: Answer
    conversation: str | None
    asker: Identity | None
    viewer: Viewer
    created_at: datetime
    review: ReviewState | None
    decided_by: Identity | None
    decided_at: datetime | None
    revision: str | None
    sources: list[Citation]
    """What it cites as it stands. A revision has its own, and `answer` keeps the draft's."""
    by_reviewer: bool
    private: bool
    outdated: bool
    verified_id: UUID | None
    reason: Reason | None
    """Why it went to the reviewers, if it did."""
    comment: str | None
    held: bool
    """It went to the reviewers before the asker saw it."""
    joined_to: UUID | None

    @property
    def undecided(self) -> bool:
        return self.review in ("open", "lapsed")

    @property
    def withheld(self) -> bool:
        return self.held and self.review not in ("approved", "revised")

    @property
    def may_be_referred(self) -> bool:
        rejected_by_asker = self.review == "rejected" and not self.by_reviewer
        return (
            (self.review in (None, "open", "lapsed", "approved") or rejected_by_asker)
            and not self.outdated
            and self.answer.status not in ("chitchat", "refused")
        )

    @property
    def may_be_verified(self) -> bool:
        if not self.by_reviewer or self.answer.as_of:
            return False
        return self.review == "revised" or (self.review == "approved" and self.answer.is_backed)

    @property
    def has_separate_verdict(self) -> bool:
        """Whether the verdict is a new message. An edit notifies nobody, and only a draft's asker expects one."""
        if self.review not in ("approved", "revised", "rejected"):
            return False
        if self.held or self.joined_to:
            return True
        if self.answer.is_draft:
            return False
        return bool(self.reason) or self.review != "approved"


_INSERT = """
INSERT INTO answers (
    id, conversation, asker, audiences, question, standalone, as_of, status, text, markdown, confidence, evidence,
    trace, usage, private, verified_id, verification, similar_id, passed_over, by_person
) VALUES (
    %(id)s, %(conversation)s, %(asker)s, %(audiences)s, %(question)s, %(standalone)s, %(as_of)s, %(status)s, %(text)s,
    %(markdown)s, %(confidence)s, %(evidence)s::uuid[], %(trace)s, %(usage)s, %(private)s, %(verified)s,
    %(verification)s, %(similar_id)s, %(passed_over)s, %(by_person)s
)
"""

# A citation has the address at which its document is today.
_RECORDS = f"""
SELECT a.*, r.state AS review, r.decided_by, r.decided_at, r.revision, r.reason, r.comment, r.joined_to,
    r.draft_citations, coalesce(r.held, false) AS held, coalesce(r.by_reviewer, false) AS by_reviewer,
    (
        SELECT coalesce(jsonb_agg(
            to_jsonb(c) || jsonb_build_object(
                'dated', {DATED}, 'source', coalesce(d.source, c.source),
                'url', CASE WHEN d.id IS NULL THEN c.url ELSE d.url END
            ) ORDER BY number
        ), '[]')
        FROM citations c LEFT JOIN versions v ON v.id = c.version_id LEFT JOIN documents d ON d.id = v.document_id
        WHERE c.answer_id = a.id
    ) AS citations
FROM readable_answers(%s::text[]) a LEFT JOIN reviews r ON r.answer_id = a.id
"""

_HISTORY = """
SELECT question, standalone, evidence,
    CASE WHEN r.state = 'rejected' THEN a.text ELSE '' END AS rejected,
    CASE WHEN r.state = 'rejected' OR a.outdated OR (r.held AND r.state IN ('open', 'lapsed')) THEN ''
        ELSE coalesce(r.revision, a.text) END AS answer
FROM readable_answers(%s::text[]) a LEFT JOIN reviews r ON r.answer_id = a.id
WHERE conversation = %s AND status NOT IN ('chitchat', 'refused') AND r.state IS DISTINCT FROM 'superseded'
ORDER BY created_at DESC LIMIT %s
"""

# An answer that was given as sure still shows its own quotes, above its revision.
_CITED = """EXISTS (
    SELECT FROM citations JOIN versions v ON v.id = version_id
    WHERE answer_id = answers.id AND document_id = %(document)s
    UNION ALL
    SELECT FROM reviews, jsonb_array_elements(draft_citations) c JOIN versions v ON v.id = (c ->> 'version_id')::bigint
    WHERE answer_id = answers.id AND document_id = %(document)s AND answers.status IN ('answered', 'verified')
)"""
_RELIED_ON = f"""(
    EXISTS (SELECT FROM reviews WHERE answer_id = answers.id AND held AND state = 'open') OR ({_CITED}
    AND NOT EXISTS (SELECT FROM reviews WHERE answer_id = answers.id AND state IN ('rejected', 'superseded')))
)"""

# A correction may open with the words of a document that its answer does not draw on.
_ERASE_OPENINGS = """
WITH emptied AS (
    UPDATE notices SET changes = '[]', versions = '{}' WHERE changes <> '[]' AND (
        answer_id = ANY (%(erased)s::uuid[])
        OR versions && ARRAY(SELECT id FROM versions WHERE document_id = %(document)s)
    ) RETURNING answer_id
)
UPDATE answers SET to_redraw = true WHERE id IN (TABLE emptied)
"""


async def save_answer(
    connection: Connection,
    answer: Answer,
    viewer: Viewer,
    conversation: str | None = None,
    asker: Identity | None = None,
    *,
    private: bool = False,
) -> None:
    evidence = list(answer.evidence)
    kept = await fetch_all(connection, "SELECT id FROM documents WHERE id = ANY (%s::uuid[]) FOR KEY SHARE", [evidence])
    if len(kept) < len(evidence):  # One was removed while the answer was being written.
        erased = {"text": ERASED, "status": "not_found", "confidence": 0, "citations": [], "trace": []}
        answer = answer.model_copy(update={**erased, "standalone": answer.question, "passed_over": []})
    fields = answer.model_dump()
    fields |= {
        "conversation": conversation,
        "asker": asker and asker.key,
        "audiences": viewer.sql,
        "private": private,
        "evidence": [row["id"] for row in kept],
        "trace": Jsonb(fields["trace"]),
        "passed_over": Jsonb(fields["passed_over"]),
        "usage": Jsonb(fields["usage"]),
        "verified": None,
    }
    if answer.verification:
        fields["verified"] = answer.verification.id
        fields["verification"] = Jsonb(answer.verification.model_dump(mode="json"))
    await connection.execute(_INSERT, fields)
    await save_citations(connection, answer.id, answer.citations)
    if answer.is_draft:
        await connection.execute("INSERT INTO reviews (answer_id, state) VALUES (%s, 'open')", [answer.id])


async def save_citations(connection: Connection, answer: UUID, citations: list[Citation]) -> None:
    for number, cited in enumerate(citations, 1):
        place = [cited.version_id, cited.source, cited.url, cited.title, list(cited.headings), cited.page]
        quote = [cited.quote, digest(normalise(without_targets(cited.quote))), cited.fact]
        await connection.execute(
            "INSERT INTO citations VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
            [answer, number, *place, *quote],
        )


async def load_record(db: Database, viewer: Viewer, answer: UUID) -> Record | None:
    return next(iter(await _records(db, viewer, "WHERE a.id = %s", answer)), None)


async def record_as_given(db: Database, answer: UUID) -> Record | None:
    """The record, if the viewer that it was written for may still read its evidence."""
    stored = await load_record(db, Viewer.everything(), answer)
    if not stored:
        return None
    return await load_record(db, stored.viewer, answer)


async def open_reviews(db: Database, viewer: Viewer) -> list[Record]:
    return await _records(db, viewer, "WHERE r.state = 'open' ORDER BY a.created_at")


async def _records(db: Database, viewer: Viewer, condition: str, *parameters: object) -> list[Record]:
    return [_record(row) for row in await db.all(_RECORDS + condition, [viewer.sql, *parameters])]


def _record(row: dict[str, Any]) -> Record:
    drafted = row["citations"] if row["draft_citations"] is None else row["draft_citations"]
    people = {column: Identity.from_key(row[column]) for column in ("asker", "decided_by") if row[column]}
    return Record(
        answer=Answer(**row | {"citations": drafted}),
        sources=row["citations"],
        viewer=Viewer(frozenset(row["audiences"])),
        **row | people,
    )


async def history(db: Database, viewer: Viewer, conversation: str) -> list[Turn]:
    """The last turns, oldest first, without those whose evidence this viewer may not read."""
    return [Turn(**row) for row in reversed(await db.all(_HISTORY, [viewer.sql, conversation, HISTORY_TURNS]))]


async def erase_answers(connection: Connection, document: UUID, by: Identity | None) -> None:
    """Called just before the document is deleted. An answer that cited it is outdated, and so gets a correction."""
    rows = await fetch_all(
        connection,
        "UPDATE answers SET text = %(erased)s, markdown = false, standalone = question, trace = '[]', "
        "status = 'not_found', confidence = 0, evidence = array_remove(evidence, %(document)s), verification = NULL, "
        "similar_id = NULL, passed_over = '[]', "
        f"to_redraw = to_redraw OR {_CITED}, "
        "removed_by_asker = removed_by_asker OR NOT outdated AND (asker = %(by)s) IS TRUE, "
        f"outdated = outdated OR {_RELIED_ON}, followed_up = followed_up OR NOT (outdated OR {_RELIED_ON}) "
        "WHERE evidence @> ARRAY[%(document)s] RETURNING id",
        {"erased": ERASED, "document": document, "by": by and by.key},
    )
    erased = [row["id"] for row in rows]
    await connection.execute("DELETE FROM citations WHERE answer_id = ANY (%s::uuid[])", [erased])
    await connection.execute("DELETE FROM reviews WHERE answer_id = ANY (%s::uuid[])", [erased])
    await connection.execute(_ERASE_OPENINGS, {"document": document, "erased": erased})
