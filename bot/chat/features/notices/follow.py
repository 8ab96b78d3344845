"""Marks the answers that have gone stale, and queues their questions again, and those that a new document may answer.

It works from the rows in `changes`, so it does not matter which process did the ingest.
"""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from bot.chat.features.reviews.waiting import hand_on
from bot.chat.queue import inbox, outbox
from bot.chat.queue.outbox import Address
from bot.chat.requests import Correction, LateAnswer, Listened, Question
from bot.services import Services
from rag_engine.answer import Citation
from rag_engine.knowledge import Documents, begin_due_versions, is_embedding, overrule_retired
from rag_engine.retrieval import asked_terms
from rag_engine.store import Connection, fetch_all, fetch_one

_LONGEST_WAIT = 600  # Seconds. A sync that never pauses must not put off corrections for ever.
TIME_TO_CHOOSE = timedelta(days=1)  # Nor must a conflict that nobody decides.
_RECENT = "a.created_at > now() - %(days)s * interval '1 day'"

# A sync is left to settle first, so that a question is asked again once, and against all of it.
# A check that is still to come may find a conflict, whose choice the notice should wait for.
_UNSETTLED = """
SELECT (
    max(recorded_at) > now() - %s * interval '1 second' OR bool_or(EXISTS (
        SELECT FROM checks c JOIN versions v ON v.id = c.version_id
        WHERE v.id = new_version_id AND NOT v.awaited AND cardinality(c.audiences) > 0
    ))
) AND min(recorded_at) > now() - %s * interval '1 second' AS busy
FROM changes WHERE NOT handled
"""

_TAKE = "UPDATE changes SET handled = true, awaits_vectors = %s WHERE NOT handled RETURNING *"
_TAKE_EMBEDDED = "UPDATE changes SET awaits_vectors = false WHERE awaits_vectors RETURNING *"

_CITING = f"""
SELECT a.id, jsonb_agg(c) AS citations, bool_or(d.absence = 'believed') AS withdrawn
FROM answers a JOIN citations c ON c.answer_id = a.id JOIN versions v ON v.id = c.version_id
JOIN documents d ON d.id = v.document_id LEFT JOIN reviews r ON r.answer_id = a.id
WHERE v.document_id = ANY (%(documents)s::uuid[]) AND {_RECENT} AND NOT a.outdated AND a.as_of IS NULL
    AND (coalesce(r.state, 'open') IN ('open', 'approved', 'revised') OR (r.state = 'lapsed' AND NOT r.held))
GROUP BY a.id
"""

_OUTDATED = f"""
UPDATE answers a SET followed_up = true WHERE id IN (
    SELECT id FROM answers WHERE outdated AND NOT followed_up ORDER BY created_at DESC LIMIT 100 FOR UPDATE SKIP LOCKED
)
RETURNING id, standalone, created_at, {_RECENT} AS recent, as_of IS NULL AND NOT removed_by_asker AS needs_notice
"""

# An edit of either document may have ended the conflict.
_DONE_WAITING = """
UPDATE answers a SET awaited_conflict = NULL WHERE awaited_conflict IS NOT NULL AND NOT EXISTS (
    SELECT FROM conflicts c WHERE c.id = awaited_conflict AND kept IS NULL AND found_at > now() - %(time)s
    AND NOT ARRAY[new_document, old_document] && %(documents)s::uuid[]
)
RETURNING id, standalone, created_at
"""

_ERASED = """
UPDATE answers SET to_redraw = false
WHERE id IN (SELECT id FROM answers WHERE to_redraw LIMIT 10 FOR UPDATE SKIP LOCKED) RETURNING id
"""

_UNANSWERED = f"""
SELECT a.id, a.standalone FROM answers a LEFT JOIN reviews r ON r.answer_id = a.id
WHERE status = 'not_found' AND asker IS NOT NULL AND NOT followed_up AND NOT outdated AND {_RECENT}
    AND a.as_of IS NULL
    AND coalesce(r.state, 'open') IN ('open', 'lapsed')
ORDER BY a.created_at DESC
"""

_WAS_ANSWERED = "SELECT 1 FROM outbox WHERE subject = %s AND kind = 'verdict' AND posted <> '{}'"


async def follow_changes(services: Services) -> bool:
    """True while changes are left to settle."""
    settings = services.settings.notices
    recent = {"days": settings.correction_days}
    await begin_due_versions(services.db)
    async with services.db.transaction() as connection:
        [unsettled] = await fetch_all(connection, _UNSETTLED, [settings.notice_delay, _LONGEST_WAIT])
        if unsettled["busy"]:
            return True
        # A late answer has one try and must be confident, which it cannot be while passages lack their vectors.
        embedding = await is_embedding(connection)
        changes = await fetch_all(connection, _TAKE, [embedding])
        if changes:
            await _mark_outdated(connection, changes, recent)
        if not embedding and (searchable := await fetch_all(connection, _TAKE_EMBEDDED) + changes):
            await _retry_unanswered(connection, services, searchable, recent)
        await overrule_retired(connection)
        await _correct_outdated(connection, services, changes, recent)
        for row in await fetch_all(connection, _ERASED):
            await outbox.refresh(connection, services.jobs, row["id"])
    return False


async def _mark_outdated(connection: Connection, changes: list[dict[str, Any]], recent: Mapping[str, Any]) -> None:
    today = Documents(connection)
    documents = [change["document_id"] for change in changes]
    for row in await fetch_all(connection, _CITING, {**recent, "documents": documents}):
        if row["withdrawn"] or await today.changed([Citation(**cited) for cited in row["citations"]]):
            await connection.execute("UPDATE answers SET outdated = true WHERE id = %s", [row["id"]])


async def _retry_unanswered(
    connection: Connection, services: Services, changes: list[dict[str, Any]], recent: Mapping[str, Any]
) -> None:
    versions = [change["new_version_id"] for change in changes]
    for row in await fetch_all(connection, _UNANSWERED, recent):
        if await _might_answer(connection, versions, row["standalone"]):
            key = f"late:{row['id']}:{changes[-1]['id']}"
            await _ask_again(connection, services, key, row, LateAnswer(replaces=str(row["id"])))


async def _correct_outdated(
    connection: Connection, services: Services, changes: list[dict[str, Any]], recent: Mapping[str, Any]
) -> None:
    outdated = [row for row in await fetch_all(connection, _OUTDATED, recent) if row["recent"]]
    # All are closed before any is handed on, so that no stale draft inherits a review.
    await _withdraw(connection, services, [row["id"] for row in outdated])
    changed = {"time": TIME_TO_CHOOSE, "documents": [change["document_id"] for change in changes]}
    due = [row for row in outdated if row["needs_notice"]] + await fetch_all(connection, _DONE_WAITING, changed)
    # The newest first, so that someone who asked several times is told where they asked last.
    for row in sorted(due, key=lambda row: row["created_at"], reverse=True):
        await _ask_again(connection, services, f"correction:{uuid4()}", row, Correction(replaces=str(row["id"])))


async def replace_unanswered(connection: Connection, services: Services, answer: UUID) -> bool:
    """False if another late answer came first."""
    claim = "UPDATE answers SET followed_up = true, outdated = true WHERE id = %s AND NOT followed_up RETURNING id"
    if not await fetch_one(connection, claim, [answer]):
        return False
    await _withdraw(connection, services, [answer])
    return True


async def _withdraw(connection: Connection, services: Services, answers: list[UUID]) -> None:
    """They are being replaced, so the reviewers need not look at them."""
    close = "UPDATE reviews SET state = 'superseded' WHERE answer_id = ANY (%s::uuid[]) AND state IN ('open', 'lapsed')"
    await connection.execute(close, [answers])
    for answer in answers:
        await hand_on(connection, services, answer)
        await outbox.refresh(connection, services.jobs, answer)


async def _might_answer(connection: Connection, versions: list[int | None], question: str) -> bool:
    """A cheap first test: one of the new passages has a third of the question's terms."""
    terms = set(asked_terms(question))
    passage = await fetch_one(
        connection,
        "SELECT passage_id FROM passage_terms, unnest(terms) term WHERE term = ANY (%s::text[]) "
        "AND version_id = ANY (%s::bigint[]) GROUP BY passage_id HAVING 3 * count(*) >= %s LIMIT 1",
        [list(terms), versions, len(terms)],
    )
    return passage is not None


async def _ask_again(
    connection: Connection, services: Services, key: str, answer: dict[str, Any], mode: Correction | LateAnswer
) -> None:
    reply = await fetch_one(connection, "SELECT address FROM outbox WHERE answer_id = %s", [answer["id"]])
    if not reply:
        return
    address = Address(**reply["address"])
    if await fetch_one(connection, "SELECT person FROM muted WHERE person = %s", [address.person.key]):
        return
    question = Question(person=address.person, conversation=address.conversation, text=answer["standalone"], mode=mode)
    if address.quiet and not await fetch_one(connection, _WAS_ANSWERED, [answer["id"]]):
        if isinstance(mode, LateAnswer):  # The reviewers have it.
            return
        question.mode = Listened(repeated=True)
    await inbox.accept_in(connection, services, key, question)
