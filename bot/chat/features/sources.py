"""The `sources` command. Folders are paths on the server, so chat neither names nor manages them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from functools import partial
from typing import Literal
from uuid import UUID

from bot.chat import audiences
from bot.chat.cards import Card, Note
from bot.chat.feature import Chore, CommandHandler, Erasure, Feature, JobQueue, RequestHandler, Slot
from bot.chat.features.documents.phrases import NOT_PUBLISHED
from bot.chat.features.documents.placement import place
from bot.chat.features.threads import add as threads
from bot.chat.features.threads.records import channel_at
from bot.chat.features.threads.sync import sync_channel
from bot.chat.phrases import count_of
from bot.chat.queue import inbox, worker
from bot.chat.queue.exchange import Exchange
from bot.chat.requests import Command, Request
from bot.services import Services
from bot.sources import locate_for_person, why_not_theirs
from ingestion.sync import absences, records, schedule
from ingestion.sync.intervals import format_interval
from ingestion.sync.records import Result, Source
from ingestion.sync.scope import resolve
from ingestion.sync.syncer import Syncer
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.store import Connection

SOURCES_USAGE = (
    "Use {sources} to list them, {sources} add URL, {sources} add threads, {sources} sync URL_OR_ID "
    "or {sources} remove URL_OR_ID."
)
SYNCING = "I am syncing {name}, and will send you a receipt."
NO_SOURCES = "There are no sources that you can read here yet. Add a website with {sources} add URL."
NO_SUCH_SOURCE = "I found no such source that you can read here. {sources} lists them."
WHICH_SOURCE = "Several sources have that name. Choose one by its id:"
SOURCE_REMOVED = "Removed {name} and its {documents}, with the stored answers that drew on them."
CONFIRMED = "I take it that {documents} went for good, and will correct the answers that drew on them."
DECLINED = "I will keep the {documents} that vanished, unless someone confirms their removal."
NOTHING_TO_CONFIRM = "No removal is waiting to be confirmed there."
_THREADS = "threads"
_LISTED = 50
_PROBLEMS_SHOWN = 5


class Sync(Request):
    """Follows a `sources` command, which has checked that this person may ask for it."""

    kind: Literal["sync"] = "sync"
    source: str
    """Its id."""
    added: bool


async def run_command(exchange: Exchange, command: Command) -> None:
    viewer = await audiences.viewer_for(exchange.services, command)
    verb, *words = command.argument.split() or ["list"]
    if named := threads.NAME.match(" ".join(words)):
        words = [_THREADS, *named.string[named.end() :].split()]
    match verb.lower(), words:
        case "list", []:
            await _list(exchange, viewer)
        case "add", [target, *rest] if target == _THREADS and not exchange.services.settings.sync.kind_of(target):
            await _add_threads(exchange, command, " ".join(rest))
        case "add", [target, *rest] if " ".join(rest).lower() in ("", "company", "--audience company"):
            await _add(exchange, command, target, company=bool(rest))
        case "sync", [name]:
            source = await _managed(exchange, command, viewer, name)
            async with exchange.closing() as connection:
                await _start_sync(connection, exchange, source, added=False)
        case "confirm", [name]:
            source = await _managed(exchange, command, viewer, name)
            async with exchange.closing() as connection:
                count = await absences.confirm_removal(connection, source.id)
                text = CONFIRMED.format(documents=count_of(count, "document")) if count else NOTHING_TO_CONFIRM
                await exchange.reply(connection, Card(text=text))
        case "decline", [name]:
            source = await _managed(exchange, command, viewer, name)
            async with exchange.closing() as connection:
                count = await absences.decline_removal(connection, source.id)
                text = DECLINED.format(documents=count_of(count, "document")) if count else NOTHING_TO_CONFIRM
                await exchange.reply(connection, Card(text=text))
        case "remove", [name]:
            source = await _managed(exchange, command, viewer, name)
            async with exchange.closing() as connection:
                count = await records.remove_source(connection, source.id)
                text = SOURCE_REMOVED.format(name=source.name_in_chat, documents=count_of(count, "document"))
                await exchange.reply(connection, Card(text=text))
        case _:
            raise VouchError(SOURCES_USAGE.format(sources=exchange.platform.command("sources")))


async def sync(exchange: Exchange, request: Sync) -> None:
    syncer = _syncer(exchange.services)
    source = await records.load_source(exchange.services.db, UUID(request.source))
    if not source:
        await exchange.close()  # Removed while this waited.
        return
    kept = True
    if request.added:
        result, kept = await syncer.sync_added(source.id)
    else:
        result = await syncer.sync(source.id)
    text = f"Could not add {source.name_in_chat}: {result.reason}"
    if kept:
        [source] = await records.find_sources(exchange.services.db, Viewer.everything(), request.source) or [source]
        text = _receipt(source, result)
        if result.held:
            text += "\n" + result.held_back(f"{exchange.platform.command('sources')} confirm {source.short_id}")
    await exchange.close(Card(text=text), exchange.lasting_address())


def _syncer(services: Services) -> Syncer:
    return replace(services.syncer, sync_threads=partial(sync_channel, services))


def _receipt(source: Source, result: Result) -> str:
    lines = [f"{source.name_in_chat} ({_terms(source)}): {_outcome(source, result)}"]
    if source.kind == "website":  # What a reader calls a document may be a path.
        problems = [*result.failures, *result.warnings]
        lines += [f"• {problem.source}: {problem.reason}" for problem in problems[:_PROBLEMS_SHOWN]]
    if (report := source.permissions) and (report.hidden or report.partly_hidden):
        lines.append(
            f"Permissions that I cannot read or match hide {count_of(report.hidden, 'document')} from everyone, and "
            f"{report.partly_hidden} from some people. `vouch sources list` on the server says why."
        )
    if source.kind == "connector" and not source.permissions:
        lines.append(records.ONE_AUDIENCE)
    return "\n".join(lines)


async def _add(exchange: Exchange, command: Command, target: str, *, company: bool) -> None:
    services = exchange.services
    admin = await audiences.is_admin(services, command.person, command.conversation)
    kind, location = locate_for_person(target, services.settings.sync, admin=admin)
    placement, refused = await place(services, command, "company" if company else None)
    notes = [Note(text=NOT_PUBLISHED)] if refused else []
    async with exchange.closing() as connection:
        source = await records.save_source(connection, kind, location, placement)
        await _start_sync(connection, exchange, source, added=True, notes=notes)


async def _add_threads(exchange: Exchange, command: Command, options: str) -> None:
    addition = await threads.check_addition(exchange, command, options)
    notes = [Note(text=threads.STAYS_HERE)] if addition.asked_for_company else []
    async with exchange.closing() as connection:
        await _start_sync(connection, exchange, await addition.save(connection), added=True, notes=notes)


async def _start_sync(
    connection: Connection, exchange: Exchange, source: Source, *, added: bool, notes: Sequence[Note] = ()
) -> None:
    asked = exchange.request
    request = Sync(
        person=asked.person,
        conversation=asked.conversation,
        ephemeral_handle=asked.ephemeral_handle,
        source=str(source.id),
        added=added,
    )
    await inbox.accept_in(connection, exchange.services, f"sync:{exchange.key}", request)
    name = threads.THESE if added and source.kind == "threads" else source.name_in_chat
    await exchange.reply(connection, Card(text=SYNCING.format(name=name), notes=list(notes)))


async def _list(exchange: Exchange, viewer: Viewer) -> None:
    sources = await records.list_sources(exchange.services.db, viewer)
    if not sources:
        raise VouchError(NO_SOURCES.format(sources=exchange.platform.command("sources")))
    sources.sort(key=lambda source: source.owner != exchange.request.person.key)
    lines = ["The sources that you can read here:", *map(_line, sources[:_LISTED])]
    if len(sources) > _LISTED:
        lines.append(f"…and {len(sources) - _LISTED} more.")
    await exchange.close(Card(text="\n".join(lines)))


async def _managed(exchange: Exchange, command: Command, viewer: Viewer, name: str) -> Source:
    """The source with this name, if this person may sync and remove it."""
    services = exchange.services
    person = command.person
    if name == _THREADS and (channel := await channel_at(services.db, command.conversation.place)):
        name = str(channel.source_id)
    found = await records.find_sources(services.db, viewer, resolve("", name) or name)
    # Finding a folder by its path would confirm a guess at the path.
    found = [source for source in found if source.kind != "folder" or name in (source.short_id, str(source.id))]
    own = [source for source in found if source.owner == person.key]
    found = own or found
    if not found:
        raise VouchError(NO_SUCH_SOURCE.format(sources=exchange.platform.command("sources")))
    if len(found) > 1:
        raise VouchError("\n".join([WHICH_SOURCE, *map(_line, found)]))
    [source] = found
    admin = await audiences.is_admin(services, person, command.conversation)
    if refusal := why_not_theirs(source, person, admin=admin):
        raise VouchError(refusal)
    return source


def _line(source: Source) -> str:
    last = "Not synced yet."
    if source.result and source.synced_at:
        last = f"Last sync {source.synced_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC: {_outcome(source, source.result)}"
    return f"• {source.name_in_chat} ({count_of(source.documents, 'document')}, {_terms(source)}). {last}"


def _terms(source: Source) -> str:
    audience = audiences.describe_audience(source.audience)
    if source.permissions:
        audience += " as far as its own permissions allow"
    return f"id {source.short_id}, readable by {audience}, synced every {format_interval(source.every)}"


def _outcome(source: Source, result: Result) -> str:
    text = f"{result.counts}."
    if result.status == "failed":
        text = f"failed, {text}"
    if result.reason and source.tells_chat_why:
        text += f" {result.reason}"
    elif result.held:
        text += " Much of it has vanished at once."
    return text


async def _run_job(services: Services, key: str) -> None:
    """Scheduled syncs share a queue with those that people ask for, so that a source has one sync at a time."""
    if key.startswith(schedule.SCHEDULED):
        await _syncer(services).sync_if_due(UUID(key.removeprefix(schedule.SCHEDULED)))
    else:
        await worker.handle_request(services, key)


async def _refresh_permissions(services: Services, key: str) -> None:
    await services.syncer.refresh_if_due(UUID(key.removeprefix(schedule.SCHEDULED)))


async def _queue_due_syncs(services: Services) -> None:
    await schedule.queue_due(services.db, services.jobs)


async def _forget(erasure: Erasure) -> None:
    erasure.kept["sources"] += await erasure.run("SELECT FROM sources WHERE owner ~* %(who)s OR audience ~* %(named)s")


FEATURE = Feature(
    commands=[
        CommandHandler(
            "sources",
            run_command,
            argument=r"(list|(add|sync|confirm|decline|remove)(\s.*[^?？])?)?",
            help="`{prefix}sources add URL` keeps a website in sync. "
            "Admins add a channel's past answers with `{prefix}sources add threads`. "
            "`{prefix}sources` lists them; `sync` and `remove` take a URL or id.",
            menu="List synced websites, or add one: sources add URL",
        )
    ],
    requests=[RequestHandler(Sync, sync, slot=lambda request: Slot(schedule.QUEUE, request.source))],
    queues=[JobQueue(schedule.QUEUE, 2, _run_job), JobQueue(schedule.PERMISSIONS_QUEUE, 2, _refresh_permissions)],
    chores=[Chore(_queue_due_syncs)],
    forget=_forget,
)
