"""What a fetched page tells a crawler: whether it may be indexed, what it says, and where it leads."""

import re
from dataclasses import dataclass

from lxml.html import HtmlElement

from ingestion.content import RawDocument
from ingestion.readers import formats
from ingestion.readers.html import page, visible_text
from ingestion.sources.url import AGENT
from ingestion.sync.copies import is_believable
from ingestion.sync.scope import Scope, resolve
from rag_engine.errors import VouchError
from rag_engine.language.text import digest

_MOST_LINKS = 10_000
_ADDRESSED = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)")


@dataclass(frozen=True)
class Page:
    indexable: bool
    links: list[str] | None
    """None if it is HTML that could not be parsed."""
    text: str | None
    canonical: str | None


def examine(raw: RawDocument, robots_headers: tuple[str, ...], scope: Scope) -> Page:
    directives = [_meant_for_us(header) for header in robots_headers]
    links: list[str] | None = []
    text = canonical = None
    is_html = False
    try:
        is_html = formats.detect(raw) is formats.HTML
        if is_html:
            root = page.parse(raw)
            for meta in root.iter("meta"):
                if meta.get("name", "").lower() in ("robots", AGENT.lower()):
                    directives.append(meta.get("content", ""))
            base = _base(root, raw.source)
            links = _links(root, base, raw.source, scope)
            text = _text_hash(root)
            canonical = _canonical(root, base, raw.source, scope)
    except VouchError:  # Reading it will say what is wrong.
        if is_html or not raw.data:
            links = None
    words = set(re.split(r"[\s,]+", re.sub(r":\s+", ":", ",".join(directives).lower())))
    if words & {"nofollow", "none"}:
        links = []
    return Page(indexable=words.isdisjoint({"noindex", "none"}), links=links, text=text, canonical=canonical)


def _base(root: HtmlElement, address: str) -> str:
    declared = next((each.get("href", "") for each in root.iter("base")), "")
    return resolve(address, declared) or address


def _links(root: HtmlElement, base: str, address: str, scope: Scope) -> list[str]:
    anchors = [each for each in root.iter("a", "area") if "nofollow" not in each.get("rel", "").lower()]
    targets = dict.fromkeys(resolve(base, anchor.get("href", "")) for anchor in anchors)
    return [link for link in targets if link and link != address and scope.contains(link)][:_MOST_LINKS]


def _text_hash(root: HtmlElement) -> str:
    """Not of the bytes, which differ between copies in their menus, scripts and form tokens."""
    words = f"{root.findtext('.//title')} {visible_text.text_of(root, page.furniture(root))}".split()
    return digest(" ".join(words)).hex()


def _canonical(root: HtmlElement, base: str, address: str, scope: Scope) -> str | None:
    named = (each.get("href", "") for each in root.iter("link") if each.get("rel", "").lower() == "canonical")
    canonical = resolve(base, next(named, address))
    if canonical and canonical != address and scope.contains(canonical) and is_believable(canonical, address):
        return canonical
    return None


def _meant_for_us(header: str) -> str:
    addressed = _ADDRESSED.fullmatch(header)
    if not addressed:
        return header
    if addressed[1].lower() == AGENT.lower():
        return addressed[2]
    return ""
