"""Text in the Markdown that Teams shows. Teams also obeys HTML in it, so none is let through."""

import html
import re
from urllib.parse import quote

from bot.chat.markup import FENCE, URL, Dialect

# A message may have 100 KB in UTF-16. A character takes up to 4 bytes of that, and 20 citations take up to 40 KB.
TEXT_LIMIT = 12_000
MAX_URL = 500
# Square brackets stay bare, or "[1]" would not become a citation. What follows them cannot make a link.
_MARKS = re.compile(r"(?m)[\\`*~|]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(:]|!$|(?<!\S)#|(?:^|(?<=^ )|(?<=^  ))[-+=]")
_NUMBERED = re.compile(r"(?m)^( *\d+)([.)])(?=\s|$)")
_INDENT = re.compile(r"(?m)^[ \t]+")
_UNBREAKABLE = re.compile(r"\\.|&\w+;|`[^`\n]+`|\[(?:\\.|[^\[\]\\\n])*\]\([^()\s]*\)")


def literal(text: str) -> str:
    """The text as it stands, with its URLs as links."""
    pieces = URL.split(text)  # Text and URLs take turns.
    pieces[::2] = [_escape(words) for words in pieces[::2]]
    pieces[1::2] = [link(url, None) for url in pieces[1::2]]
    return "".join(pieces)


def link(url: str, label: str | None) -> str:
    shown = re.sub(r"[\[\]]", r"\\\g<0>", _escape(" ".join((label or url).split())))
    target = address(url, 2000)
    if not target:
        return shown
    return f"[{shown}]({target.replace('&', '&amp;')})"


def address(url: str, limit: int = MAX_URL) -> str | None:
    """The URL in a form that is safe to link to, if it has one."""
    target = quote(url, safe="%/:?#@!$&'*+,;=~")
    if len(target) > limit or not re.match(r"(?i)https?://|mailto:", target):
        return None
    return target


def blocks(text: str, *, markdown: bool) -> list[str]:
    found = []
    for block in _DIALECT.blocks(text, markdown=markdown):
        if block.startswith(FENCE):
            found.append(block)
        else:
            found.append(keep_lines(block))
    return found


def keep_lines(text: str) -> str:
    """Markdown would join the lines, and take an indented one for code."""
    return _INDENT.sub(lambda indent: "\u00a0" * len(indent[0]), text).replace("\n", "  \n")


def pack(pieces: list[str]) -> list[str]:
    return _DIALECT.pack(pieces, "\n\n")


def _escape(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _MARKS.sub(r"\\\g<0>", html.escape(text, quote=False)))


def _code(text: str) -> str:
    return re.sub(r"`(?=`)", "`\u200b", text)


_DIALECT = Dialect(literal, link, _code, {"strong": "**", "em": "*", "s": "~~"}, TEXT_LIMIT, _UNBREAKABLE)
