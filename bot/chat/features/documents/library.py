"""The `docs` and `remove` commands."""

from bot.chat import audiences
from bot.chat.cards import Card, Note
from bot.chat.features.documents import phrases
from bot.chat.queue.exchange import Exchange
from bot.chat.requests import Command
from ingestion.sync.records import ORIGIN
from rag_engine.errors import VouchError
from rag_engine.knowledge import Document, find_documents, list_documents, remove_document

_LISTED = 50


async def list_readable(exchange: Exchange, command: Command) -> None:
    services = exchange.services
    documents = await list_documents(services.db, await audiences.viewer_for(services, command))
    if not documents:
        raise VouchError(phrases.NO_DOCUMENTS.format(ingest=exchange.platform.command("ingest")))
    matching = [document for document in documents if command.argument.casefold() in document.title.casefold()]
    matching.sort(key=lambda document: document.owner != command.person.key)
    heading = "Documents that you can read here"
    if command.argument:
        heading += f" ({len(matching)} of {len(documents)})"
    lines = [f"{heading}:", *map(_line, matching[:_LISTED])]
    if len(matching) > _LISTED:
        docs = exchange.platform.command("docs")
        lines.append(f"…and {len(matching) - _LISTED} more. Narrow the list with {docs} WORD.")
    await exchange.close(Card(text="\n".join(lines)))


async def remove(exchange: Exchange, command: Command) -> None:
    document = await _named_document(exchange, command)
    is_owner = document.owner == command.person.key
    if not is_owner and not await audiences.is_admin(exchange.services, command.person, command.conversation):
        raise VouchError(phrases.NOT_OWNER.format(title=document.title))
    card = Card(text=phrases.REMOVED.format(title=document.title))
    if document.origin.startswith(ORIGIN):
        card.notes.append(Note(text=phrases.COMES_BACK))
    async with exchange.closing() as connection:
        await remove_document(connection, document.id)
        await exchange.reply(connection, card)


async def _named_document(exchange: Exchange, command: Command) -> Document:
    services = exchange.services
    name = command.argument.strip("\"'“”")
    docs = exchange.platform.command("docs")
    if not name:
        raise VouchError(phrases.REMOVE_WHAT.format(docs=docs))
    found = await find_documents(services.db, await audiences.viewer_for(services, command), name)
    own = [document for document in found if document.owner == command.person.key]
    found = own or found
    if not found:
        raise VouchError(phrases.NO_SUCH_DOCUMENT.format(name=name, docs=docs))
    if len(found) > 1:
        raise VouchError("\n".join([phrases.WHICH_DOCUMENT.format(name=name), *map(_line, found)]))
    return found[0]


def _line(document: Document) -> str:
    return f"• {document.title} (id {str(document.id)[:8]}, for {audiences.describe_audience(document.audience)})"
