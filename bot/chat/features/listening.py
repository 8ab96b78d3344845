"""Help channels, in which Vouch takes up new questions that do not mention it. `ask` decides whether it speaks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.chat import audiences
from bot.chat.cards import Card
from bot.chat.feature import CommandHandler, Feature
from bot.chat.platform import Platform
from bot.chat.queue.exchange import Exchange
from bot.chat.requests import Command, Conversation, Listened, Posted, Question
from bot.services import Services
from rag_engine.audience import Identity
from rag_engine.errors import VouchError

LISTENING = (
    "I will now answer new questions in this channel without a mention, when I am sure and nobody has answered yet. "
    "{command} off stops that."
)
NOT_LISTENING = "I will now answer in this channel only when I am mentioned."
ONLY_ADMINS = "Only an admin can make this a help channel, or stop that."
ONLY_CHANNELS = "Use this command in the channel that I should listen to. Here I answer every message anyway."
USAGE = "Use {command} to make this a help channel, and {command} off to stop that."
NOT_HEARD = "I do not get this channel's messages, so I cannot listen here. {cure}"
FIXED = "The server's setting VOUCH_CHANNELS decides for this channel. Ask whoever runs the server to change it."
_HERE = r"(?:(?:in )?here|(?:in|to|on) (?:this|the) channel)"
_ON = rf"(?:on|(?:on )?{_HERE})?"
_OFF = rf"off(?: {_HERE})?"
_AFTER_STOP = rf"listening(?: {_HERE})?"
_SET = """
INSERT INTO help_channels VALUES (%s, %s, %s)
ON CONFLICT (place) DO UPDATE SET listening = excluded.listening, overrides_setting = excluded.overrides_setting
"""


@dataclass(frozen=True)
class HelpChannel:
    place: Identity
    listening: bool
    fixed: bool
    """VOUCH_CHANNELS says whether to listen there, and only the `listen` command overrides that."""


async def is_help_channel(services: Services, place: Identity) -> bool:
    [channel] = await help_channels(services, [place])
    return channel.listening


async def help_channels(services: Services, places: Sequence[Identity]) -> list[HelpChannel]:
    """How each of these channels stands."""
    keys = [place.key for place in places]
    rows = await services.db.all("SELECT * FROM help_channels WHERE place = ANY (%s::text[])", [keys])
    switched = {row["place"]: row for row in rows}
    channels = []
    for place in places:
        own, row = services.settings.reviews.of_channel(place), switched.get(place.key)
        fixed = "listen" in own.model_fields_set
        listening = row["listening"] if row and (row["overrides_setting"] or not fixed) else own.listen
        channels.append(HelpChannel(place, listening, fixed))
    return channels


async def listened_to(services: Services) -> list[Identity]:
    places = [Identity.from_key(row["place"]) for row in await services.db.all("SELECT place FROM help_channels")]
    for named in map(Identity.from_setting, services.settings.reviews.channels):
        platform = services.platforms.get(named.platform)
        places.append(platform.identity(named.id) if platform else named)
    return [channel.place for channel in await help_channels(services, places) if channel.listening]


async def switch_help_channel(services: Services, place: Identity, *, listening: bool) -> None:
    """From outside the channel. Unlike the command, it gives way to VOUCH_CHANNELS."""
    [channel] = await help_channels(services, [place])
    if channel.fixed:
        raise VouchError(FIXED)
    if listening:
        await _require_heard(services.platform(place.platform), Conversation(place=place))
    await services.db.execute(_SET, [place.key, listening, False])


async def _require_heard(platform: Platform, conversation: Conversation) -> None:
    if cure := await platform.why_unheard(conversation):
        raise VouchError(NOT_HEARD.format(cure=cure))


async def _take_up(services: Services, posted: Posted) -> Question | None:
    is_for_anyone = not (posted.addressed or posted.is_reply) and posted.change == "new"
    if not (is_for_anyone and (posted.text or posted.quoted) and posted.conversation.thread):
        return None
    if not await is_help_channel(services, posted.conversation.place):
        return None
    return posted.question().model_copy(update={"mode": Listened(), "message": None})


async def _pass_over_remarks(exchange: Exchange, question: Question) -> bool:
    if not isinstance(question.mode, Listened) or question.mode.repeated:
        return False
    if await exchange.services.engine.intent_of(question.text) == "question":
        return False
    await exchange.close()
    return True


async def _switch(exchange: Exchange, command: Command) -> None:
    typed = exchange.platform.command("listen")
    listening = bool(re.fullmatch(_ON, command.argument.lower()))
    if not (listening or re.fullmatch(f"{_OFF}|{_AFTER_STOP}", command.argument.lower())):
        raise VouchError(USAGE.format(command=typed))
    if command.conversation.direct:
        raise VouchError(ONLY_CHANNELS)
    if not await audiences.is_admin(exchange.services, command.person, command.conversation):
        raise VouchError(ONLY_ADMINS)
    if listening:
        await _require_heard(exchange.platform, command.conversation)
    async with exchange.closing() as connection:
        await connection.execute(_SET, [command.conversation.place.key, listening, True])
        await exchange.reply(connection, Card(text=LISTENING.format(command=typed) if listening else NOT_LISTENING))


FEATURE = Feature(
    commands=[
        CommandHandler(
            "listen",
            _switch,
            argument=f"{_ON}|{_OFF}",
            aliases={"stop": _AFTER_STOP},
            public=True,
            help="Admins make a channel a help channel with `{prefix}listen`, and undo that with `{prefix}listen off`.",
        )
    ],
    watch=_take_up,
    intercept=_pass_over_remarks,
)
