"""Which addresses belong to a website source."""

import mimetypes
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

from yarl import URL

from ingestion.sources.credentials import without_credentials
from rag_engine.errors import VouchError

_PAGE_NAME = re.compile(r"(?i)\.(?:[sx]?html?|php|aspx?|jsp|md|txt)$")
_HOME_NAME = re.compile(r"(?i)home(?:[_-]?page)?|web_?home|index|default|start|(?:main|front|start)[_-]?page")
_SITEMAP_NAME = re.compile(r"(?i)\.xml(?:\.gz)?$")
_NO_DOCUMENT = re.compile(r"(?i)\.(?:css|js|json|map|xml|rss|atom|ics|zip|gz|tgz|tar|7z|exe|msi|dmg|woff2?|webp)$")
_TRACKING = re.compile(r"utm_\w+|gclid|fbclid")
_LONGEST_LINK = 2000


def start_address(typed: str) -> str:
    """The address as it is stored."""
    shown = without_credentials(typed)
    address = resolve("", typed)
    if not address:
        raise VouchError(f"{shown} is not a valid http or https address. Check it and try again.")
    if shown != typed.strip().partition("#")[0].rstrip("?"):
        raise VouchError(
            f"The address of {shown} has a password or token in it, and Vouch stores none. "
            "Use an address that needs no sign-in, or a reader."
        )
    return address


def resolve(base: str, link: str) -> str | None:
    """One spelling for each web address, without secrets. None for anything else."""
    try:
        url = URL(without_credentials(str(URL(base).join(URL(link.strip())))))
        if url.scheme not in ("http", "https") or not url.host:
            return None
        if tracking := [name for name in url.query if _TRACKING.fullmatch(name)]:
            url = url.without_query_params(*tracking)
        address = f"{url.origin()}{url.raw_path_qs}"
    except ValueError:
        return None
    return address if len(address) <= _LONGEST_LINK else None


def is_sitemap(address: str) -> bool:
    return bool(_SITEMAP_NAME.search(URL(address).path))


@dataclass(frozen=True)
class Scope:
    site: tuple[str, int | None]
    folder: str

    @classmethod
    def under(cls, start: str) -> Self:
        path = URL(start).path
        if is_sitemap(start):
            folder = ""
        elif _PAGE_NAME.search(path):
            folder = path.rpartition("/")[0]
        else:
            folder = path.rstrip("/")
        return cls(_site(start), folder + "/")

    def around(self, start: str, links: Collection[str]) -> Self:
        """The scope for a start page that has these links. `/wiki/Home` looks like a folder, and is a page in one."""
        path = URL(start).path
        if _PAGE_NAME.search(path):
            return self
        name = path.rstrip("/").rpartition("/")[2]
        wider = self.above
        has_pages_beside = any(wider.contains(link) and not self.contains(link) for link in links)
        has_pages_below = any(self.contains(link) and URL(link).path.rstrip("/") != path for link in links)
        # All that lies beside `/handbook` is the whole site, which nobody asked for.
        is_inner_page = wider.folder != "/" and not path.endswith("/") and not has_pages_below
        return wider if has_pages_beside and (is_inner_page or _HOME_NAME.fullmatch(name)) else self

    @property
    def above(self) -> Self:
        return replace(self, folder=self.folder.rstrip("/").rpartition("/")[0] + "/")

    @property
    def whole_site(self) -> Self:
        return replace(self, folder="/")

    def is_on_site(self, address: str) -> bool:
        return _site(address) == self.site

    def contains(self, address: str) -> bool:
        path = URL(address).path
        media_type = mimetypes.guess_type(path)[0] or ""
        if _NO_DOCUMENT.search(path) or media_type.startswith(("image/", "audio/", "video/", "font/")):
            return False
        return self.is_on_site(address) and f"{path}/".startswith(self.folder)


def _site(address: str) -> tuple[str, int | None]:
    """A site is the same with or without `www.` and TLS."""
    url = URL(address)
    host = (url.host or "").removeprefix("www.")
    if url.is_default_port():
        return host, None
    return host, url.port
