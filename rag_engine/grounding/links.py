"""Takes out of an answer every link that its sources do not hold. A link is how a planted instruction gets data out."""

import html
import re

from markdown_it import MarkdownIt

_REMOVED = "(link removed)"
_INLINE = re.compile(r"!?\[([^\[\]]*)\]\(\s*<?((?:[^\s()<>]|\([^\s()]*\))*)>?[^)]*\)")
_ADDRESS = re.compile(r"""(?i)(?:\b(?:https?|ftp)://|\bmailto:|\bwww\.)[^\s<>"“”|，。]*[^\s<>"“”|，。.,;:!?)\]'*_`]""")
_MARKDOWN = MarkdownIt("commonmark", {"html": False})


def without_links(text: str, sources: str) -> str:
    known = set(_ADDRESS.findall(sources))

    def is_known(address: str) -> bool:
        address = html.unescape(address)
        if address.startswith("mailto:"):
            return address.removeprefix("mailto:") in sources
        return not known.isdisjoint({address, address.rstrip("/"), f"{address}/", re.sub(r"^https?://", "", address)})

    text = _INLINE.sub(lambda link: link[0].removeprefix("!") if is_known(link[2]) else link[1], text)
    text = _ADDRESS.sub(lambda address: address[0] if is_known(address[0]) else _REMOVED, text)
    # Markdown has more ways to spell a link than patterns can list, so the parser has the last word.
    if not all(map(is_known, _targets(text))):
        text = re.sub(r"\](?=[(:])|<(?=\w)", "\\g<0> ", text).replace("] :", "] -")
    return text


def _targets(text: str) -> list[str]:
    inline = [child for token in _MARKDOWN.parse(text) for child in token.children or []]
    return [str(target) for child in inline if (target := child.attrs.get("href") or child.attrs.get("src"))]
