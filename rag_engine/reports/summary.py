"""The figures of a report. docs/reference/reports.md defines each. A rate with nothing to count is None."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, date, timedelta
from typing import get_args
from uuid import UUID

from pydantic import BaseModel

from rag_engine.evaluation.metrics import mean
from rag_engine.reports.activity import Activity, Asked, Outcome
from rag_engine.reports.topics import Topic

_MOST_BARS, _MOST_DOCUMENTS = 62, 10


class Prices(BaseModel):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, asked: Asked) -> float:
        return (asked.input_tokens * self.input + asked.output_tokens * self.output) / 1e6


class Figures(BaseModel):
    questions: int
    outcomes: dict[str, int]
    rates: dict[str, float | None]
    likes: int
    dislikes: int
    median_seconds: float | None
    p95_seconds: float | None
    input_tokens: int
    output_tokens: int
    estimated_cost: float


class Period(Figures):
    start: date


class Cited(BaseModel):
    title: str
    answers: int
    likes: int
    dislikes: int


class Summary(Figures):
    start: date
    end: date
    prices: Prices
    verified: int
    reviews: dict[str, int]
    withheld: int
    days_per_period: int
    periods: list[Period]
    most_cited: list[Cited]
    most_disliked: list[Cited]
    unanswered: int
    unanswered_withheld: int
    topics: list[Topic]


def summarise(activity: Activity, start: date, end: date, prices: Prices, topics: list[Topic]) -> Summary:
    asked = activity.asked
    days = (end - start).days + 1
    step = 1
    if days > _MOST_BARS:
        step = 7 * math.ceil(days / 7 / _MOST_BARS)  # Whole weeks.
    in_period = defaultdict(list)
    for one in asked:
        in_period[(one.created_at.astimezone(UTC).date() - start).days // step].append(one)
    cited = _cited(activity)
    return Summary(
        **dict(_figures(asked, prices)),
        start=start,
        end=end,
        prices=prices,
        verified=sum(one.status == "verified" for one in asked),
        reviews=dict(Counter(one.review for one in asked if one.review).most_common()),
        withheld=sum(one.question is None for one in asked),
        days_per_period=step,
        periods=[
            Period(start=start + timedelta(days=number * step), **dict(_figures(in_period[number], prices)))
            for number in range(math.ceil(days / step))
        ],
        most_cited=sorted(cited, key=lambda d: (-d.answers, d.title))[:_MOST_DOCUMENTS],
        most_disliked=sorted((d for d in cited if d.dislikes), key=lambda d: (-d.dislikes, d.title))[:_MOST_DOCUMENTS],
        unanswered=sum(one.unanswered for one in asked),
        unanswered_withheld=sum(one.unanswered and one.question is None for one in asked),
        topics=topics,
    )


def _figures(asked: Sequence[Asked], prices: Prices) -> Figures:
    seconds = sorted(one.seconds for one in asked)

    def percentile(share: float) -> float | None:
        if not seconds:
            return None
        return seconds[math.ceil(share * len(seconds)) - 1]

    return Figures(
        questions=len(asked),
        outcomes={outcome: sum(one.outcome == outcome for one in asked) for outcome in get_args(Outcome)},
        rates={outcome: mean(one.outcome == outcome for one in asked) for outcome in get_args(Outcome)},
        likes=sum(one.likes for one in asked),
        dislikes=sum(one.dislikes for one in asked),
        median_seconds=percentile(0.5),
        p95_seconds=percentile(0.95),
        input_tokens=sum(one.input_tokens for one in asked),
        output_tokens=sum(one.output_tokens for one in asked),
        estimated_cost=round(sum(map(prices.of, asked)), 6),
    )


def _cited(activity: Activity) -> list[Cited]:
    citing: dict[UUID, list[Asked]] = defaultdict(list)
    for one in activity.asked:
        for document in activity.titles.keys() & one.documents:
            citing[document].append(one)
    return [
        Cited(
            title=activity.titles[document],
            answers=len(asked),
            likes=sum(one.likes for one in asked),
            dislikes=sum(one.dislikes for one in asked),
        )
        for document, asked in citing.items()
    ]
