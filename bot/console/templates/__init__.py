"""The console's templates, and the filters that they share. Every value is escaped unless it is `Markup`."""

from datetime import UTC, date, datetime
from typing import Any

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from bot.console.markdown import to_html
from rag_engine.audience import Identity

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_RECENT_DAYS = 14


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def ago(moment: datetime) -> str:
    age = datetime.now(UTC) - moment
    if age.days >= _RECENT_DAYS or age.total_seconds() < -60:
        return day(moment)
    for unit, seconds in _UNITS:
        if age.total_seconds() >= seconds:
            return f"{count(int(age.total_seconds() // seconds), unit)} ago"
    return "just now"


def duration(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= 2 * length:
            return f"about {count(round(seconds / length), unit)}"
    return "a minute or two" if seconds >= 60 else "less than a minute"


@pass_context
async def name(context: Context, named: Identity | str | None) -> str:
    return str(await context["visit"].names.of(named))


_ENVIRONMENT = Environment(
    loader=PackageLoader("bot.console"),
    autoescape=True,
    undefined=StrictUndefined,
    enable_async=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters.update(
    ago=ago, count=count, day=day, duration=duration, markdown=to_html, name=name, number="{:,}".format
)


async def render(template: str, status: int, /, **context: Any) -> web.Response:
    html = await _ENVIRONMENT.get_template(template).render_async(**context)
    return web.Response(text=html, status=status, content_type="text/html")
