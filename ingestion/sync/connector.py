"""Lists a connector's source, and keeps its permissions fresh between syncs."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from psycopg.types.json import Jsonb

from ingestion.content import RawDocument
from ingestion.folders.exclusions import Exclusions
from ingestion.pipeline import ASSETS, Ingester, Input
from ingestion.reread import reader
from ingestion.sources.connectors.client import open_session
from ingestion.sources.connectors.interface import (
    Connector,
    ConnectorSettings,
    ConnectorWithPermissions,
    Item,
    Known,
    Unavailable,
)
from ingestion.sources.limits import TooLarge
from ingestion.sync import permissions
from ingestion.sync.items import document_name, excluded_items, has_readable_format, is_picture, update_items
from ingestion.sync.listing import Entry, Excluded, Failed, Found, Listing, Notice, Remaining, SyncState
from ingestion.sync.locks import lock
from ingestion.sync.records import ONE_AUDIENCE, REMOVED, Source
from rag_engine.errors import VouchError
from rag_engine.language.dates import day_of
from rag_engine.language.text import clean_all

log = logging.getLogger(__name__)
_OUTAGES_IN_A_ROW = 3
_UNREADABLE_FOR = timedelta(days=1)  # The cause may have been Vouch's own, such as a limit or a full disk.

_BEGIN = """
INSERT INTO listings (source_id) SELECT id FROM sources WHERE id = %s
ON CONFLICT (source_id) DO UPDATE SET due_at = listings.due_at RETURNING now()
"""
_END = """
UPDATE listings SET due_at = %(due)s, refreshed_at = coalesce(%(began)s, refreshed_at),
    report = coalesce(report, '{}') || %(report)s
WHERE source_id = %(source)s
"""


@dataclass(frozen=True)
class Refreshed:
    items: Known
    warnings: list[str]
    is_finished: bool = True


async def refresh(ingester: Ingester, source: Source, settings: ConnectorSettings) -> Refreshed:
    """Bring the listing and the permissions up to date. A long sync does not hold this up."""
    db = ingester.db
    async with lock(db, f"listing:{source.id}"), open_session() as session:
        if not (row := await db.one(_BEGIN, [source.id])):
            raise VouchError(REMOVED)
        began = row["now"]
        connector = settings.connect(session)
        if not isinstance(connector, ConnectorWithPermissions):
            items, warnings = await update_items(db, source, settings, connector)
            return Refreshed(items, [ONE_AUDIENCE, *warnings])
        end = {"source": source.id, "due": began + permissions.EVERY, "began": None}
        try:
            items, warnings = await update_items(db, source, settings, connector)
            excluded = excluded_items(items, Exclusions(source.exclude))
            wanted = {key for key, item in items.items() if _is_wanted(ingester, item)} - excluded
            report = await permissions.Refresh(db, source, connector, items).run(wanted, began)
        except Exception as error:
            reason = str(error) if isinstance(error, VouchError) else f"Vouch failed ({type(error).__name__})."
            await db.execute(_END, end | {"report": Jsonb(clean_all({"error": reason}))})
            raise
        stored = Jsonb(clean_all(report.model_dump(exclude={"refreshed_at", "withheld"})))
        await db.execute(_END, end | {"began": began, "report": stored} | ({"due": began} if report.waiting else {}))
        return Refreshed(items, warnings, is_finished=not report.waiting)


def _is_wanted(ingester: Ingester, item: Item) -> bool:
    return has_readable_format(item) and (bool(ingester.scans_for_claude) or not is_picture(item))


class Downloads:
    def __init__(self, ingester: Ingester, source: Source, settings: ConnectorSettings, *, full: bool) -> None:
        self._ingester, self._source, self._settings, self._full = ingester, source, settings, full
        self._outages: list[Unavailable] = []
        self._fetched: set[str] = set()
        """The items whose bytes came. If one of those fails, the service is not the cause."""

    async def listing(self, exclusions: Exclusions) -> Listing:
        while not (refreshed := await refresh(self._ingester, self._source, self._settings)).is_finished:
            log.info("Source %s: more permissions are to be read", self._source.short_id)
        for warning in refreshed.warnings:
            yield Notice(self._source.location, warning)
        excluded = excluded_items(refreshed.items, exclusions)
        for key in excluded:
            yield Excluded(document_name(self._source, key))
        documents = [item for key, item in refreshed.items.items() if item.is_document and key not in excluded]
        wanted = [item for item in documents if _is_wanted(self._ingester, item)]
        if others := [i.name for i in documents if not has_readable_format(i) and not ASSETS.search(i.name)]:
            left_out = f"Files in formats that Vouch does not read were left out: {len(others)}, such as {others[0]}."
            yield Notice(self._source.location, left_out)
        yield Remaining(len(wanted))
        unreadable = await self._unreadable()
        async with open_session() as session:
            connector = self._settings.connect(session)
            for item in wanted:
                yield self._entry(connector, item, unreadable.get(item.id))
                if len(self._outages) >= _OUTAGES_IN_A_ROW:
                    raise self._outages[-1]

    def _entry(self, connector: Connector, item: Item, unreadable: dict[str, Any] | None) -> Entry:
        name = document_name(self._source, item.id)
        if unreadable and item.stamp and unreadable["as"] == _reading(item) and not self._full:
            return Failed(name, unreadable["reason"])
        return Found(
            Input(name, partial(self._load, connector, item), optional=is_picture(item)),
            SyncState(stamp=item.stamp, label=f"{item.name} {item.url}"),
            on_failure=partial(self._remember_failure, item),
        )

    async def _load(self, connector: Connector, item: Item) -> RawDocument:
        try:
            download = await connector.fetch(item, self._ingester.settings.files.max_file_bytes)
        except Unavailable as error:
            self._outages.append(error)
            raise
        except TooLarge:
            self._fetched.add(item.id)
            raise
        except VouchError as error:
            raise VouchError(str(error) if item.name in str(error) else f"{item.name}: {error}") from None
        self._outages.clear()
        self._fetched.add(item.id)
        modified = day_of(item.modified) if item.modified else None
        name = document_name(self._source, item.id)
        return RawDocument(
            name, download.file_name, download.data, download.media_type, item.url, download.title, modified
        )

    async def _remember_failure(self, item: Item, reason: str) -> None:
        if item.id in self._fetched:
            failure = {"as": _reading(item), "reason": reason, "at": datetime.now(UTC).isoformat()}
            await self._ingester.db.execute(
                "UPDATE source_items SET unreadable = %s WHERE (source_id, id) = (%s, %s)",
                [Jsonb(failure), self._source.id, item.id],
            )

    async def _unreadable(self) -> dict[str, dict[str, Any]]:
        rows = await self._ingester.db.all(
            "SELECT id, unreadable FROM source_items "
            "WHERE source_id = %s AND (unreadable ->> 'at')::timestamptz > now() - %s",
            [self._source.id, _UNREADABLE_FOR],
        )
        if self._full:
            await self._ingester.db.execute(
                "UPDATE source_items SET unreadable = NULL WHERE source_id = %s AND unreadable IS NOT NULL",
                [self._source.id],
            )
        return {row["id"]: row["unreadable"] for row in rows}


def _reading(item: Item) -> list[str | None]:
    return [item.stamp, item.name, reader()]
