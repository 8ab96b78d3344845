"""The `docs` and `remove` commands."""

import re

from bot.chat import asking, audiences
from bot.chat.cards import Card, Note
from bot.chat.commands import came_as_message, without_closing
from bot.chat.features.documents import phrases
from bot.chat.features.documents.ownership import why_not_removable
from bot.chat.followups import is_question
from bot.chat.queue.exchange import Exchange
from bot.chat.requests import Command
from ingestion.sync.records import ORIGIN
from rag_engine.errors import VouchError
from rag_engine.knowledge import Document, find_documents, list_documents, remove_document

ALL_DOCUMENTS = r"(?:(?:all|the|my|your) ){0,2}(?:docs|documents)\??"
"""What follows `list`. It narrows nothing."""
_LISTED = 50
_QUOTES = "\"'“”"


async def list_readable(exchange: Exchange, command: Command) -> None:
    services = exchange.services
    documents = await list_documents(services.db, await audiences.viewer_for(services, command))
    if not documents:
        raise VouchError(phrases.NO_DOCUMENTS.format(ingest=exchange.platform.command("ingest")))
    wanted = without_closing(command.argument).strip(_QUOTES)
    words = [] if re.fullmatch(ALL_DOCUMENTS, wanted.casefold()) else wanted.casefold().split()
    matching = [document for document in documents if all(word in document.title.casefold() for word in words)]
    if not matching:
        if await _taken_as_question(exchange, command):
            return
        raise VouchError(phrases.NO_SUCH_TITLE.format(words=wanted, docs=exchange.platform.command("docs")))
    matching.sort(key=lambda document: document.owner != command.person.key)
    heading = "Documents that you can read here"
    if words:
        heading += f" ({len(matching)} of {len(documents)})"
    lines = [f"{heading}:", *map(_line, matching[:_LISTED])]
    if len(matching) > _LISTED:
        docs = exchange.platform.command("docs")
        lines.append(f"…and {len(matching) - _LISTED} more. Narrow the list with {docs} WORD.")
    await exchange.close(Card(text="\n".join(lines)))


async def remove(exchange: Exchange, command: Command) -> None:
    document = await _named_document(exchange, command)
    if not document:
        return
    admin = await audiences.is_admin(exchange.services, command.person, command.conversation)
    if refusal := why_not_removable(document, command.person, admin=admin):
        raise VouchError(refusal)
    card = Card(text=phrases.REMOVED.format(title=document.title))
    if document.origin.startswith(ORIGIN):
        card.notes.append(Note(text=phrases.COMES_BACK))
    async with exchange.closing() as connection:
        await remove_document(connection, document.id, command.person)
        await exchange.reply(connection, card)


async def _named_document(exchange: Exchange, command: Command) -> Document | None:
    """None if the message turned out to be a question."""
    services = exchange.services
    name = command.argument.strip(_QUOTES)
    docs = exchange.platform.command("docs")
    if not name:
        raise VouchError(phrases.REMOVE_WHAT.format(docs=docs))
    viewer = await audiences.viewer_for(services, command)
    found = await find_documents(services.db, viewer, name)
    if not found and (tidy := without_closing(command.argument).strip(_QUOTES)):
        name = tidy
        found = await find_documents(services.db, viewer, name)
    own = [document for document in found if document.owner == command.person.key]
    found = own or found
    if not found:
        if await _taken_as_question(exchange, command):
            return None
        raise VouchError(phrases.NO_SUCH_DOCUMENT.format(name=name, docs=docs))
    if len(found) > 1:
        raise VouchError("\n".join([phrases.WHICH_DOCUMENT.format(name=name), *map(_line, found)]))
    return found[0]


async def _taken_as_question(exchange: Exchange, command: Command) -> bool:
    """For words that name no document, as in "remove access to Figma"."""
    name = without_closing(command.argument)
    may_be_question = came_as_message(command) and len(name.split()) > 1
    if not (may_be_question or is_question(name)) or name[0] in _QUOTES or "://" in name:
        return False
    note = phrases.TAKEN_AS_QUESTION.format(name=name)
    await asking.ask_in_private(exchange, f"{command.name} {command.argument}", note)
    return True


def _line(document: Document) -> str:
    return f"• {document.title} (id {str(document.id)[:8]}, for {audiences.describe_audience(document.audience)})"
