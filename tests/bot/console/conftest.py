"""The console of the `chat` fixture's bot, which runs against the stand-in for Slack."""

import os
import re
import shutil

import pytest
from playwright.async_api import async_playwright

from bot.chat.features.console.sessions import new_link
from tests.bot.console.client import Client

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]


@pytest.fixture
async def link_for(chat):
    """A sign-in link: the terminal's, or the one that a person gets in chat."""

    async def link_for(person=None):
        if person is None:
            return await new_link(chat.services)
        [reply] = await chat.dm("console", user=person)
        return re.search(r"http://\S+/console/enter/[\w-]+", reply.text)[0]

    return link_for


@pytest.fixture
async def sign_in(chat, link_for):
    """`console = await sign_in()`, or `sign_in(chat.admin)`. Restart the bot first, since its port changes."""
    clients = []

    async def sign_in(person=None):
        clients.append(client := Client(chat.url))
        await client.request("POST", await link_for(person), allow_redirects=False)
        return client

    yield sign_in
    for client in clients:
        await client.session.close()


@pytest.fixture
async def browse(chat, link_for):
    """`page = await browse("/console/reviews")` is a signed-in Playwright page in a real Chromium.

    A script's error or a breach of the content security policy fails the test.
    """
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install Chromium to run the browser tests.")
    problems = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=_QUIET)

        async def browse(path, person=None, **options):
            page = await browser.new_page(base_url=chat.url, **options)
            page.set_default_timeout(60_000)
            page.on("pageerror", problems.append)
            page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
            await page.request.post(await link_for(person), max_redirects=0)
            await page.goto(path)
            return page

        yield browse
        await browser.close()
    assert problems == []
