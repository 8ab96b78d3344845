"""How long each page of the console takes in a large installation, for the terminal and for a reviewer."""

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
# Besides each list, its tabs and its second page.
_COSTLY_CHOICES = {
    "/console/": ["?days=365"],
    "/console/questions": ["?days=365", "?days=365&show=unanswered"],
    "/console/documents": ["?q=parking", "?sort=cited", "?sort=disliked"],
    "/console/verified": ["?q=parking"],
}
_TABS_AND_NEXT = "//nav[@class='tabs']/a[not(@aria-current)]/@href | //a[@rel='next']/@href"

Sessions = dict[str, aiohttp.ClientSession]


def staff(slack: FakeSlack) -> Company:
    """The first person is the reviewer, and is in half of the channels."""
    users = [slack.add_user(f"person{number}") for number in range(1000)]
    channels = [slack.add_channel(f"team{number}", users[number % 2]) for number in range(20)]
    named = partial(Identity, platform="slack", tenant=slack.team_id)
    return Company([named(id=user.id) for user in users], [named(id=channel.id) for channel in channels])


@asynccontextmanager
async def console(home: Path, questions: int, documents: int) -> AsyncIterator[Sessions]:
    """A signed-in session for each reader. No worker runs, because it would act on the made-up reviews."""
    async with AsyncExitStack() as stack:
        slack = await stack.enter_async_context(FakeSlack())
        company = staff(slack)
        reviewer = company.people[0]
        given = {
            "home": home,
            "database_url": None,
            "ANTHROPIC_API_KEY": None,
            "claude_provider": "anthropic",
            "reviewers": reviewer.id,
        }
        settings = load_settings(**given, **slack.env())
        services = await stack.enter_async_context(open_services(settings))
        await _fill_once(services, company, questions, documents)
        await services.db.keep_open()
        token = settings.slack.bot_token.get_secret_value()
        services.platforms["slack"] = await stack.enter_async_context(
            transport.connect(settings.slack, token, services.db)
        )
        application = web.Application()
        Console(services).register(application)
        server = await stack.enter_async_context(TestServer(application))
        direct = Conversation(place=reviewer.model_copy(update={"id": f"D{reviewer.id}"}), direct=True)
        links = {"Terminal": await new_link(services), "Reviewer": await new_link(services, reviewer, direct)}
        sessions = {}
        for reader, link in links.items():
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
    """The address of each page by its name. One with an id, or for admins, is the first that another page links to."""
    routes = [route for route in ROUTES if isinstance(route, Page) and re.search(only, PREFIX + route.path)]
    pages: dict[str, str] = {}
    links: list[str] = []
    for route in sorted(routes, key=lambda route: ("{" in route.path, route.admin)):
        path = name = PREFIX + route.path
        if "{" in name or route.admin:
            pattern = re.compile(re.sub(r"\{[^}]+\}", r"[0-9a-f-]{36}", name) + r"(\?.*)?")
            if not (path := next(filter(pattern.fullmatch, links), "")):
                continue
        tree = lxml.html.fromstring((await fetch(session, path))[1])
        links += tree.xpath("//main//a/@href")
        pages[name] = path
        if name == path:
            others = [*tree.xpath(_TABS_AND_NEXT), *(path + query for query in _COSTLY_CHOICES.get(path, []))]
            pages |= {other: other for other in others}
    return pages


async def measure(sessions: Sessions, only: str, repeats: int) -> bool:
    """Prints the table, and tells whether every median meets the target."""
    pages = {reader: await find_pages(session, only) for reader, session in sessions.items()}
    print(f"| Page: median (slowest) in ms | {' | '.join(sessions)} |\n{'|---' * (1 + len(sessions))}|")
    met = True
    for name in sorted(set().union(*pages.values())):
        cells = dict.fromkeys(sessions, "")
        for reader, session in sessions.items():
            if path := pages[reader].get(name):
                await fetch(session, path)  # The first view compiles its templates, and looks up its names.
                times = [(await fetch(session, path))[0] for _ in range(repeats)]
                cells[reader] = f"{median(times):.0f} ({max(times):.0f})"
                if median(times) >= TARGET_MS:
                    cells[reader], met = f"**{cells[reader]}**", False
        print(f"| `{name}` | {' | '.join(cells.values())} |", flush=True)
    return met


def main(
    questions: Annotated[int, typer.Option(min=200)] = 100_000,
    documents: Annotated[int, typer.Option(min=50)] = 10_000,
    repeats: Annotated[int, typer.Option(min=1, help="How often each page is timed.")] = 9,
    only: Annotated[str, typer.Option(help="A pattern for the paths to time, such as /questions.")] = "",
    keep: Annotated[Path | None, typer.Option(help="Keep the database here, or reuse the one that is.")] = None,
) -> None:
    async def run(home: Path) -> bool:
        async with console(home, questions, documents) as sessions:
            return await measure(sessions, only, repeats)

    with ExitStack() as stack:
        home = keep or Path(stack.enter_context(TemporaryDirectory(prefix="vouch-bench-")))
        stack.callback(cluster.stop, home)
        if not asyncio.run(run(home)):
            raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(main)
