"""Text to and from Slack's markup. Nothing that comes out of here can ping anyone."""

import re
from functools import partial
from urllib.parse import quote

from bot.chat.markup import URL, Dialect

SECTION_LIMIT = 3000
_BROADCAST = re.compile(r"(?i)(?<![^\W_])@(?=(?:here|channel|everyone|group)(?![^\W_]))")
_FENCE_MAKER = re.compile(r"`(?=`|\Z)")  # A last backtick could join those of the text that follows.
_OPENER = re.compile(r"(?<![^\W_])([*_~`])(?=\S.{0,300}?\1(?![^\W_]))")
_OPENER_IN_MARKDOWN = re.compile(r"(?<![^\W_])([*_~`])(?=\S|\Z)")  # The mark of a later style could close it.
_INBOUND = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_UNBREAKABLE = re.compile(r"<[^<>]*>|&\w+;")
_MAX_URL = 1500
_TEXT_BYTES = 3990  # An edit may have 4,000. The rest is for the ellipsis, and for defusing the last word.
_CUT_SHORT = re.compile(r"<[^<>]*\Z|&\w*\Z")


def plain(text: str) -> str:
    """What a person typed, from the text of their message."""

    def shown(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        name = (label or target[1:]).lstrip("@")
        if target.startswith("#"):
            return f"#{name}"
        if target.startswith(("@", "!")):
            return f"@{name}"
        if target.startswith(("mailto:", "tel:")):
            return label or target.partition(":")[2]
        if "://" in target:
            return target
        return match[0]

    return _INBOUND.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def escape(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return without_broadcasts(_FENCE_MAKER.sub("`\u200b", text))


def without_broadcasts(text: str) -> str:
    return _BROADCAST.sub("@\u200b", text)


def message_text(text: str) -> str:
    """Escaped text as a message's `text`, which cannot be marked verbatim. Joining or cutting can make an "@here"."""
    text = without_broadcasts(text)
    if len(text.encode()) <= _TEXT_BYTES:
        return text
    start = text.encode()[:_TEXT_BYTES].decode(errors="ignore")
    return without_broadcasts(_CUT_SHORT.sub("", start)) + "…"


def literal(text: str, opener: re.Pattern[str] = _OPENER) -> str:
    """The text as it stands, with its URLs as links. Slack has no escape for `*`, but a soft hyphen disarms it."""
    pieces = URL.split(text)  # Text and URLs take turns.
    pieces[::2] = [opener.sub("\u00ad\\1", escape(words)) for words in pieces[::2]]
    pieces[1::2] = [link(url, None) for url in pieces[1::2]]
    return "".join(pieces)


def link(url: str, label: str | None) -> str:
    target = quote(url, safe="%/:?#[]@!$&'()*+,;=~").replace("&", "&amp;")
    shown = escape(label or url)
    if len(target) + len(shown) > _MAX_URL or not re.match(r"(?i)https?://|mailto:", target):
        return shown
    if shown == target:
        return f"<{target}>"
    return f"<{target}|{' '.join(shown.split())}>"


_DIALECT = Dialect(
    partial(literal, opener=_OPENER_IN_MARKDOWN),
    link,
    escape,
    {"strong": "*", "em": "_", "s": "~"},
    SECTION_LIMIT,
    _UNBREAKABLE,
    word_break="\u200b",
)
pack = _DIALECT.pack


def sections(text: str, *, markdown: bool) -> list[str]:
    """The text as the contents of section blocks."""
    blocks = _DIALECT.blocks(text, markdown=True) if markdown else [literal(text)]
    return pack(blocks, "\n\n")
