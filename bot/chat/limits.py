"""Rate limits and the daily token budget. They are counted in the database, so they hold across processes."""

import math
from datetime import UTC, datetime, time, timedelta

from bot.chat import phrases
from bot.chat.exchange import Exchange
from bot.services import Services
from rag_engine.answer import Usage
from rag_engine.errors import VouchError
from rag_engine.store.database import Database, fetch_all

# By when questions arrived, and not when they are handled: a backlog after an outage is nobody's burst. Workers take
# neighbouring questions in any order, hence the few seconds ahead.
_RECENT = """
SELECT other.person = this.person AS own, extract(epoch FROM other.received_at + '1 minute' - now()) AS expires_in
FROM inbox this JOIN inbox other
    ON other.admitted AND other.received_at BETWEEN this.received_at - interval '1 minute'
        AND this.received_at + interval '5 seconds'
WHERE this.key = %(key)s AND NOT this.admitted AND starts_with(other.person, %(workspace)s)
ORDER BY other.received_at DESC
"""
_TODAY = "(now() AT TIME ZONE 'UTC')::date"


async def admit(exchange: Exchange) -> None:
    """Count the question, or refuse it with the time to try again."""
    settings, person = exchange.services.settings, exchange.request.person
    workspace = f"{person.platform}:{person.tenant}:"
    async with exchange.services.db.transaction() as connection:
        await connection.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [workspace])
        recent = await fetch_all(connection, _RECENT, {"key": exchange.key, "workspace": workspace})
        for counted, limit, phrase in (
            ([row for row in recent if row["own"]], settings.limits.user_questions_per_minute, phrases.TOO_FAST),
            (recent, settings.limits.workspace_questions_per_minute, phrases.TOO_BUSY),
        ):
            if limit and len(counted) >= limit:
                raise VouchError(phrase.format(wait=describe_duration(float(counted[limit - 1]["expires_in"]))))
        await connection.execute("UPDATE inbox SET admitted = true WHERE key = %s", [exchange.key])


async def budget_notice(services: Services) -> str | None:
    """What to tell the asker if today's tokens are spent."""
    settings = services.settings
    if not (settings.claude.api_key and settings.limits.daily_tokens):
        return None
    if not await services.db.one(
        f"SELECT 1 FROM spending WHERE day = {_TODAY} AND tokens >= %s", [settings.limits.daily_tokens]
    ):
        return None
    now = datetime.now(UTC)
    midnight = datetime.combine(now + timedelta(days=1), time.min, UTC)
    return phrases.BUDGET_SPENT.format(wait=describe_duration((midnight - now).total_seconds()))


async def spend(db: Database, usage: Usage) -> None:
    if tokens := usage.input_tokens + usage.output_tokens:
        await db.execute(
            f"INSERT INTO spending VALUES ({_TODAY}, %s) "
            "ON CONFLICT (day) DO UPDATE SET tokens = spending.tokens + excluded.tokens",
            [tokens],
        )


def describe_duration(seconds: float) -> str:
    unit, size = ("hour", 3600) if seconds > 5400 else ("minute", 60) if seconds > 90 else ("second", 1)
    count = max(1, math.ceil(seconds / size))
    return f"{count} {unit}{'s' * (count != 1)}"
