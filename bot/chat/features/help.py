"""The `help` command, which lists what the other features declare."""

from bot.chat.cards import Card
from bot.chat.commands import HELP
from bot.chat.feature import CommandHandler, Feature
from bot.chat.queue.exchange import Exchange
from bot.chat.requests import Command

_INTRODUCTION = "I answer questions from your company's documents, and cite them."


async def show_help(exchange: Exchange, command: Command) -> None:
    lines = []
    for handler in exchange.services.features.commands.values():
        if line := handler.help_on.get(command.person.platform, handler.help):
            lines.append(line)
    bullets = "\n".join(f"- {line}" for line in exchange.platform.help(lines))
    await exchange.close(Card(text=f"{_INTRODUCTION}\n\n{bullets}", markdown=True))


FEATURE = Feature(commands=[CommandHandler(HELP, show_help, menu="How to use this app")])
