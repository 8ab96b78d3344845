"""The whole bot, running in the test's process against a stand-in for a chat platform."""

import pytest

from bot.chat.features import FEATURES, insight
from tests.bot.chat.scenery import ALL_CHORES, HANDBOOK, POSTING_CHORES
from tests.bot.slack.driver import slack_chat
from tests.bot.teams.driver import teams_chat


@pytest.fixture
def platform():
    return "slack-socket"


@pytest.fixture
def overrides():
    """Settings that the bot starts with. A module replaces this fixture to change them."""
    return {}


@pytest.fixture
async def chat(platform, overrides, database_url, monkeypatch):
    # They run by the clock, and their messages would turn up among the replies that a scenario counts.
    # Those for the console would run the models behind a scenario's back.
    left_out = [*POSTING_CHORES, *(chore.run for chore in insight.FEATURE.chores)]
    monkeypatch.setattr(FEATURES, "chores", [chore for chore in ALL_CHORES if chore.run not in left_out])
    name, _, transport = platform.partition("-")
    async with teams_chat(monkeypatch) if name == "teams" else slack_chat(transport, monkeypatch) as chat:
        await chat.restart(**{"notice_delay": 0, "notice_interval": 0} | overrides)
        yield chat


@pytest.fixture
def slack(chat):
    """The stand-in itself, for what only Slack does."""
    return chat.slack


@pytest.fixture
async def handbook(chat):
    await chat.library.add("leave.md", HANDBOOK)
