"""Lets admins and reviewers into the web console. Its pages are in `bot/console/`."""

from bot.chat.cards import Card
from bot.chat.feature import CommandHandler, Erasure, Feature
from bot.chat.features.console import sessions
from bot.chat.features.console.operators import operator_for
from bot.chat.queue.exchange import Exchange
from bot.chat.queue.outbox import Envelope, Message
from bot.chat.requests import Command, Conversation
from bot.services import Services
from rag_engine.errors import VouchError

NOT_ALLOWED = "The console is for admins and reviewers. Ask one of them if you need it."
_SIGNED_OUT = "You are signed out of the console everywhere."
_LINK = "[Open the console]({url})\n\nThe link signs in as you, so keep it to yourself. It works once, for 10 minutes."
_LOCAL = "\n\nIt opens only on the machine where Vouch runs. Set `VOUCH_PUBLIC_URL` to reach it from elsewhere."


class SignInLink(Message):
    """The link is made as it is sent, so the outbox never holds one, and a delay takes none of its time."""

    kind = "console_link"
    direct: Conversation

    async def render(self, services: Services, envelope: Envelope) -> Card:
        url = await sessions.new_link(services, envelope.address.person, self.direct)
        return Card(text=_LINK.format(url=url) + (_LOCAL if sessions.is_local(url) else ""), markdown=True)


async def _console(exchange: Exchange, command: Command) -> None:
    services, person = exchange.services, command.person
    if command.argument:
        if not command.argument.lower().endswith("out"):
            raise VouchError("Type `console` for a link, or `console sign out` to end your sessions.")
        await sessions.end_sessions_of(services.db, person)
        await exchange.close(Card(text=_SIGNED_OUT), exchange.private_address())
    elif await operator_for(services, person, command.conversation):
        direct = await exchange.platform.direct(person, command.conversation)
        await exchange.close(SignInLink(direct=direct), exchange.private_address())
    else:
        raise VouchError(NOT_ALLOWED)


async def _forget(erasure: Erasure) -> None:
    await erasure.run("DELETE FROM console_sessions WHERE person ~* %(who)s")
    await erasure.run("UPDATE audit_log SET person = %(nobody)s WHERE person ~* %(who)s")


FEATURE = Feature(
    commands=[
        CommandHandler(
            "console",
            _console,
            argument="(?:(?:sign|log) ?out)?",
            help="`{prefix}console` sends you a private link to the web console.",
        )
    ],
    messages=[SignInLink],
    forget=_forget,
)
