"""Takes out of an answer every link that its sources do not hold. A link is how a planted instruction gets data out."""

import html
import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

REMOVED = "(link removed)"
_INLINE = re.compile(r"!?\[([^\[\]]*)\]\(\s*<?((?:[^\s()<>]|\([^\s()]*\))*)>?[^)]*\)")
_REST = r"""[^\s<>"“”|，。]*[^\s<>"“”|，。.,;:!?)\]'*_`]"""
# Chat clients also make links of bare host names and e-mail addresses. Endings that file names share are left out.
_ENDINGS = "com|net|org|edu|gov|info|biz|io|co|ai|app|dev|xyz|site|me|ly|us|uk|eu|de|fr|es|ru|cn|jp|kr|example"
_HOST = rf"(?<![a-z0-9-])(?:[a-z0-9._+-]{{1,64}}@)?(?:[a-z0-9-]{{1,63}}\.){{1,8}}(?:{_ENDINGS})(?![a-z0-9-]|\.[a-z])"
# No \b: Chinese puts no space before an address.
_ADDRESS = re.compile(rf"(?i)(?:(?:https?|ftp)://|mailto:|(?<![a-z0-9])www\.){_REST}|{_HOST}(?:[/?#:]{_REST})?")
_SCHEME = re.compile(r"(?i)^(?:https?://|mailto:)")
_PASSES = 5
_MARKDOWN = MarkdownIt("commonmark", {"html": False})


def without_links(text: str, sources: str) -> str:
    known = set(map(_plain, _ADDRESS.findall(sources)))
    known |= {re.split(r"[/?#]", address)[0].rpartition("@")[2] for address in known}  # A source's host may be named.

    def is_known(address: str) -> bool:
        return _plain(html.unescape(address)) in known

    def link_or_label(link: re.Match[str]) -> str:
        if is_known(link[2]):
            return link[0].removeprefix("!")
        return link[1]

    def address_or_notice(address: re.Match[str]) -> str:
        if is_known(address[0]):
            return address[0]
        return REMOVED

    def stripped(text: str) -> str:
        return _ADDRESS.sub(address_or_notice, _INLINE.sub(link_or_label, text))

    # Markdown has more ways to spell a link than patterns can list, so the parser has the last word.
    text = stripped(text)
    for _ in range(_PASSES):  # Undoing one disguise can bring out another.
        if not all(map(is_known, _ADDRESS.findall(_rendered(text)))):
            text = stripped(re.sub(r"[\\*_`]|&(?=#?\w+;)", "", html.unescape(text)))
        elif not all(map(is_known, _targets(text))):
            text = re.sub(r"\](?=[(:])|<(?=\w)", "\\g<0> ", text).replace("] :", "] -")
        else:
            return text
    return REMOVED


def _plain(address: str) -> str:
    return _SCHEME.sub("", address).rstrip("/")


def _inline(text: str) -> list[Token]:
    return [child for token in _MARKDOWN.parse(text) for child in [*(token.children or []), Token("end", "", 0)]]


def _rendered(text: str) -> str:
    joining = ("text", "code_inline", "em_open", "em_close", "strong_open", "strong_close")
    return "".join(child.content if child.type in joining else " " for child in _inline(text))


def _targets(text: str) -> list[str]:
    return [str(target) for child in _inline(text) if (target := child.attrs.get("href") or child.attrs.get("src"))]
