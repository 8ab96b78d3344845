"""Keys by which a link finds a document. They are hashes, since an address can hold a token or a server's path."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from rag_engine.language.text import clean, digest

MARK = "@"
"""Opens the key of an address, and of no name."""
_FOLDER_PAGE = re.compile(r"(?i)(?:^|/)(?:_?index|readme)$")
_SUFFIX = re.compile(r"\.[A-Za-z]{2,8}$")


@dataclass(frozen=True)
class Link:
    words: str
    key: str


def link_key(target: str) -> str | None:
    """A web address counts in full. Of a relative one only the last part does, since sites move their folders."""
    try:
        parts = urlsplit(target.strip())
    except ValueError:
        return None
    if parts.scheme not in ("", "http", "https"):
        return None
    if parts.netloc:
        return _key(f"{parts.netloc}{_page(parts.path)}?{parts.query}")
    return _key(_page(parts.path).rpartition("/")[2])


def document_keys(source: str, url: str | None) -> set[str]:
    relative = re.sub(r"^\w+://[^/]*", "", source)
    return {key for target in (relative, url or "") if (key := link_key(target))}


def _page(path: str) -> str:
    return _FOLDER_PAGE.sub("", _SUFFIX.sub("", unquote(path).rstrip("/")))


def _key(address: str) -> str | None:
    if not address.strip("."):
        return None
    return MARK + digest(clean(address).casefold()).hex()[:16]
