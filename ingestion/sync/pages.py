"""What a fetched page tells a crawler: whether it may be indexed, and where it leads."""

import re
from dataclasses import dataclass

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
    orders = list(map(_meant_for_us, robots_headers))
    links: list[str] | None = []
    is_html = False
    try:
        if is_html := formats.detect(raw) is formats.HTML:
            root = html.parse(raw)
            metas = (meta for meta in root.iter("meta") if meta.get("name", "").lower() in ("robots", AGENT.lower()))
            orders += [meta.get("content", "") for meta in metas]
            base = resolve(raw.source, next((each.get("href", "") for each in root.iter("base")), "")) or raw.source
            anchors = (each for each in root.iter("a", "area") if "nofollow" not in each.get("rel", "").lower())
            targets = filter(None, (resolve(base, each.get("href", "")) for each in anchors))
            links = [link for link in dict.fromkeys(targets) if link != raw.source and scope.holds(link)][:_MOST_LINKS]
    except VouchError:  # Reading it will say what is wrong.
        links = None if is_html or not raw.data else []
    words = set(re.split(r"[\s,]+", re.sub(r":\s+", ":", ",".join(orders).lower())))
    return Page(words.isdisjoint({"noindex", "none"}), links if words.isdisjoint({"nofollow", "none"}) else [])


def _meant_for_us(header: str) -> str:
    if addressed := _ADDRESSED.fullmatch(header):
        return addressed[2] if addressed[1].lower() == AGENT.lower() else ""
    return header
