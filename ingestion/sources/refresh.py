"""Recognise a page that is only there to send a browser on, with `<meta http-equiv="refresh">`."""

import re

from ingestion.content import RawDocument
from ingestion.readers import formats
from rag_engine.errors import VouchError

_MENTION = re.compile(rb"(?i)http-equiv\s*=\s*[\"']?refresh")
_REFRESH = re.compile(r"""(?i)\s*(?P<seconds>\d{1,9})[\d.]*+[\s;,]++(?:url\s*=\s*)?+["']?(?P<target>.+)""")
_LONGEST_WAIT = 30  # Seconds. After longer, it is the end of a session.
_MOST_WORDS = 60


def refresh_target(raw: RawDocument) -> str | None:
    """The address as the page gives it. A page that has something to say before it moves on counts as a page."""
    from ingestion.readers.html import page, visible_text

    try:
        if not _MENTION.search(raw.data) or formats.detect(raw) is not formats.HTML:
            return None
        root = page.parse(raw)
    except VouchError:
        return None  # Reading it will say what is wrong.
    for meta in root.iter("meta"):
        refresh = _REFRESH.match(meta.get("content", ""))
        if not refresh or meta.get("http-equiv", "").lower() != "refresh":
            continue
        if list(meta.iterancestors("noscript")):  # It leads to a "turn on JavaScript" notice.
            continue
        seconds = int(refresh["seconds"])
        words = len(visible_text.text_of(root, page.furniture(root)).split())
        if seconds == 0 or (seconds <= _LONGEST_WAIT and words <= _MOST_WORDS):
            return refresh["target"].strip("\"' \t")
        break
    return None
