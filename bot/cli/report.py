"""`vouch report`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.output import say
from bot.cli.runner import FAILED, WRONG_CALL, Json, exits_with, print_json, run
from bot.services import Services
from bot.settings.operation import PriceSettings
from rag_engine import outages
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.reports import (
    Activity,
    Days,
    Prices,
    Summary,
    as_csv,
    as_html,
    group_unanswered,
    list_topics,
    load_activity,
    load_trend,
    summarise,
)
from rag_engine.settings import SearchSettings
from rag_engine.store import Database

commands = typer.Typer()
_MOST_GROUPED, _MOST_TOPICS = 2000, 20


@commands.command()
def report(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the page.")] = Path("vouch-report.html"),
    days: Annotated[int, typer.Option(min=1, max=3660, help="How many days to cover, today included.")] = 30,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a row for each question.")] = None,
    as_json: Json = False,
) -> None:
    """Write a page on how Vouch is doing and what the documents lack. It is safe to pass around the company."""
    with exits_with(WRONG_CALL, as_json):
        if csv and csv.resolve() == out.resolve():
            raise VouchError("--out and --csv name the same file. Give each its own.")

    async def load(services: Services) -> tuple[Activity, Summary]:
        return await gather(services.db, services.settings.search, services.settings.prices, days)

    activity, summary = run(load, as_json)
    with exits_with(FAILED, as_json):
        _write(out, as_html(summary).encode())
        if csv:
            _write(csv, as_csv(activity, summary.prices))
    if as_json:
        print_json({"path": str(out.absolute()), "csv": csv and str(csv.absolute())} | summary.model_dump(mode="json"))
        return
    written = " and ".join(str(path) for path in (out, csv) if path)
    say(f"Wrote {written}. Questions since {summary.start}: {summary.questions:,}.")


async def gather(db: Database, search: SearchSettings, prices: PriceSettings, days: int) -> tuple[Activity, Summary]:
    covered = Days.last(days)
    viewer = Viewer.company()  # The terminal may read everything, but the page's readers may not.
    await group_unanswered(db, search.embedding_model, covered, _MOST_GROUPED)
    trend = await load_trend(db, covered, Prices(input=prices.input_price, output=prices.output_price), timed=True)
    activity = await load_activity(db, viewer, covered)
    topics = await list_topics(db, viewer, covered, unanswered=True, private=False, limit=_MOST_TOPICS)
    return activity, summarise(trend, activity, topics)


def _write(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        if outages.is_disk_full(error):
            raise VouchError(outages.disk_full(path)) from None
        raise VouchError(f"{path} cannot be written ({error.strerror}). Name a file in a folder of yours.") from None
