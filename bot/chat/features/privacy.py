"""Erases conversations: one person's, or everyone's once they are older than the retention period."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from bot.chat.feature import Chore, Erasure, Feature
from bot.chat.queue.outbox import ADDRESSEE
from bot.services import Services
from rag_engine.audience import FORGOTTEN, Identity
from rag_engine.store import Connection, fetch_all

_SECONDS_BETWEEN_SWEEPS = 3600
# Slack sends a mention again when it is edited, and only its key tells that it was answered. A key names a chat, so
# its hash is what stays.
_KEYS_KEPT = timedelta(days=30)

_ERASE_REQUESTS = """
UPDATE inbox i SET request = NULL, thread = NULL, person = '',
    key = CASE WHEN EXISTS (SELECT FROM inbox WHERE key = md5(i.key)) THEN md5(random()::text) ELSE md5(key) END
WHERE person <> '' AND {condition}
"""
# Those who have written since are still needed, as are those whom a verdict names.
_SILENT_PEOPLE = """
DELETE FROM teams_people WHERE concat_ws(':', 'teams', tenant, id) IN (
    SELECT person FROM inbox GROUP BY person HAVING max(received_at) < now() - %(age)s
    EXCEPT SELECT verified_by FROM verified
    EXCEPT SELECT decided_by FROM reviews WHERE decided_at >= now() - %(age)s
)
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
    parameters = {"who": f"^{key}$", "named": f"(^|:){key}$", "nobody": FORGOTTEN.key}
    async with services.db.transaction() as connection:
        erasure = Erasure(connection, services.settings, person, parameters)
        await _erase_requests(connection, parameters, "person ~* %(who)s")
        for feature in services.features.all:
            if feature.forget:
                await feature.forget(erasure)
        counts = await _erase_replies(
            connection, parameters, answers="asker ~* %(who)s", messages=f"{ADDRESSEE} ~* %(who)s"
        )
        await erasure.run("DELETE FROM teams_people WHERE concat_ws(':', 'teams', tenant, id) ~* %(who)s")
        await erasure.run("DELETE FROM procrastinate_jobs WHERE lock ~* %(named)s AND status <> 'doing'")
    return {**counts, **erasure.erased, "kept": dict(erasure.kept)}


async def forget_older_than(services: Services, days: int) -> None:
    parameters = {"age": timedelta(days=days)}
    old = "created_at < now() - %(age)s"
    async with services.db.transaction() as connection:
        await connection.execute(_SILENT_PEOPLE, parameters)
        await _erase_requests(connection, parameters, "received_at < now() - %(age)s")
        await _erase_replies(connection, parameters, answers=old, messages=old)
        for feature in services.features.all:
            for statement in feature.retention:
                await connection.execute(statement, parameters)


async def _apply_retention(services: Services) -> None:
    if days := services.settings.privacy.retention_days:
        await forget_older_than(services, days)


async def _erase_requests(connection: Connection, parameters: Mapping[str, Any], condition: str) -> None:
    """This comes first: a request that is being answered then either has been stored, or never will be."""
    await connection.execute(_ERASE_REQUESTS.format(condition=condition), parameters)
    await connection.execute("DELETE FROM inbox WHERE person = '' AND received_at < now() - %s", [_KEYS_KEPT])


async def _erase_replies(
    connection: Connection, parameters: Mapping[str, Any], *, answers: str, messages: str
) -> dict[str, int]:
    """Each table's rows are chosen by an SQL condition. Citations, reviews and feedback go with their answers."""
    erased_messages = await fetch_all(
        connection,
        f"WITH going AS (SELECT id FROM answers WHERE {answers}) "
        f"DELETE FROM outbox WHERE {messages} OR answer_id IN (TABLE going) OR subject IN (TABLE going) "
        "RETURNING address #>> '{conversation,place,id}' AS place",
        parameters,
    )
    places = {message["place"] for message in erased_messages}
    await connection.execute(_UNUSED_CHATS, [list(places)])
    erased_answers = await fetch_all(connection, f"DELETE FROM answers WHERE {answers} RETURNING id", parameters)
    return {"answers": len(erased_answers), "messages": len(erased_messages)}


FEATURE = Feature(chores=[Chore(_apply_retention, pause_seconds=_SECONDS_BETWEEN_SWEEPS)])
