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
        "axis_top": _axis_top,
        "pairs": lambda rows, name, count: [(getattr(row, name), getattr(row, count)) for row in rows],
        "number": "{:,}".format,
        "percent": lambda share: "–" if share is None else f"{share:.0%}",
        "seconds": lambda seconds: "–" if seconds is None else f"{seconds:.1f} s",
        "dollars": lambda cost: "under $0.01" if 0 < cost < 0.005 else f"${cost:,.2f}",
        "day": lambda day: f"{day.day} {day:%b}",
    }
    template = resources.files("rag_engine.reports").joinpath("page.html").read_text("utf-8")
    return environment.from_string(template).render(dict(summary))


def _axis_top(highest: float, least: float) -> float:
    """The first round number that is high enough, and whose half is round too."""
    highest = max(highest, least)
    scale = 10.0 ** math.floor(math.log10(highest))
    return next((step * scale for step in (1, 2, 4, 6, 8) if step * scale >= highest), 10 * scale)
