"""Goes back to people whose answer has gone stale, or whose question a new document answers.

It works from the rows in `changes`, so it does not matter which process did the ingest.
"""

from typing import Any, Literal
from uuid import UUID

from bot.chat import inbox, outbox, phrases
from bot.chat.cards import Card
from bot.chat.exchange import Exchange
from bot.chat.outbox import Address
from bot.chat.requests import Question
from bot.chat.verdicts import hand_on
from bot.services import Services
from rag_engine.answer import Citation
from rag_engine.knowledge.evidence import Documents
from rag_engine.knowledge.versions import begin_due_versions
from rag_engine.retrieval.query import asked_terms
from rag_engine.store.database import Connection, fetch_all, fetch_one

_LONGEST_WAIT = 600  # Seconds. A sync that never pauses must not put off corrections for ever.
_RECENT = "a.created_at > now() - %(days)s * interval '1 day'"

# A sync is left to settle first, so that a question is asked again once, and against all of it.
_UNSETTLED = """
SELECT max(recorded_at) > now() - %s * interval '1 second'
    AND min(recorded_at) > now() - %s * interval '1 second' AS busy
FROM changes WHERE NOT handled
"""

_CITING = f"""
SELECT a.id, jsonb_agg(c) AS citations
FROM answers a JOIN citations c ON c.answer_id = a.id JOIN versions v ON v.id = c.version_id
LEFT JOIN reviews r ON r.answer_id = a.id
WHERE v.document_id = ANY (%(documents)s::uuid[]) AND {_RECENT} AND NOT a.outdated AND a.as_of IS NULL
    AND (coalesce(r.state, 'open') IN ('open', 'approved', 'revised') OR (r.state = 'lapsed' AND NOT r.held))
GROUP BY a.id
"""

_OUTDATED = f"""
UPDATE answers a SET followed_up = true
WHERE id IN (SELECT id FROM answers WHERE outdated AND NOT followed_up LIMIT 100 FOR UPDATE SKIP LOCKED)
RETURNING id, standalone, {_RECENT} AS recent, as_of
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
"""


async def follow_changes(services: Services) -> None:
    settings = services.settings
    given: dict[str, Any] = {"days": settings.notices.correction_days}
    await begin_due_versions(services.db)
    async with services.db.transaction() as connection:
        if (await fetch_all(connection, _UNSETTLED, [settings.notices.notice_delay, _LONGEST_WAIT]))[0]["busy"]:
            return
        changes = await fetch_all(connection, "UPDATE changes SET handled = true WHERE NOT handled RETURNING *")
        if changes:
            today = Documents(connection)
            for row in await fetch_all(connection, _CITING, given | {"documents": [c["document_id"] for c in changes]}):
                if await today.changed([Citation(**cited) for cited in row["citations"]]):
                    await connection.execute("UPDATE answers SET outdated = true WHERE id = %s", [row["id"]])
            versions = [change["new_version_id"] for change in changes]
            for row in await fetch_all(connection, _UNANSWERED, given):
                if await _might_answer(connection, versions, row["standalone"]):
                    await _ask_again(connection, services, row, "late", f":{changes[-1]['id']}")
        outdated = [row for row in await fetch_all(connection, _OUTDATED, given) if row["recent"]]
        # All are closed before any is handed on, so that no stale draft inherits a review.
        await _withdraw(connection, services, [row["id"] for row in outdated])
        for row in outdated:
            if not row["as_of"]:
                await _ask_again(connection, services, row, "correction")
        for row in await fetch_all(connection, _ERASED):
            await outbox.refresh(connection, services, row["id"])


async def replace_unanswered(connection: Connection, services: Services, answer: UUID) -> bool:
    """False if another late answer came first."""
    claim = "UPDATE answers SET followed_up = true, outdated = true WHERE id = %s AND NOT followed_up RETURNING id"
    if first := await fetch_one(connection, claim, [answer]):
        await _withdraw(connection, services, [answer])
    return first is not None


async def _withdraw(connection: Connection, services: Services, answers: list[UUID]) -> None:
    """They are being replaced, so the reviewers need not look at them."""
    close = "UPDATE reviews SET state = 'superseded' WHERE answer_id = ANY (%s::uuid[]) AND state IN ('open', 'lapsed')"
    await connection.execute(close, [answers])
    for answer in answers:
        await hand_on(connection, services, answer)
        await outbox.refresh(connection, services, answer)


async def _might_answer(connection: Connection, versions: list[int | None], question: str) -> bool:
    """A cheap first test: one of the new passages has a third of the question's terms."""
    wanted = set(asked_terms(question))
    return bool(
        await fetch_one(
            connection,
            "SELECT passage_id FROM postings WHERE term = ANY (%s::text[]) AND version_id = ANY (%s::bigint[]) "
            "GROUP BY passage_id HAVING 3 * count(*) >= %s LIMIT 1",
            [list(wanted), versions, len(wanted)],
        )
    )


async def _ask_again(
    connection: Connection,
    services: Services,
    row: dict[str, Any],
    notice: Literal["correction", "late"],
    turn: str = "",
) -> None:
    entry = await fetch_one(connection, "SELECT address FROM outbox WHERE answer_id = %s", [row["id"]])
    if not entry:
        return
    address = Address(**entry["address"])
    if not await fetch_one(connection, "SELECT person FROM muted WHERE person = %s", [address.person.key]):
        asker: dict[str, Any] = {"person": address.person, "conversation": address.conversation}
        question = Question(text=row["standalone"], again=True, notice=notice, replaces=str(row["id"]), **asker)
        await inbox.accept_in(connection, services, f"{notice}:{row['id']}{turn}", question)


async def set_muted(exchange: Exchange, *, muted: bool) -> None:
    async with exchange.closing() as connection:
        await connection.execute(
            "INSERT INTO muted VALUES (%s) ON CONFLICT DO NOTHING" if muted else "DELETE FROM muted WHERE person = %s",
            [exchange.request.person.key],
        )
        text = phrases.MUTED.format(unmute=exchange.platform.command("unmute")) if muted else phrases.UNMUTED
        await exchange.reply(connection, Card(text=text))
