"""The `sources` command. Folders are paths on the server, so chat neither names nor manages them."""

from datetime import UTC
from uuid import UUID

from bot.chat import audiences, inbox, phrases
from bot.chat.cards import Card, Note
from bot.chat.exchange import Exchange
from bot.chat.requests import Command, Sync
from bot.chat.uploads import describe_audience, place
from ingestion.sync import records
from ingestion.sync.intervals import format_interval
from ingestion.sync.records import Kind, Result, Source
from ingestion.sync.scope import resolve, start_address
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.store.database import Connection

_LISTED, _PROBLEMS_SHOWN = 50, 5


async def run_command(exchange: Exchange, command: Command, viewer: Viewer) -> None:
    verb, *words = command.argument.split() or ["list"]
    match verb.lower(), words:
        case "list", []:
            await _list(exchange, viewer)
        case "add", [target, *rest] if " ".join(rest).lower() in ("", "company", "--audience company"):
            await _add(exchange, command, target, company=bool(rest))
        case "sync", [name]:
            source = await _managed(exchange, command, viewer, name)
            async with exchange.closing() as connection:
                await _start_sync(connection, exchange, source, added=False)
        case "remove", [name]:
            source = await _managed(exchange, command, viewer, name)
            async with exchange.closing() as connection:
                count = await records.remove_source(connection, source.id)
                text = phrases.SOURCE_REMOVED.format(name=_name(source), documents=_documents(count))
                await exchange.reply(connection, Card(text=text))
        case _:
            raise VouchError(phrases.SOURCES_USAGE.format(sources=exchange.platform.command("sources")))


async def sync(exchange: Exchange, request: Sync) -> None:
    syncer, kept = exchange.services.syncer, True
    if not (source := await records.load_source(exchange.services.db, UUID(request.source))):
        await exchange.close()  # Removed while this waited.
        return
    if request.added:
        result, kept = await syncer.sync_added(source.id)
    else:
        result = await syncer.sync(source.id)
    if kept:
        lines = [f"{_name(source)} ({_terms(source)}): {_outcome(source, result)}"]
        problems = [*result.failures, *result.warnings]
        # What a reader calls a document may be a path.
        lines += [f"• {p.source}: {p.reason}" for p in problems[:_PROBLEMS_SHOWN] if source.kind == "website"]
    else:
        lines = [f"Could not add {_name(source)}: {result.reason}"]
    # By direct message, because a private reply in a channel may have expired by now.
    await exchange.close(Card(text="\n".join(lines)), exchange.address("direct" if request.whisper_to else "here"))


async def _add(exchange: Exchange, command: Command, target: str, *, company: bool) -> None:
    services = exchange.services
    kind: Kind
    if target.lower().startswith(("http://", "https://")):
        kind, location = "website", start_address(target)
    elif target in services.settings.sync.readers and await audiences.is_admin(
        services, command.person, command.conversation
    ):
        kind, location = "reader", target
    else:
        raise VouchError(phrases.NOT_A_SOURCE)
    placement, refused = await place(exchange, "company" if company else None)
    async with exchange.closing() as connection:
        source = await records.save_source(connection, kind, location, placement)
        await _start_sync(connection, exchange, source, added=True, note=phrases.NOT_PUBLISHED if refused else None)


async def _start_sync(
    connection: Connection, exchange: Exchange, source: Source, *, added: bool, note: str | None = None
) -> None:
    asked = exchange.request
    request = Sync(
        person=asked.person,
        conversation=asked.conversation,
        whisper_to=asked.whisper_to,
        source=str(source.id),
        added=added,
    )
    await inbox.accept_in(connection, exchange.services, f"sync:{exchange.key}", request)
    card = Card(text=phrases.SYNCING.format(name=_name(source)), notes=[Note(text=note)] if note else [])
    await exchange.reply(connection, card)


async def _list(exchange: Exchange, viewer: Viewer) -> None:
    sources = await records.list_sources(exchange.services.db, viewer)
    if not sources:
        raise VouchError(phrases.NO_SOURCES.format(sources=exchange.platform.command("sources")))
    sources.sort(key=lambda source: source.owner != exchange.request.person.key)
    lines = ["The sources that you can read here:", *map(_line, sources[:_LISTED])]
    if len(sources) > _LISTED:
        lines.append(f"…and {len(sources) - _LISTED} more.")
    await exchange.close(Card(text="\n".join(lines)))


async def _managed(exchange: Exchange, command: Command, viewer: Viewer, name: str) -> Source:
    """The source with this name, if this person may sync and remove it."""
    services, person = exchange.services, command.person
    found = await records.find_sources(services.db, viewer, resolve("", name) or name)
    # Finding a folder by its path would confirm a guess at the path.
    found = [source for source in found if source.kind != "folder" or name in (source.short_id, str(source.id))]
    found = [source for source in found if source.owner == person.key] or found
    if not found:
        raise VouchError(phrases.NO_SUCH_SOURCE.format(sources=exchange.platform.command("sources")))
    if len(found) > 1:
        raise VouchError("\n".join([phrases.WHICH_SOURCE, *map(_line, found)]))
    [source] = found
    if source.kind == "folder":
        raise VouchError(phrases.FOLDER_SOURCE)
    if source.owner != person.key and not await audiences.is_admin(services, person, command.conversation):
        raise VouchError(phrases.NOT_SOURCE_OWNER.format(name=_name(source)))
    return source


def _line(source: Source) -> str:
    last = "Not synced yet."
    if source.result and source.synced_at:
        last = f"Last sync {source.synced_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC: {_outcome(source, source.result)}"
    return f"• {_name(source)} ({_documents(source.documents)}, {_terms(source)}). {last}"


def _name(source: Source) -> str:
    return "A folder on the server" if source.kind == "folder" else source.location


def _terms(source: Source) -> str:
    audience = describe_audience(source.audience)
    return f"id {source.short_id}, readable by {audience}, synced every {format_interval(source.every)}"


def _outcome(source: Source, result: Result) -> str:
    counts = f"failed, {result.counts}" if result.status == "failed" else result.counts
    return f"{counts}. {result.reason}" if result.reason and source.kind != "folder" else f"{counts}."


def _documents(count: int) -> str:
    return f"{count} document{'s' * (count != 1)}"
