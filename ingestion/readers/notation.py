"""How every format spells what a page shows by other means than words: strokes, raised figures, ticks and links."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

from rag_engine.language.inline_links import linked

STRUCK = "[struck out: "
MARK = re.compile(r"[-−–+(]?\d[\d\s,.)–-]*")
"""What a footnote mark or an exponent looks like."""


class Run(NamedTuple):
    text: str
    struck: bool = False
    raised: bool = False


def spelled(runs: Iterable[Run]) -> str:
    """Neighbours that are struck out share one mark."""
    parts = []
    for is_struck, alike in groupby(runs, lambda run: run.struck):
        text = "".join(raised(run.text) if run.raised else run.text for run in alike)
        parts.append(struck(text) if is_struck else text)
    return "".join(parts).strip()


def struck(text: str) -> str:
    """Without the line through it, a withdrawn figure would read as current."""
    words = text.strip()
    return text.replace(words, f"{STRUCK}{words}]") if words else text


def raised(text: str) -> str:
    """Without a sign, 900 with footnote 2 would read as 9002."""
    return f"^{text}" if MARK.fullmatch(text) else text


def check_box(is_ticked: bool | None) -> str:
    return " [x] " if is_ticked else " [ ] "


def link(words: str, target: str, base: str | None = None) -> str:
    """Struck words stay as they are, since a label cannot hold brackets."""
    return (words if STRUCK in words else linked(words, target, base)) + mail_address(words, target)


def mail_address(words: str, target: str) -> str:
    """What follows the words of a `mailto:` link, unless they show the address already."""
    if not target.lower().startswith("mailto:"):
        return ""
    address = unquote(target[len("mailto:") :].partition("?")[0]).strip()
    return "" if address.lower() in words.lower() else f" ({address})"
