"""Tosses a coin."""

import random

from bot.chat.cards import Button, Card
from bot.chat.feature import ButtonHandler, CommandHandler, Feature
from bot.chat.queue.exchange import Exchange
from bot.chat.requests import Request


async def toss(exchange: Exchange, request: Request) -> None:
    again = Button(action="toss_again", label="Toss again", target="coin")
    await exchange.close(Card(text=random.choice(["Heads.", "Tails."]), buttons=[again]))


FEATURE = Feature(
    commands=[CommandHandler("coin", toss, help="`{prefix}coin` tosses a coin.", menu="Toss a coin")],
    buttons=[ButtonHandler("toss_again", toss)],
)
