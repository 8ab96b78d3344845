"""What people ask most, and what goes unanswered."""

from aiohttp import web

from bot.console.routes import Page
from bot.console.visit import Visit
from rag_engine.reports import LEAST_PEOPLE, Days, count_ungrouped, list_topics

PERIODS = [("7", "Last 7 days"), ("", "Last 30 days"), ("90", "Last 90 days"), ("365", "Last 365 days")]


def chosen_days(visit: Visit) -> Days:
    chosen = visit.query.get("days", "")
    return Days.last(int(chosen) if chosen and chosen in dict(PERIODS) else 30)


async def index(visit: Visit) -> web.Response:
    db, days, paging = visit.services.db, chosen_days(visit), visit.paging
    unanswered = visit.query.get("show") == "unanswered"
    topics = await list_topics(db, visit.viewer, days, unanswered=unanswered, limit=paging.limit, offset=paging.offset)
    return await visit.render(
        "questions/index.html",
        topics=paging.of(topics),
        unanswered=unanswered,
        ungrouped=await count_ungrouped(db, days),
        periods=PERIODS,
        least_people=LEAST_PEOPLE,
    )


ROUTES = [Page("/questions", index)]
