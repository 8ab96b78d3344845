"""Reads a typed command, and runs `help`, `docs` and `remove`."""

from bot.chat import audiences, notices, overview, phrases, sources, verifications
from bot.chat.cards import Card, Note
from bot.chat.exchange import Exchange
from bot.chat.requests import BaseRequest, Command, Link, Question, Upload
from bot.chat.uploads import describe_audience
from ingestion.sync.records import ORIGIN
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge.documents import Document, find_documents, list_documents, remove_document

_LISTED = 50


def parse_command(text: str, sender: BaseRequest) -> Command | Upload | Question:
    """Anything that is no command is a question."""
    name, argument = [*text.split(maxsplit=1), "", ""][:2]
    name, argument = name.lower(), argument.strip()
    match name:
        case "ingest":
            words = argument.split()
            links = [Link(url=word) for word in words if word.lower() not in ("company", "--audience")]
            company = "company" in argument.lower().split()
            return Upload(items=[*links], reach="company" if company else None, **dict(sender))
        case "docs" | "remove":
            return Command(name="docs" if name == "docs" else "remove", argument=argument, **dict(sender))
        case "sources" | "verified" | "quiz":
            return Command.model_validate({"name": name, "argument": argument, **dict(sender)})
        case "mute" | "unmute" | "reviews" if not argument:
            return Command.model_validate({"name": name, **dict(sender)})
        case "" | "help" | "ask" if not argument:
            return Command(name="help", **dict(sender))
    return Question(text=argument if name == "ask" else text, **dict(sender))


async def run_command(exchange: Exchange, command: Command) -> None:
    if command.name == "help":
        return await exchange.close(Card(text=exchange.platform.help, markdown=True))
    if command.name in ("mute", "unmute"):
        return await notices.set_muted(exchange, muted=command.name == "mute")
    if command.name in ("reviews", "home"):
        return await (overview.publish_home if command.name == "home" else overview.list_reviews)(exchange, command)
    resolve = audiences.private_viewer if command.whisper_to else audiences.viewer_in
    viewer = await resolve(exchange.services, command.person, command.conversation)
    run = {"docs": _list, "remove": _remove, "sources": sources.run_command, "verified": verifications.run_command}[
        command.name
    ]
    return await run(exchange, command, viewer)


async def _list(exchange: Exchange, command: Command, viewer: Viewer) -> None:
    documents = await list_documents(exchange.services.db, viewer)
    if not documents:
        raise VouchError(phrases.NO_DOCUMENTS.format(ingest=exchange.platform.command("ingest")))
    matching = [document for document in documents if command.argument.casefold() in document.title.casefold()]
    matching.sort(key=lambda document: document.owner != command.person.key)
    share = f" ({len(matching)} of {len(documents)})" if command.argument else ""
    lines = [f"Documents that you can read here{share}:", *_lines(matching[:_LISTED])]
    if len(matching) > _LISTED:
        lines.append(
            f"…and {len(matching) - _LISTED} more. Narrow the list with {exchange.platform.command('docs')} WORD."
        )
    await exchange.close(Card(text="\n".join(lines)))


async def _remove(exchange: Exchange, command: Command, viewer: Viewer) -> None:
    services, name, docs = exchange.services, command.argument.strip("\"'“”"), exchange.platform.command("docs")
    if not name:
        raise VouchError(phrases.REMOVE_WHAT.format(docs=docs))
    found = await find_documents(services.db, viewer, name)
    found = [document for document in found if document.owner == command.person.key] or found
    if not found:
        raise VouchError(phrases.NO_SUCH_DOCUMENT.format(name=name, docs=docs))
    if len(found) > 1:
        raise VouchError("\n".join([phrases.WHICH_DOCUMENT.format(name=name), *_lines(found)]))
    [document] = found
    if document.owner != command.person.key and not await audiences.is_admin(
        services, command.person, command.conversation
    ):
        raise VouchError(phrases.NOT_OWNER.format(title=document.title))
    notes = [Note(text=phrases.COMES_BACK)] if document.origin.startswith(ORIGIN) else []
    async with exchange.closing() as connection:
        await remove_document(connection, document.id)
        await exchange.reply(connection, Card(text=phrases.REMOVED.format(title=document.title), notes=notes))


def _lines(documents: list[Document]) -> list[str]:
    return [f"• {d.title} (id {str(d.id)[:8]}, for {describe_audience(d.audience)})" for d in documents]
