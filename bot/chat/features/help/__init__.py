"""The welcome, which is also the help: what Vouch does and three questions to try. The commands are a click away."""

import re

from bot.chat import asking, audiences
from bot.chat.cards import Button, Card
from bot.chat.commands import HELP, WELCOME, help_request
from bot.chat.feature import ButtonHandler, CommandHandler, Feature, Slot
from bot.chat.features.help import examples
from bot.chat.queue.exchange import Exchange
from bot.chat.queue.inbox import QUESTIONS
from bot.chat.requests import Click, Command, Question, Request
from bot.services import Services
from bot.settings.people import is_listed

INTRODUCTION = "I answer questions from your company's documents, and show where each answer comes from."
TRY_ONE = "Ask me in your own words, or try one of these:"
JUST_ASK = "Ask me in your own words."
NO_DOCUMENTS = "I have none to use here yet, so add one with {ingest}, or send me a file in a direct message."
ASK_EXAMPLE = "Ask {number}"
SHOW_COMMANDS = "Show commands"
ALL_COMMANDS = "Here is all that I can do for you:"
_COMMANDS = "commands"
_FOR_REVIEWERS = {"reviews", "verified"}
_FOR_ADMINS = re.compile(r"(?:^|(?<=\.)\s)Admins .*?\.(?= |$)")
# Slack wants each button of a message to have its own action.
_EXAMPLE_ACTIONS = [f"example_{number}" for number in range(1, examples.SHOWN + 1)]
_HAS_TALKED = """
SELECT 1 FROM answers WHERE conversation = %(place)s
UNION ALL SELECT 1 FROM inbox WHERE person = %(person)s AND starts_with(key, %(place)s || ':') AND key <> %(key)s
LIMIT 1
"""


async def show_help(exchange: Exchange, command: Command) -> None:
    viewer = await audiences.viewer_for(exchange.services, command)
    questions = await examples.examples_for(exchange.services, viewer)
    if questions is None:
        lines = [f"{INTRODUCTION} {NO_DOCUMENTS.format(ingest=exchange.platform.command('ingest'))}"]
    else:
        lines = [f"{INTRODUCTION} {TRY_ONE if questions else JUST_ASK}"]
    buttons = []
    for number, (action, question) in enumerate(zip(_EXAMPLE_ACTIONS, questions or [], strict=False), 1):
        lines.append(f"{number}. {question}")
        buttons.append(Button(action=action, label=ASK_EXAMPLE.format(number=number), target=question))
    buttons.append(Button(action=_COMMANDS, label=SHOW_COMMANDS, target=_COMMANDS))
    await exchange.close(Card(text="\n".join(lines), buttons=buttons))


async def _welcome(exchange: Exchange, command: Command) -> None:
    """Not for someone who has been writing here already."""
    given = {"place": command.conversation.place.key, "person": command.person.key, "key": exchange.key}
    if await exchange.services.db.one(_HAS_TALKED, given):
        await exchange.close()
    else:
        await show_help(exchange, command)


async def _ask_example(exchange: Exchange, click: Click) -> None:
    """It is answered from what the clicker may read, like any question that they type."""
    await asking.ask_in_private(exchange, click.target)


async def _show_commands(exchange: Exchange, request: Request) -> None:
    services = exchange.services
    is_admin = await audiences.is_admin(services, request.person, request.conversation)
    hidden: set[str] = set()
    if not _is_reviewer(services, request):
        hidden = _FOR_REVIEWERS if is_admin else {*_FOR_REVIEWERS, "console"}
    lines = []
    for name, handler in services.features.commands.items():
        if name not in hidden:
            line = handler.help_on.get(request.person.platform, handler.help)
            lines.append(line if is_admin else _FOR_ADMINS.sub("", line).strip())
    bullets = "\n".join(f"- {line}" for line in exchange.platform.help([line for line in lines if line]))
    await exchange.close(Card(text=f"{ALL_COMMANDS}\n\n{bullets}", markdown=True), exchange.private_address())


def _is_reviewer(services: Services, request: Request) -> bool:
    reviews = services.settings.reviews
    lists = [reviews.reviewers, *(channel.reviewers for channel in reviews.channels.values())]
    return any(is_listed(request.person, reviewers) for reviewers in lists if reviewers)


def _parse(argument: str, sender: Request) -> Request:
    if argument.lower() in ("", "me"):
        return help_request(sender)
    if argument.lower() in ("command", _COMMANDS):
        return Command(name=_COMMANDS, **dict(sender))
    return Question(text=f"{HELP} {argument}", **dict(sender))


def _with_questions(command: Command) -> Slot:
    """Finding examples may wait for a model."""
    return Slot(QUESTIONS, command.conversation.key)


FEATURE = Feature(
    commands=[
        CommandHandler(
            HELP,
            show_help,
            parse=_parse,
            argument="(me|commands?)?",
            aliases={"help?": ""},
            menu="What I do, with questions to try",
            slot=_with_questions,
            public=True,
        ),
        CommandHandler(_COMMANDS, _show_commands),
        CommandHandler(WELCOME, _welcome, slot=_with_questions, typed=False),
    ],
    buttons=[
        ButtonHandler(_COMMANDS, _show_commands),
        *(ButtonHandler(action, _ask_example) for action in _EXAMPLE_ACTIONS),
    ],
    sample_calls=[examples.SAMPLE_CALL],
)
