"""Spreads out messages that nobody is waiting for any more, so that a backlog neither floods nor holds up the rest."""

from rag_engine.store import Database, RetryLater, fetch_all

LATE_INTERVAL = 0.5

_TAKE_TURN = """
WITH turn AS (
    INSERT INTO lanes SELECT %(lane)s, now() + %(gap)s * interval '1 second'
    FROM outbox WHERE key = %(key)s AND not_before IS NULL
    ON CONFLICT (name) DO UPDATE SET free_at = greatest(lanes.free_at, now()) + %(gap)s * interval '1 second'
    RETURNING free_at - %(gap)s * interval '1 second' AS moment
)
UPDATE outbox SET not_before = coalesce(not_before, (SELECT moment FROM turn)) WHERE key = %(key)s
RETURNING extract(epoch FROM not_before - now()) AS wait
"""


async def lateness(db: Database, key: str, late_seconds: float) -> float | None:
    """How many seconds ago the request came, if that makes its reply late."""
    row = await db.one("SELECT extract(epoch FROM now() - received_at) AS age FROM inbox WHERE key = %s", [key])
    if row and row["age"] > late_seconds:
        return float(row["age"])
    return None


async def wait_for_turn(db: Database, key: str, lane: str, gap: float) -> None:
    """Raises `RetryLater` until it is this message's turn."""
    async with db.transaction() as connection:
        [row] = await fetch_all(connection, _TAKE_TURN, {"key": key, "lane": lane, "gap": gap})
    if row["wait"] > 0:
        raise RetryLater("it is not this message's turn", float(row["wait"]))


async def give_up_turn(db: Database, key: str) -> None:
    """While the platform is down, turns pass unused, and their messages would all go at once when it is back."""
    await db.execute("UPDATE outbox SET not_before = NULL WHERE key = %s", [key])
