"""Lists a website, from its sitemaps and by following its links."""

import asyncio
import hashlib
import re
from collections import deque
from collections.abc import Iterable

from ingestion.content import RawDocument
from ingestion.pipeline import Input
from ingestion.reread import reader
from ingestion.sources import signin, url
from ingestion.sources.limits import TooLarge
from ingestion.sync.listing import Entry, Failed, Found, Gap, Gone, Known, Listing, Remaining, SyncState
from ingestion.sync.pages import examine
from ingestion.sync.scope import Scope, is_sitemap, resolve
from ingestion.sync.sitemaps import read_sitemaps
from ingestion.sync.visitor import Visitor
from rag_engine.errors import VouchError

_REQUESTS_PER_PAGE = 5  # Redirects and dead links are no pages, but a site can make them up without end.
_FAILURES_IN_A_ROW = 10
_SMALL_SITE = 3
_INDEX_NAME = re.compile(r"(?<=/)index\.\w+$")


class Crawl:
    def __init__(self, visitor: Visitor, start: str, known: Known, limit: int) -> None:
        self.visitor = visitor
        self.start = start
        self.known = known
        self.limit = limit
        self.scope = Scope.under(start)
        self.follows_links = not is_sitemap(start)
        self.pending: deque[str] = deque()
        self.queued: set[str] = set()
        self.entry_points = {start}
        """The start, and what it redirects to. If one of them fails, the site is down."""
        self.contents: set[tuple[str, str | None]] = set()
        self.gap: str | None = None
        self.has_sitemap = False
        self.pages = 0
        self.requests = 0
        self.failures = 0

    async def listing(self) -> Listing:
        listed = await read_sitemaps(self.visitor, self.start, self.scope, self.limit * _REQUESTS_PER_PAGE)
        self.gap = listed.gap
        self.has_sitemap = bool(listed.pages)
        if self.follows_links:
            self._queue([self.start])
        self._queue(listed.pages)
        while self.pending:
            if reason := self._reason_to_stop():
                self.gap = reason
                break
            yield Remaining(min(len(self.pending), self.limit - self.pages))
            if entry := await self._look_at(self.pending.popleft()):
                yield entry
            if self.gap and not self.pending:  # What was not reached is asked for directly.
                self._queue(self.known)
        if self.gap:
            yield Gap(self.gap)

    def _reason_to_stop(self) -> str | None:
        if self.pages >= self.limit or self.requests >= self.limit * _REQUESTS_PER_PAGE:
            return f"The limit of {self.limit} pages was reached. Raise it, or add a smaller part of the site."
        if self.failures >= _FAILURES_IN_A_ROW:
            return f"{self.failures} pages in a row failed, so the rest were left for the next sync."
        return None

    def _queue(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            if address not in self.queued:
                self.queued.add(address)
                self.pending.append(address)

    async def _look_at(self, address: str) -> Entry | None:
        try:
            if not await self.visitor.may_visit(address):
                if address in self.entry_points:
                    raise VouchError(f"The site's robots.txt forbids {address}. Ask its owner to allow {url.AGENT}.")
                return Gone(address)
            self.requests += 1
            reply = await self.visitor.visit(address, self._validators(address))
        except VouchError as error:
            if address in self.entry_points:
                raise
            return self._failure(address, error)
        self.failures = 0
        if reply.location:
            return self._redirect(address, reply)
        return await self._page(address, reply)

    def _validators(self, address: str) -> SyncState | None:
        """A page that is to be read again must be sent again."""
        state = self.known.get(address)
        return state if state and state.reader == reader() else None

    def _failure(self, address: str, error: VouchError) -> Entry:
        if isinstance(error, url.Declined) and error.status in (404, 410):
            return Gone(address)
        # A page that was always closed to Vouch has never led it anywhere.
        if address in self.known or not isinstance(error, url.Declined | signin.SignInNeeded | TooLarge):
            self.failures += 1
            self.gap = self.gap or "Some pages could not be fetched."
        return Failed(address, str(error))

    def _redirect(self, address: str, reply: url.Reply) -> Entry:
        """A redirect counts as a link, so that its target meets the scope and robots.txt like any other."""
        target = resolve(address, reply.location or "")
        inside = target is not None and self.scope.contains(target)
        if address in self.entry_points:
            if not target or not inside or target in self.entry_points:
                raise VouchError(f"{address} redirects to {target or 'no web page'}. Add the address that it ends at.")
            self.entry_points.add(target)
        if target and inside:
            self._queue([target])
        if reply.status in (301, 308) or address not in self.known:
            return Gone(address)
        return self._failure(address, VouchError(f"{address} redirects for now. Its last version is kept."))

    async def _page(self, address: str, reply: url.Reply) -> Entry | None:
        state = self.known.get(address, SyncState())
        indexable = True
        if raw := reply.raw:
            page = await asyncio.to_thread(examine, raw, reply.robots, self.scope)
            is_dead_end = not page.links and not self.has_sitemap
            if is_dead_end and address in self.entry_points and len(self.known) > _SMALL_SITE:
                raise VouchError(
                    f"{address} suddenly links to nothing, as a maintenance page would. "
                    "If the other pages are really gone, remove the source and add it again."
                )
            if page.links is None:
                self.gap = self.gap or "The links of some pages could not be read."
            indexable = page.indexable
            stamp = hashlib.sha256(raw.data).hexdigest()
            state = SyncState(stamp=stamp, etag=reply.etag, last_modified=reply.last_modified, links=page.links or [])
        if self.follows_links:
            self._queue(state.links)
        if not indexable:
            return Gone(address)
        content = (_INDEX_NAME.sub("", address), state.stamp)
        if content in self.contents:
            return None  # `/hr/` and `/hr/index.html` are one page.
        self.contents.add(content)
        self.pages += 1

        async def load() -> RawDocument:
            assert raw  # A page that was not sent again has its remembered stamp, and so is not read.
            return raw

        return Found(Input(address, load), state)
