"""What the conversation scenarios share."""

import pytest
from aiohttp import web

from bot.chat.features import FEATURES
from bot.chat.features.notices import follow_changes
from bot.chat.features.reviews.referrals import remind_and_expire
from bot.chat.features.reviews.verified import announce_suspensions
from bot.cli.conversation import review_here
from tests.fakes.claude import cite, say
from tests.fakes.loopback import LoopbackServer

everywhere = pytest.mark.parametrize("platform", ["slack-socket", "slack-http", "teams"])
both_transports = pytest.mark.parametrize("platform", ["slack-socket", "slack-http"])
only_slack = pytest.mark.parametrize("platform", ["slack-socket"])

ALL_CHORES = FEATURES.chores
POSTING_CHORES = (follow_changes, announce_suspensions, remind_and_expire)

HANDBOOK = """# Leave policy

## Annual leave

Employees get 25 days of annual leave a year.

## Contractors

Contractors get 10 days of annual leave a year.
"""
LEAVE = "How many days of annual leave do employees get?"
WHY = "Why this answer?"
PARKING = "# Parking\n\nThe code for the parking garage is 4711."
CODE = "What is the code for the parking garage?"


class Site(LoopbackServer):
    """An intranet with one page."""

    visits = 0

    def routes(self):
        return [web.get("/parking", self._page)]

    async def _page(self, request):
        self.visits += 1
        page = "<title>Parking</title><h1>Parking</h1><p>The code for the parking garage is 4711.</p>"
        return web.Response(text=page, content_type="text/html")


async def add_to(chat, channel, user=None):
    """Add the parking page to a channel. The bot must be allowed to fetch from 127.0.0.1."""
    async with Site() as site:
        *_, receipt = await chat.command(f"ingest {site.url}/parking", channel=channel, user=user)
    assert "readable by its channel" in receipt.text


def claude_writes(claude, claim, citing):
    claude.on("You are the writer", say(cite(claim, citing)))


async def time_passes(chat):
    """Run the workers' chores once, and return what that posts."""

    async def run():
        for chore in POSTING_CHORES:
            await chore(chat.services)

    return await chat.after(run())


async def at_the_terminal(chat, choice, text=""):
    """Decide on the newest answer as `vouch review` does, and return what that posts in chat."""
    answer = (await chat.db.one("SELECT id FROM answers ORDER BY created_at DESC"))["id"]
    return await chat.after(review_here(chat.services, answer, choice, text))
