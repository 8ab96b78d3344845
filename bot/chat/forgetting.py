"""Erases conversations: one person's, or everyone's once they are older than the retention period."""

import re
import time
from datetime import timedelta
from typing import Any

from bot.services import Services
from bot.settings import Settings
from rag_engine.audience import FORGOTTEN, Identity
from rag_engine.store.database import Connection, Database, fetch_all

_SECONDS_BETWEEN_SWEEPS = 3600
# Slack sends a mention again when it is edited, and only its key tells that it was answered. A key names a chat, so
# its hash is what stays.
_KEYS_KEPT = timedelta(days=30)

_ADDRESSEE = "concat_ws(':', address #>> '{person,platform}', address #>> '{person,tenant}', address #>> '{person,id}')"
# A card in the reviewers' channel is addressed to one of them, but is about someone else's question.
_HAND_OVER = f"""
UPDATE outbox SET address = jsonb_set(address, '{{person,id}}', to_jsonb(%(heir)s::text))
WHERE {_ADDRESSEE} ~* %(who)s AND topic IN ('review', 'reminder', 'lapse')
    AND address #>> '{{conversation,direct}}' = 'false'
"""
_UNUSED_CHATS = """
DELETE FROM teams_places WHERE kind = 'personal' AND id IN (
    SELECT unnest(%s::text[])
    EXCEPT SELECT address #>> '{conversation,place,id}' FROM outbox
    EXCEPT SELECT request #>> '{conversation,place,id}' FROM inbox WHERE request IS NOT NULL
    EXCEPT SELECT address #>> '{place,id}' FROM verified
)
"""


async def forget_person(services: Services, person: Identity) -> dict[str, Any]:
    """How much was erased, and how much stays."""
    key = f"{person.platform}:[^:]*:{re.escape(person.id)}"  # A setting's id has no tenant.
    given = {
        "who": f"^{key}$",
        "named": f"(^|:){key}$",
        "nobody": FORGOTTEN.key,
        "heir": _other_reviewer(services.settings, person),
    }
    async with services.db.transaction() as connection:

        async def count(statement: str) -> int:
            return (await connection.execute(statement, given)).rowcount

        if given["heir"]:
            await count(_HAND_OVER)
        # A review does not say whose its comment is, so any that may be theirs is erased.
        await count(
            "UPDATE reviews SET comment = NULL WHERE answer_id IN "
            "(SELECT answer_id FROM feedback WHERE person ~* %(who)s AND NOT helpful)"
        )
        feedback = await count("DELETE FROM feedback WHERE person ~* %(who)s")
        erased = await _erase(
            connection, given, inbox="person ~* %(who)s", answers="asker ~* %(who)s", outbox=f"{_ADDRESSEE} ~* %(who)s"
        )
        verdicts = await count("UPDATE reviews SET decided_by = %(nobody)s WHERE decided_by ~* %(who)s")
        verdicts += await count("UPDATE conflicts SET chosen_by = %(nobody)s WHERE chosen_by ~* %(who)s")
        kept = {
            "verified": await count("UPDATE verified SET verified_by = %(nobody)s WHERE verified_by ~* %(who)s"),
            "documents": await count("SELECT FROM documents WHERE owner ~* %(who)s OR audience ~* %(named)s"),
            "sources": await count("SELECT FROM sources WHERE owner ~* %(who)s OR audience ~* %(named)s"),
        }
        for statement in (
            "UPDATE answers SET verification = jsonb_set(verification, '{by}', to_jsonb(%(nobody)s::text)) "
            "WHERE verification ->> 'by' ~* %(who)s",
            "DELETE FROM quiz_questions WHERE learner ~* %(who)s",
            "UPDATE superseded SET chosen_by = %(nobody)s WHERE chosen_by ~* %(who)s",
            "DELETE FROM muted WHERE person ~* %(who)s",
            "DELETE FROM teams_people WHERE concat_ws(':', 'teams', tenant, id) ~* %(who)s",
            "DELETE FROM procrastinate_jobs WHERE lock ~* %(named)s AND status <> 'doing'",
        ):
            await count(statement)
    return erased | {"feedback": feedback, "verdicts": verdicts, "kept": kept}


async def forget_older_than(db: Database, days: int) -> None:
    given, old = {"age": timedelta(days=days)}, "{} < now() - %(age)s"
    async with db.transaction() as connection:
        # Those who have written since are still needed, as are those whom a verdict names.
        await connection.execute(
            "DELETE FROM teams_people WHERE concat_ws(':', 'teams', tenant, id) IN ("
            "  SELECT person FROM inbox GROUP BY person HAVING max(received_at) < now() - %(age)s"
            "  EXCEPT SELECT verified_by FROM verified"
            "  EXCEPT SELECT decided_by FROM reviews WHERE decided_at >= now() - %(age)s)",
            given,
        )
        created = old.format("created_at")
        await _erase(connection, given, inbox=old.format("received_at"), answers=created, outbox=created)
        await connection.execute(f"DELETE FROM quiz_questions WHERE {created}", given)


class Retention:
    """A chore for the workers."""

    def __init__(self, db: Database, days: int | None) -> None:
        self._db, self._days, self._due = db, days, time.monotonic()

    async def __call__(self) -> None:
        if self._days and time.monotonic() >= self._due:
            await forget_older_than(self._db, self._days)
            self._due = time.monotonic() + _SECONDS_BETWEEN_SWEEPS


def _other_reviewer(settings: Settings, person: Identity) -> str | None:
    names = settings.reviews.reviewers.union(
        *(channel.reviewers or () for channel in settings.reviews.channels.values())
    )
    reviewers = map(Identity.from_setting, sorted(names))
    return next((one.id for one in reviewers if one.platform == person.platform and one.id != person.id), None)


async def _erase(
    connection: Connection, given: dict[str, Any], *, inbox: str, answers: str, outbox: str
) -> dict[str, Any]:
    """Each table's rows are chosen by an SQL condition. Citations, reviews and feedback go with their answers."""
    # The inbox comes first: a request that is being answered then either has been stored, or never will be.
    await connection.execute(
        "UPDATE inbox i SET request = NULL, thread = NULL, person = '', "
        "key = CASE WHEN EXISTS (SELECT FROM inbox WHERE key = md5(i.key)) THEN md5(random()::text) ELSE md5(key) END "
        f"WHERE person <> '' AND {inbox}",
        given,
    )
    await connection.execute("DELETE FROM inbox WHERE person = '' AND received_at < now() - %s", [_KEYS_KEPT])
    messages = await fetch_all(
        connection,
        f"WITH going AS (SELECT id FROM answers WHERE {answers}) "
        f"DELETE FROM outbox WHERE {outbox} OR answer_id IN (TABLE going) OR subject IN (TABLE going) "
        "RETURNING address #>> '{conversation,place,id}' AS place",
        given,
    )
    await connection.execute(_UNUSED_CHATS, [list({message["place"] for message in messages})])
    erased = await fetch_all(connection, f"DELETE FROM answers WHERE {answers} RETURNING id", given)
    return {"answers": len(erased), "messages": len(messages)}
