"""Whether Vouch is helping, and what needs attention."""

import asyncio
from typing import NamedTuple

from aiohttp import web

from bot.chat.features.reviews.backlog import count_open_reviews
from bot.chat.queue.limits import budget_notice
from bot.console.pages.questions import PERIODS, chosen_days
from bot.console.routes import Page
from bot.console.templates import count
from bot.console.visit import Visit
from bot.doctor.checklist import checklist
from ingestion.sync.troubles import count_troubles
from rag_engine.knowledge import count_unembedded, count_verified
from rag_engine.knowledge.conflicts import count_open_conflicts
from rag_engine.reports import Prices, axis_top, dollars, list_topics, load_trend, most_disliked, percent

_SHOWN = 5


class Task(NamedTuple):
    what: str
    why: str
    link: str
    tone: str


async def index(visit: Visit) -> web.Response:
    services, viewer, days = visit.services, visit.viewer, chosen_days(visit)
    db, settings = services.db, services.settings
    prices = Prices(input=settings.prices.input_price, output=settings.prices.output_price)
    trend, before, tasks, gaps, disliked = await asyncio.gather(
        load_trend(db, days, prices),
        load_trend(db, days.before, prices),
        _tasks(visit),
        list_topics(db, viewer, days, unanswered=True, limit=_SHOWN),
        most_disliked(db, viewer, days, _SHOWN),
    )
    return await visit.render(
        "overview/index.html",
        trend=trend,
        before=before,
        tasks=tasks,
        gaps=gaps,
        disliked=disliked,
        checklist=await checklist(services, viewer),
        out_of_tokens=bool(await budget_notice(db, settings)),
        unembedded=await count_unembedded(db, viewer),
        days=days.count,
        periods=PERIODS,
        top=axis_top(max(period.questions for period in trend.periods), 2),
        dollars=dollars,
        percent=percent,
    )


async def _tasks(visit: Visit) -> list[Task]:
    db, viewer = visit.services.db, visit.viewer
    reviews = await count_open_reviews(visit.services, visit.operator.person, viewer)
    conflicts = await count_open_conflicts(db, viewer)
    verified = await count_verified(db, viewer)
    sources = await count_troubles(db, viewer)
    suspended, disputed = verified["suspended"], verified["disputed"]
    tasks = [
        (sources.failing, "failing source", "Its documents may be out of date.", "sources", "bad"),
        (
            sources.removals,
            "large removal",
            "Many documents vanished at once. Confirm it or keep them.",
            "sources",
            "bad",
        ),
        (reviews, "open review", "Approve, revise or reject the drafts.", "reviews", "warn"),
        (conflicts, "open conflict", "Documents disagree. Choose which is right.", "conflicts", "warn"),
        (suspended, "suspended answer", "Out of use until someone checks.", "verified?state=suspended", "warn"),
        (disputed, "verified answer", "New text may change what is right.", "verified?state=disputed", "accent"),
    ]
    return [
        Task(count(number, noun), why, f"/console/{page}", tone) for number, noun, why, page, tone in tasks if number
    ]


ROUTES = [Page("/", index)]
