"""The `chat` fixture on Slack: what people do, in words that suit any platform.

Each action waits until the bot has nothing left to do, and returns the messages that it added meanwhile. So
`[reply] = await chat.mention(...)` also says that there was exactly one, and `== []` that there will be none.
"""

import socket
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import yaml

from bot.app import running
from bot.chat.worker import CONCURRENCY
from bot.settings import load_settings
from tests.fakes.slack import FakeSlack
from tests.library import Library

MANIFEST = yaml.safe_load((Path(__file__).parents[3] / "manifest.yml").read_text())


def workspace():
    """A workspace where the app was installed from the manifest."""
    events = MANIFEST["settings"]["event_subscriptions"]["bot_events"]
    slack = FakeSlack(MANIFEST["oauth_config"]["scopes"]["bot"], events)
    slack.should_escape = MANIFEST["features"]["slash_commands"][0]["should_escape"]
    slack.trigger_life = slack.ack_timeout  # A busy test machine is not the bot's fault.
    return slack


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@asynccontextmanager
async def slack_chat(transport, monkeypatch):
    async with workspace() as slack, AsyncExitStack() as bot:
        for name, value in slack.env(transport).items():
            monkeypatch.setenv(name, value)
        yield SlackChat(slack, transport, bot)
    assert slack.refusals == []


class SlackChat:
    def __init__(self, slack, transport, bot):
        self.slack, self.transport, self._bot, self._overrides = slack, transport, bot, {}
        self.ana, self.ben, self.admin = slack.ana, slack.ben, slack.admin
        self.guest, self.stranger, self.other_bot = slack.guest, slack.stranger, slack.other_bot
        self.general, self.channel, self.dm_channel = slack.general, slack.add_channel, slack.dm_channel

    async def restart(self, **overrides):
        """Stop the bot if it runs, and start a new one with these further settings."""
        await self._bot.aclose()
        self._overrides |= overrides
        port = free_port()
        self.services = await self._bot.enter_async_context(
            running(load_settings(**self._overrides), ("127.0.0.1", port))
        )
        self.db, self.library, self.url = self.services.db, Library(self.services), f"http://127.0.0.1:{port}"
        if self.transport == "http":
            self.slack.deliver_to(f"{self.url}/slack/events")
        await self.slack.until(self._workers_listen)

    async def _workers_listen(self):
        listening = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query ^@ 'LISTEN'"
        return len(await self.db.all(listening)) >= len(CONCURRENCY)

    async def after(self, action):
        before = set(self.slack.messages)
        await action
        await self.settle()
        return [message for message in self.slack.messages if message.user is self.slack.bot and message not in before]

    async def settle(self):
        async def idle():
            statuses = {row["status"] for row in await self.db.all("SELECT status FROM procrastinate_jobs")}
            assert "failed" not in statuses
            return not statuses

        await self.slack.until(idle)

    async def say(self, text, **options):
        return await self.after(self.slack.say(text, **options))

    async def mention(self, text, **options):
        return await self.after(self.slack.mention(text, **options))

    async def dm(self, text, **options):
        return await self.after(self.slack.dm(text, **options))

    async def send_file(self, name, content, **options):
        return await self.after(self.slack.upload(name, content, **options))

    async def upload(self, name, content, *, user=None, button="Add for me"):
        """Send a file in a direct message, accept the offer, and return the receipt."""
        [offer] = await self.send_file(name, content, user=user)
        [receipt] = await self.click(offer, button, user=user)
        return receipt

    async def command(self, line, **options):
        return await self.after(self.slack.command(f"/vouch {line}", **options))

    async def click(self, message, label, *, user=None, entering=None):
        """`entering` is the text for the form that the button opens, if it opens one."""

        async def act():
            assert (await self.slack.click(message, label, user=user)).status == 200
            if entering is not None and (form := self.slack.modal(user)):
                await self.slack.submit(dict.fromkeys(form.fields, "") | {next(iter(form.fields)): entering}, user=user)

        return await self.after(act())

    async def rate(self, message, *, helpful, given=True, user=None):
        react = self.slack.react if given else self.slack.unreact
        return await self.after(react(message, "+1" if helpful else "-1", user=user))

    def named(self, user):
        """A person as a message names them."""
        return f"<@{user.id}>"

    def is_working(self):
        return any(self.slack.bot in users for m in self.slack.messages for users in m.reactions.values())

    def thread_of(self, message):
        """The text that the message's thread began with."""
        return self.slack.find(message.channel, message.thread_ts).text
