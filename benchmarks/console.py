"""How long each page of the console takes in a large installation, and in a small one in the same run."""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import aiohttp
import lxml.html
import typer
from aiohttp import web
from aiohttp.test_utils import TestServer

from benchmarks.console_data import Company, fill
from benchmarks.speed.rig import tell
from bot.app import open_services
from bot.chat.features.console.sessions import new_link
from bot.chat.requests import Conversation
from bot.console.pages import ROUTES
from bot.console.routes import Page
from bot.console.server import PREFIX, Console
from bot.services import Services
from bot.settings import load_settings
from bot.slack import transport
from rag_engine.audience import Identity
from rag_engine.knowledge import serving_index
from rag_engine.store import cluster
from tests.fakes.slack import FakeSlack

TARGET_MS = 300
_SMALL = (200, 50)
_READERS = ("terminal", "person")
# Besides each list, its tabs and its second page.
_SLOWEST_CHOICES = {
    "/console/": ["?days=365"],
    "/console/questions": ["?days=365", "?days=365&show=unanswered"],
    "/console/documents": ["?q=parking"],
    "/console/verified": ["?q=parking"],
}

Sessions = dict[str, aiohttp.ClientSession]


def staff(slack: FakeSlack) -> Company:
    """The first person is an admin and a reviewer, and is in half of the channels."""
    users = [slack.add_user(f"person{number}") for number in range(1000)]
    channels = [slack.add_channel(f"team{number}", users[number % 2]) for number in range(20)]
    named = partial(Identity, platform="slack", tenant=slack.team_id)
    return Company([named(id=user.id) for user in users], [named(id=channel.id) for channel in channels])


@asynccontextmanager
async def console(home: Path, slack: FakeSlack, company: Company, size: tuple[int, int]) -> AsyncIterator[Sessions]:
    """A signed-in session for each reader. No worker runs, because it would act on the made-up reviews."""
    person = company.people[0]
    given = {"home": home, "database_url": None, "ANTHROPIC_API_KEY": None, "admins": person.id, "reviewers": person.id}
    settings = load_settings(**given, **slack.env())
    async with AsyncExitStack() as stack:
        services = await stack.enter_async_context(open_services(settings))
        await _fill_once(services, company, *size)
        token = settings.slack.bot_token.get_secret_value()
        services.platforms["slack"] = await stack.enter_async_context(
            transport.connect(settings.slack, token, services.db)
        )
        application = web.Application()
        Console(services).register(application)
        server = await stack.enter_async_context(TestServer(application))
        direct = Conversation(place=person.model_copy(update={"id": f"D{person.id}"}), direct=True)
        sessions = {}
        for reader, link in zip(
            _READERS, [await new_link(services), await new_link(services, person, direct)], strict=True
        ):
            session = aiohttp.ClientSession(server.make_url("/"), cookie_jar=aiohttp.CookieJar(unsafe=True))
            sessions[reader] = await stack.enter_async_context(session)
            (await session.post(link[link.index(PREFIX) :], allow_redirects=False)).release()
        yield sessions


async def _fill_once(services: Services, company: Company, questions: int, documents: int) -> None:
    if not await services.db.one("SELECT id FROM answers LIMIT 1"):
        started = time.perf_counter()
        await fill(services.db, await serving_index(services.db, None), company, questions, documents)
        tell(f"Stored {questions:,} questions and {documents:,} documents in {time.perf_counter() - started:.0f} s")


async def fetch(session: aiohttp.ClientSession, path: str) -> tuple[float, str]:
    started = time.perf_counter()
    async with session.get(path) as response:
        html = await response.text()
    if response.status != 200:
        raise RuntimeError(f"{path} gave status {response.status}.")
    return 1000 * (time.perf_counter() - started), html


async def find_pages(session: aiohttp.ClientSession, only: str) -> dict[str, str]:
    """The address of each page by its name. A page with an id is the first of its kind that another page links to."""
    routes = [
        PREFIX + route.path for route in ROUTES if isinstance(route, Page) and re.search(only, PREFIX + route.path)
    ]
    pages: dict[str, str] = {}
    links: list[str] = []
    for route in sorted(routes, key=lambda route: route.count("{")):
        path = route
        if "{" in route:
            pattern = re.compile(re.sub(r"\{[^}]+\}", r"[0-9a-f-]+", route) + r"(\?.*)?")
            if not (path := next(filter(pattern.fullmatch, links), "")):
                tell(f"No page links to {route}, so it is not timed")
                continue
        tree = lxml.html.fromstring((await fetch(session, path))[1])
        links += tree.xpath("//main//a/@href")
        pages[route] = path
        if route == path:
            others = tree.xpath("//nav[@class='tabs']/a[not(@aria-current)]/@href | //a[@rel='next']/@href")
            pages |= {other: other for other in [*others, *(path + query for query in _SLOWEST_CHOICES.get(path, []))]}
    return pages


async def measure(large: Sessions, small: Sessions, only: str, repeats: int) -> bool:
    """Prints the table, and tells whether every median meets the target. The two sizes take turns."""
    print(f"| Page | Reader | Median | Slowest | Small library | Ratio | Under {TARGET_MS} ms |\n{'|---' * 7}|")
    met = True
    for reader in _READERS:
        in_small = await find_pages(small[reader], only)
        for name, path in sorted((await find_pages(large[reader], only)).items()):
            visits = [(large[reader], path)]
            if small_path := in_small.get(name, "" if "{" in name else path):
                visits.append((small[reader], small_path))
            rounds = [[(await fetch(*visit))[0] for visit in visits] for _ in range(1 + repeats)]
            times, *others = zip(*rounds[1:], strict=True)  # The first view compiles the template.
            middle = median(times)
            against = [f"{median(others[0]):.0f} ms", f"{middle / median(others[0]):.1f}x"] if others else ["", ""]
            verdict = "Yes" if middle < TARGET_MS else "**No**"
            cells = [f"`{name}`", reader, f"{middle:.0f} ms", f"{max(times):.0f} ms", *against, verdict]
            print(f"| {' | '.join(cells)} |", flush=True)
            met &= middle < TARGET_MS
    return met


async def run(homes: list[Path], size: tuple[int, int], only: str, repeats: int) -> bool:
    async with FakeSlack() as slack:
        company = staff(slack)
        async with console(homes[0], slack, company, size) as large, console(homes[1], slack, company, _SMALL) as small:
            return await measure(large, small, only, repeats)


def main(
    questions: Annotated[int, typer.Option(min=200)] = 100_000,
    documents: Annotated[int, typer.Option(min=50)] = 10_000,
    repeats: Annotated[int, typer.Option(min=1, help="How often each page is timed.")] = 9,
    only: Annotated[str, typer.Option(help="A pattern for the paths to time, such as /questions.")] = "",
    keep: Annotated[Path | None, typer.Option(help="Keep the databases here, and reuse those that are.")] = None,
) -> None:
    with ExitStack() as stack:
        folder = keep or Path(stack.enter_context(TemporaryDirectory(prefix="vouch-bench-")))
        homes = [folder / "large", folder / "small"]
        for home in homes:
            stack.callback(cluster.stop, home)
        if not asyncio.run(run(homes, (questions, documents), only, repeats)):
            raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(main)
