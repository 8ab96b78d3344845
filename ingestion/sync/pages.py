"""What a fetched page tells a crawler: whether it may be indexed, and where it leads."""

import re
from dataclasses import dataclass

from lxml.html import HtmlElement

from ingestion.content import RawDocument
from ingestion.readers import formats, html
from ingestion.sources.url import AGENT
from ingestion.sync.scope import Scope, resolve
from rag_engine.errors import VouchError

_MOST_LINKS = 10_000
_ADDRESSED = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)")


@dataclass(frozen=True)
class Page:
    indexable: bool
    links: list[str] | None
    """None if it is HTML that could not be parsed."""


def examine(raw: RawDocument, robots_headers: tuple[str, ...], scope: Scope) -> Page:
    directives = [_meant_for_us(header) for header in robots_headers]
    links: list[str] | None = []
    is_html = False
    try:
        is_html = formats.detect(raw) is formats.HTML
        if is_html:
            root = html.parse(raw)
            for meta in root.iter("meta"):
                if meta.get("name", "").lower() in ("robots", AGENT.lower()):
                    directives.append(meta.get("content", ""))
            links = _links(root, raw.source, scope)
    except VouchError:  # Reading it will say what is wrong.
        if is_html or not raw.data:
            links = None
    words = set(re.split(r"[\s,]+", re.sub(r":\s+", ":", ",".join(directives).lower())))
    if words & {"nofollow", "none"}:
        links = []
    return Page(indexable=words.isdisjoint({"noindex", "none"}), links=links)


def _links(root: HtmlElement, address: str, scope: Scope) -> list[str]:
    declared_base = next((each.get("href", "") for each in root.iter("base")), "")
    base = resolve(address, declared_base) or address
    anchors = [each for each in root.iter("a", "area") if "nofollow" not in each.get("rel", "").lower()]
    targets = dict.fromkeys(resolve(base, anchor.get("href", "")) for anchor in anchors)
    return [link for link in targets if link and link != address and scope.contains(link)][:_MOST_LINKS]


def _meant_for_us(header: str) -> str:
    addressed = _ADDRESSED.fullmatch(header)
    if not addressed:
        return header
    if addressed[1].lower() == AGENT.lower():
        return addressed[2]
    return ""
