"""Reviewers' upkeep of verified answers: the `verified` command, and Keep and Update when one lapses."""

from uuid import UUID

from bot.chat import audiences, outbox, phrases
from bot.chat.cards import Button, Card, Note, TextInput
from bot.chat.exchange import Exchange
from bot.chat.outbox import Topic
from bot.chat.panels import desks, panel_for
from bot.chat.requests import Click, Command, Conversation
from bot.services import Services
from rag_engine.audience import Identity, Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge.evidence import Documents
from rag_engine.knowledge.verified import Verified, find_verified, list_verified, renew, retire, suspend_aged
from rag_engine.language.text import shorten
from rag_engine.store.database import Connection, Database, fetch_one

_LISTED = 30


async def what_changed(db: Database, verified: Verified) -> list[str]:
    """Why it lapsed, with the old and the new text."""
    lines = [phrases.LAPSES[verified.state]] if verified.suspended else []
    async with db.transaction() as connection:
        today = Documents(connection)
        for cited in verified.citations if verified.suspended else []:
            if (now := await today.successor(cited)) is not cited:
                lines.append(f"{cited.label} said: “{shorten(cited.quote, 900)}”")
                lines.append(f"It now says: “{shorten(now.quote, 900)}”" if now else "That text is gone.")
    return lines


async def change(
    connection: Connection, services: Services, verified: Verified, by: Identity | None, action: str, text: str = ""
) -> None:
    """Keep, update or retire it."""
    if action == "retire":
        await retire(connection, verified.id)
    elif not (text.strip() if action == "update" else verified.text):
        raise VouchError(phrases.EMPTY_REVISION)
    elif not await renew(connection, verified, by, text.strip() if action == "update" else None):
        raise VouchError(phrases.ALREADY_DECIDED)
    await outbox.refresh(connection, services, verified.id)


async def lapse_card(services: Services, viewer: Viewer, subject: UUID, key: str) -> Card:
    if not (verified := await find_verified(services.db, viewer, str(subject))):
        return Card(text=phrases.ANSWER_GONE)
    if verified.suspended and not key.endswith(_round(verified)):
        return Card(text=phrases.NEWER_CARD)
    card = Card(text=verified.text or phrases.TEXT_ERASED, markdown=verified.markdown, sources=verified.citations)
    card.banner = shorten(f"{'Suspended' if verified.suspended else 'Verified'} answer to: {verified.question}", 900)
    card.notes = [Note(text=line) for line in (await what_changed(services.db, verified))[:15]]
    if verified.suspended:
        if verified.state == "changed" and not verified.markdown:
            card.notes.append(Note(text=phrases.KEEP_QUOTES_ANEW))
        target = str(verified.id)
        card.buttons = [Button(action="keep", label="Keep", target=target, style="primary")] * bool(verified.text) + [
            Button(action="update", label="Update", target=target, asks=_new_text(verified)),
            Button(action="retire", label="Retire", target=target, style="danger"),
        ]
    elif verified.state == "retired":
        card = Card(text=phrases.RETIRED.format(question=verified.question))
    else:
        by = Identity.from_key(verified.verified_by) if verified.verified_by else None
        card.notes.append(
            Note(text=f"Verified again by {'' if by else phrases.TERMINAL_USER}".strip(), person=by, mention=False)
        )
    return card


async def tell_of_lapses(services: Services) -> None:
    await suspend_aged(services.db, services.settings.answers.verified_days)
    for row in await services.db.all("SELECT * FROM verified WHERE NOT notified"):
        verified = Verified(**row)
        panel = panel_for(services, place := _place_of(verified))
        # With no reviewers' channel it goes to whoever verified it. One verified in the terminal is listed there.
        met_in = Conversation(place=place or Identity(platform="", tenant="", id=""))
        found = await desks(services, panel, met_in, only=[verified.verified_by or ""])
        able = [desk for desk, viewer in found if await find_verified(services.db, viewer, str(verified.id))]
        async with services.db.transaction() as connection:
            told = "UPDATE verified SET notified = true WHERE id = %s AND NOT notified RETURNING id"
            if await fetch_one(connection, told, [verified.id]):
                await outbox.refresh(connection, services, verified.id)
                for desk in able:
                    once = f"{desk.conversation.key}:{_round(verified)}"
                    await outbox.announce(connection, services, desk, Topic("lapse", verified.id), once=once)


async def text_wanted(services: Services, click: Click) -> TextInput | None:
    return _new_text(await _clicked(services, click))


async def on_click(exchange: Exchange, click: Click) -> None:
    verified = await _clicked(exchange.services, click)
    async with exchange.closing() as connection:
        await change(connection, exchange.services, verified, click.person, click.action, click.text)


async def run_command(exchange: Exchange, command: Command, viewer: Viewer) -> None:
    services = exchange.services
    action, name, text = [*command.argument.split(maxsplit=2), "", "", ""][:3]
    mine = [
        v
        for v in await list_verified(services.db, viewer)
        if panel_for(services, _place_of(v)).includes(command.person)
    ]
    usage = phrases.VERIFIED_USAGE.format(verified=exchange.platform.command("verified"))
    if not mine:
        raise VouchError(phrases.NOTHING_VERIFIED)
    if action not in ("edit", "keep", "retire"):
        found = [verified for verified in mine if command.argument.casefold() in verified.question.casefold()]
        lines = [f"• {str(v.id)[:8]} ({v.state}) {shorten(v.question, 150)}\n   {shorten(v.text, 200)}" for v in found]
        heading = f"{min(len(found), _LISTED)} of the {len(mine)} verified answers that you review:"
        return await exchange.close(Card(text="\n".join([heading, *lines[:_LISTED]]), notes=[Note(text=usage)]))
    if not (verified := next((v for v in mine if name in (str(v.id), str(v.id)[:8])), None)):
        raise VouchError(f"You review no verified answer with that id. {usage}")
    async with exchange.closing() as connection:
        await change(connection, services, verified, command.person, action.replace("edit", "update"), text)
        await exchange.reply(connection, Card(text="Retired." if action == "retire" else "Verified."))
    return None


async def _clicked(services: Services, click: Click) -> Verified:
    viewer = await audiences.viewer_in(services, click.person, click.conversation)
    if not (verified := await find_verified(services.db, viewer, click.target)):
        raise VouchError(phrases.ANSWER_GONE)
    if not panel_for(services, _place_of(verified)).includes(click.person):
        raise VouchError(phrases.ONLY_REVIEWERS)
    if not verified.suspended:
        raise VouchError(phrases.ALREADY_DECIDED)
    return verified


def _round(verified: Verified) -> str:
    """Tells one lapse of an answer from the next."""
    return str(verified.verified_at.timestamp())


def _new_text(verified: Verified) -> TextInput:
    return TextInput(label="Answer", submit="Save", initial=verified.text, multiline=True)


def _place_of(verified: Verified) -> Identity | None:
    return Identity(**verified.address["place"]) if verified.address else None
