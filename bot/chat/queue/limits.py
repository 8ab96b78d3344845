"""Rate limits and the daily token budget. They are counted in the database, so they hold across processes."""

import math
from datetime import UTC, datetime, time, timedelta
from typing import Any

from bot.chat import phrases
from bot.chat.queue.exchange import Exchange
from bot.settings import Settings
from rag_engine.answer import Usage
from rag_engine.errors import VouchError
from rag_engine.store import Database, fetch_all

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
    limits = exchange.services.settings.limits
    person = exchange.request.person
    workspace = f"{person.platform}:{person.tenant}:"
    async with exchange.services.db.transaction() as connection:
        await connection.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [workspace])
        recent = await fetch_all(connection, _RECENT, {"key": exchange.key, "workspace": workspace})
        own = [row for row in recent if row["own"]]
        _refuse_above(limits.user_questions_per_minute, own, phrases.TOO_FAST)
        _refuse_above(limits.workspace_questions_per_minute, recent, phrases.TOO_BUSY)
        await connection.execute("UPDATE inbox SET admitted = true WHERE key = %s", [exchange.key])


def _refuse_above(limit: int | None, recent: list[dict[str, Any]], refusal: str) -> None:
    if limit and len(recent) >= limit:
        wait = float(recent[limit - 1]["expires_in"])
        raise VouchError(refusal.format(wait=describe_duration(wait)))


async def budget_notice(db: Database, settings: Settings) -> str | None:
    """What to tell the asker if today's tokens are spent."""
    if not (settings.claude.is_configured and settings.limits.daily_tokens):
        return None
    if not await db.one(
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
    if seconds > 5400:
        return phrases.count_of(math.ceil(seconds / 3600), "hour")
    if seconds > 90:
        return phrases.count_of(math.ceil(seconds / 60), "minute")
    return phrases.count_of(max(1, math.ceil(seconds)), "second")
