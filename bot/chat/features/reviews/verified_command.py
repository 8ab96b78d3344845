"""The `verified` command in chat, and the forms that it leads to."""

from bot.chat import audiences
from bot.chat.cards import Button, Card, Note, TextInput
from bot.chat.commands import first_word
from bot.chat.features.reviews import phrases
from bot.chat.features.reviews.cards import source_input
from bot.chat.features.reviews.reviewers import may_manage, policy_for
from bot.chat.features.reviews.verified import clicked_verified
from bot.chat.features.reviews.verified_cards import ADD_INPUT, VerifiedCard, edit_input, entered_upkeep
from bot.chat.features.reviews.writing import Change, Entry, Writer, check_owner_known, check_unchanged, end_reuse
from bot.chat.queue.exchange import Exchange
from bot.chat.requests import Click, Command, Request
from bot.services import Services
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.knowledge import Upkeep, Verified, list_verified
from rag_engine.language import shorten

_LISTED = 30


async def run_command(exchange: Exchange, command: Command) -> None:
    services = exchange.services
    verb, rest = first_word(command.argument)
    verb = verb.lower()
    if verb == "add":
        await _offer_form(exchange, command)
        return
    readable = await list_verified(services.db, await audiences.viewer_for(services, command))
    mine = [verified for verified in readable if await may_manage(services, command.person, verified)]
    if not mine:
        raise VouchError(phrases.NOTHING_VERIFIED)
    usage = phrases.VERIFIED_USAGE.format(verified=exchange.platform.command("verified"))
    if verb not in ("edit", "keep", "retire"):
        await exchange.close(Card(text=_listing(mine, command.argument), notes=[Note(text=usage)]))
        return
    name, text = first_word(rest)
    named = next((verified for verified in mine if name in (str(verified.id), str(verified.id)[:8])), None)
    if not named:
        raise VouchError(f"You review no verified answer with that id. {usage}")
    if verb == "retire":
        async with exchange.closing() as connection:
            await end_reuse(connection, services, named)
            await exchange.reply(connection, Card(text="Retired."))
    elif verb == "edit" and not text:
        await exchange.close(VerifiedCard(verified=named.id), exchange.address("direct"))
    else:
        change = await (Change.edit(services, named, text) if verb == "edit" else Change.keep(services, named))
        async with exchange.closing() as connection:
            await change.apply(connection, command.person)
            sources = change.support.citations if change.support else named.citations
            await exchange.reply(connection, Card(text="Verified.", sources=sources))


def _listing(answers: list[Verified], word: str) -> str:
    shown = [one for one in answers if word.casefold() in " ".join([one.question, *one.wordings]).casefold()][:_LISTED]
    lines = [f"{len(shown)} of the {len(answers)} verified answers that you review:"]
    for verified in shown:
        lines.append(f"• {str(verified.id)[:8]} ({verified.state}) {shorten(verified.question, 150)}")
        lines.append(f"   {shorten(verified.text, 200)}")
    return "\n".join(lines)


async def _offer_form(exchange: Exchange, command: Command) -> None:
    place = command.conversation.place
    await _check_writer(exchange.services, command, place)
    button = Button(action="add_verified", label=phrases.WRITE_ANSWER, target=place.id, style="primary", asks=ADD_INPUT)
    await exchange.close(Card(text=phrases.WRITE_FOR_ALL, buttons=[button]))


async def add_form(services: Services, click: Click) -> TextInput:
    await _check_writer(services, click, _typed_in(services, click))
    return ADD_INPUT


async def add(exchange: Exchange, click: Click) -> None:
    services = exchange.services
    place = _typed_in(services, click)
    await _check_writer(services, click, place)
    has_own_reviewers = services.settings.reviews.of_channel(place).reviewers is not None
    viewer = await audiences.private_viewer(services, click.person, click.conversation)
    writer = await Writer.start(services, viewer, click.person)
    question = click.fields.get("question", "")
    try:
        upkeep = await _upkeep(services, click, ADD_INPUT)
        change = await writer.prepare(Entry(question, click.text, upkeep, place=place if has_own_reviewers else None))
    except VouchError as error:
        raise _with_entered_text(error, click) from None
    async with exchange.closing() as connection:
        saved = await change.apply(connection, click.person)
        await exchange.reply(connection, VerifiedCard(verified=saved.id), exchange.address("direct"))


async def edit_form(services: Services, click: Click) -> TextInput:
    return edit_input(await clicked_verified(services, click), click.person)


async def edit(exchange: Exchange, click: Click) -> None:
    services = exchange.services
    verified = await clicked_verified(services, click)
    try:
        if seen := click.target.partition(":")[2]:  # Buttons that were posted earlier name no revision.
            check_unchanged(verified, seen)
        upkeep = await _upkeep(services, click, edit_input(verified, click.person), verified)
        change = await Change.edit(services, verified, click.text, upkeep)
    except VouchError as error:
        raise _with_entered_text(error, click) from None
    async with exchange.closing() as connection:
        await change.apply(connection, click.person)


async def source_form(services: Services, click: Click) -> TextInput:
    return source_input((await clicked_verified(services, click)).citations)


async def change_source(exchange: Exchange, click: Click) -> None:
    change = await Change.edit(exchange.services, await clicked_verified(exchange.services, click), source=click.text)
    async with exchange.closing() as connection:
        await change.apply(connection, click.person)


async def _upkeep(services: Services, click: Click, form: TextInput, verified: Verified | None = None) -> Upkeep:
    upkeep = entered_upkeep(click, form, verified)
    if upkeep.owner:
        await check_owner_known(services, upkeep.owner)
    return upkeep


def _with_entered_text(error: VouchError, click: Click) -> VouchError:
    """The form has closed by now, and would take the text with it."""
    entered = (click.fields.get("question"), click.text, click.fields.get("wordings"))
    return VouchError("\n\n".join([f"{error} {phrases.NOT_SAVED}", *filter(None, entered)]))


def _typed_in(services: Services, click: Click) -> Identity:
    """Where the command was typed. In Teams, its button comes in the personal chat."""
    return services.platform(click.person.platform).identity(click.target)


async def _check_writer(services: Services, request: Request, place: Identity) -> None:
    is_reviewer = policy_for(services.settings, place).is_reviewer(request.person)
    if not (is_reviewer and await audiences.is_member(services, request.person, request.conversation)):
        raise VouchError(phrases.ONLY_REVIEWERS_WRITE)
