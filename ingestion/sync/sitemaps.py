"""The pages that a site's sitemaps list."""

import asyncio
import gzip
import io
import zlib
from dataclasses import dataclass, field

from lxml import etree
from yarl import URL

from ingestion.sources import signin, url
from ingestion.sync.scope import Scope, is_sitemap, resolve
from ingestion.sync.visitor import Visitor
from rag_engine.errors import VouchError

_MOST_SITEMAPS = 100
_MOST_BYTES = 50 * 1024 * 1024  # The protocol's own limit, unpacked.


class _NoSitemap(VouchError):
    pass


@dataclass
class SitemapPages:
    pages: dict[str, None] = field(default_factory=dict)
    gap: str | None = None


async def read_sitemaps(visitor: Visitor, start: str, scope: Scope, enough: int) -> SitemapPages:
    roots = await _first_sitemaps(visitor, start, scope)
    listed = SitemapPages()
    pending = list(roots)
    for number, address in enumerate(pending):  # An index adds to the list.
        if number >= _MOST_SITEMAPS or len(listed.pages) > enough:
            listed.gap = "Not all of the site's sitemaps were read. Add the sitemap of the part that you need."
            break
        try:
            reply = await visitor.visit(address, follow=True)
            data = reply.raw.data if reply.raw else b""
            is_index, links = await asyncio.to_thread(_parse, address, data)
        except VouchError as error:
            if address == start:
                raise
            site_has_none = address in roots and isinstance(error, url.Declined | signin.SignInNeeded | _NoSitemap)
            if not site_has_none:
                listed.gap = str(error)
            continue
        if is_index:
            fresh = [link for link in links if scope.is_on_site(link) and link not in pending]
            pending += fresh[: _MOST_SITEMAPS + 1]
        else:
            listed.pages |= dict.fromkeys(await asyncio.to_thread(list, filter(scope.contains, links)))
    return listed


async def _first_sitemaps(visitor: Visitor, start: str, scope: Scope) -> list[str]:
    """The sitemap at `start`, or else those that robots.txt names, or else the usual address."""
    rules = await visitor.rules(start)
    if is_sitemap(start):
        return [start]
    named = [resolve(start, link) for link in rules.sitemaps]
    on_site = [address for address in named if address and scope.is_on_site(address)]
    return on_site or [f"{URL(start).origin()}/sitemap.xml"]


def _parse(address: str, data: bytes) -> tuple[bool, list[str]]:
    cure = "Mend it, or add the address of a page."
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise VouchError(f"{address} is larger than a sitemap may be, 50 MB. {cure}")
        if b"urlset" not in data[:4096] and b"sitemapindex" not in data[:4096]:
            raise _NoSitemap(f"{address} is not a sitemap. {cure}")
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except (OSError, EOFError, zlib.error, etree.XMLSyntaxError):
        raise VouchError(f"{address} is a damaged sitemap. {cure}") from None
    links = (resolve(address, each.text) for each in root.iterfind("*/{*}loc") if each.text)
    return etree.QName(root).localname == "sitemapindex", list(dict.fromkeys(filter(None, links)))
