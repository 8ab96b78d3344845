"""The figures that the report and the console's overview share. docs/reference/reports.md defines each."""

import asyncio
import math
from collections import Counter, defaultdict
from datetime import UTC, date, timedelta
from typing import Any, get_args

from pydantic import BaseModel

from rag_engine.reports.days import IN_PERIOD, OUTCOMES, Days, Outcome
from rag_engine.store.database import Database

_MOST_BARS = 62
_PERIOD = "date_bin(%(step)s, q.created_at, %(since)s)"

_COUNTS = f"""
SELECT {_PERIOD} AS period, status, count(*) AS questions,
    sum(input_tokens)::bigint AS input_tokens, sum(output_tokens)::bigint AS output_tokens
FROM questions q WHERE {IN_PERIOD} GROUP BY period, status
"""
_FEEDBACK = f"""
SELECT {_PERIOD} AS period, count(*) FILTER (WHERE helpful) AS likes, count(*) FILTER (WHERE NOT helpful) AS dislikes
FROM feedback JOIN questions q USING (answer_id) WHERE {IN_PERIOD} GROUP BY period
"""
_PEOPLE = f"SELECT count(asker) FROM (SELECT DISTINCT asker FROM questions q WHERE {IN_PERIOD}) askers"
_SECONDS = f"""
SELECT period, percentile_disc(0.5) WITHIN GROUP (ORDER BY seconds) AS median_seconds,
    percentile_disc(0.95) WITHIN GROUP (ORDER BY seconds) AS p95_seconds
FROM (SELECT {_PERIOD} AS period, seconds FROM questions q WHERE {IN_PERIOD}) timed GROUP BY ROLLUP (period)
"""


class Prices(BaseModel):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class Figures(BaseModel):
    """A rate with nothing to count is None."""

    questions: int
    outcomes: dict[str, int]
    rates: dict[str, float | None]
    likes: int
    dislikes: int
    median_seconds: float | None = None
    p95_seconds: float | None = None
    input_tokens: int
    output_tokens: int
    estimated_cost: float

    @property
    def helpful(self) -> float | None:
        return _share(self.likes, self.likes + self.dislikes)


class Period(Figures):
    start: date


class Trend(Figures):
    """The figures of some days, and of each period among them."""

    start: date
    end: date
    prices: Prices
    people: int
    verified: int
    days_per_period: int
    periods: list[Period]


async def load_trend(db: Database, days: Days, prices: Prices, *, timed: bool = False) -> Trend:
    """It counts every question, and tells nothing of any. The times to answer are left out unless it is `timed`."""
    step = 1
    if days.count > _MOST_BARS:
        step = 7 * math.ceil(days.count / 7 / _MOST_BARS)  # Whole weeks.
    given = days.parameters | {"step": timedelta(days=step)}
    counts, feedback, [people] = await asyncio.gather(*(db.all(one, given) for one in (_COUNTS, _FEEDBACK, _PEOPLE)))
    sums: defaultdict[date | None, Counter[str]] = defaultdict(Counter)
    for row in counts + feedback:
        start = _start_of(row)
        if status := row.pop("status", None):
            row[OUTCOMES.get(status, "other")] = row["questions"]
            row["verified"] = row["questions"] if status == "verified" else 0
        sums[start].update(row)
    seconds = {_start_of(row): row for row in await db.all(_SECONDS, given)} if timed else {}
    total = sum(sums.values(), Counter[str]())
    starts = [days.start + timedelta(days=offset) for offset in range(0, days.count, step)]
    return Trend(
        **_figures(total, prices) | seconds.get(None, {}),
        start=days.start,
        end=days.end,
        prices=prices,
        people=people["count"],
        verified=total["verified"],
        days_per_period=step,
        periods=[Period(start=start, **_figures(sums[start], prices) | seconds.get(start, {})) for start in starts],
    )


def _start_of(row: dict[str, Any]) -> date | None:
    """Takes the period out of the row."""
    period = row.pop("period")
    return period.astimezone(UTC).date() if period else None


def _figures(sums: Counter[str], prices: Prices) -> dict[str, Any]:
    return {name: sums[name] for name in ("questions", "likes", "dislikes", "input_tokens", "output_tokens")} | {
        "outcomes": {outcome: sums[outcome] for outcome in get_args(Outcome)},
        "rates": {outcome: _share(sums[outcome], sums["questions"]) for outcome in get_args(Outcome)},
        "estimated_cost": round(prices.of(sums["input_tokens"], sums["output_tokens"]), 6),
    }


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
