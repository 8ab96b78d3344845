"""A summary as one HTML page that needs no network and no script."""

import math
from importlib import resources

from rag_engine.reports.summary import Summary


def as_html(summary: Summary) -> str:
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "axis_top": axis_top,
        "pairs": lambda rows, name, count: [(getattr(row, name), getattr(row, count)) for row in rows],
        "number": "{:,}".format,
        "percent": percent,
        "seconds": _seconds,
        "dollars": dollars,
        "day": lambda day: f"{day.day} {day:%b}",
    }
    template = resources.files("rag_engine.reports").joinpath("page.html").read_text("utf-8")
    return environment.from_string(template).render(dict(summary))


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    return f"{share:.0%}"


def _seconds(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    return f"{seconds:.1f} s"


def dollars(cost: float) -> str:
    if 0 < cost < 0.005:
        return "under $0.01"
    return f"${cost:,.2f}"


def axis_top(highest: float, least: float) -> float:
    """The first round number that is high enough, and whose half is round too."""
    highest = max(highest, least)
    scale = 10.0 ** math.floor(math.log10(highest))
    return next((step * scale for step in (1, 2, 4, 6, 8) if step * scale >= highest), 10 * scale)
