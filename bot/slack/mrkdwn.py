"""Text to and from Slack's markup. Nothing that comes out of here can ping anyone."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

SECTION_LIMIT = 3000
_FENCE = "```"
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.disable("reference")  # It would swallow a line such as "[1]: Handbook".
_BROADCAST = re.compile(r"(?i)(?<![^\W_])@(?=(?:here|channel|everyone|group)(?![^\W_]))")
_FENCE_MAKER = re.compile(r"`(?=`|\Z)")  # A last backtick could join those of the text that follows.
_OPENER = re.compile(r"(?<![^\W_])([*_~`])(?=\S.{0,300}?\1(?![^\W_]))")
_URL = re.compile(r"""(https?://[^\s<>"“”|]{1,1000}[^\s<>"“”|.,;:!?)'])""")
_INBOUND = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_UNBREAKABLE = re.compile(r"<[^<>]*>|&\w+;")
_MAX_URL = 1500
_STYLES = {"strong": "*", "em": "_", "s": "~"}


def plain(text: str) -> str:
    """What a person typed, from the text of their message."""

    def shown(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        if target[:1] in ("@", "#", "!"):
            return ("#" if target[0] == "#" else "@") + (label or target[1:]).lstrip("@")
        if target.startswith(("mailto:", "tel:")):
            return label or target.partition(":")[2]
        return target if "://" in target else match[0]

    return _INBOUND.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def escape(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return without_broadcasts(_FENCE_MAKER.sub("`\u200b", text))


def without_broadcasts(text: str) -> str:
    return _BROADCAST.sub("@\u200b", text)


def literal(text: str) -> str:
    """The text as it stands, with its URLs as links. Slack has no escape for `*`, but a soft hyphen disarms it."""
    pieces = _URL.split(text)
    return "".join(link(p, None) if n % 2 else _OPENER.sub("\u00ad\\1", escape(p)) for n, p in enumerate(pieces))


def link(url: str, label: str | None) -> str:
    target = quote(url, safe="%/:?#[]@!$&'()*+,;=~").replace("&", "&amp;")
    shown = escape(label or url)
    if len(target) + len(shown) > _MAX_URL or not re.match(r"(?i)https?://|mailto:", target):
        return shown
    return f"<{target}>" if shown == target else f"<{target}|{' '.join(shown.split())}>"


def sections(text: str, *, markdown: bool) -> list[str]:
    """The text as the contents of section blocks, with any code fence closed and reopened at a cut."""
    blocks = _blocks(SyntaxTreeNode(_MARKDOWN.parse(text))) if markdown else [literal(text)]
    return pack(blocks, "\n\n")


def pack(blocks: Iterable[str], separator: str) -> list[str]:
    packed: list[str] = []
    for block in blocks:
        for piece in _cut_code(block) if block.startswith(_FENCE) else _cut(block, SECTION_LIMIT):
            if packed and len(packed[-1]) + len(separator + piece) <= SECTION_LIMIT:
                packed[-1] += separator + piece
            elif piece.strip():
                packed.append(piece)
    return packed


def _blocks(parent: SyntaxTreeNode) -> Iterator[str]:
    for node in parent.children:
        match node.type:
            case "heading":
                yield f"*{_inline(node, styled=False)}*"
            case "fence" | "code_block":
                code = escape(node.content.rstrip("\n"))
                yield f"{_FENCE}\n{code}\n{_FENCE}"
            case "bullet_list" | "ordered_list":
                yield from _list(node)
            case "blockquote":
                yield from (b if b.startswith(_FENCE) else "> " + b.replace("\n", "\n> ") for b in _blocks(node))
            case "table":
                yield _table(node)
            case "hr":
                yield "———"
            case _:
                yield _inline(node)


def _list(node: SyntaxTreeNode) -> Iterator[str]:
    lines: list[str] = []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        lead = f"{number}. " if node.type == "ordered_list" else "• "
        for block in _blocks(item):
            if block.startswith(_FENCE):
                yield from ("\n".join(lines), block)
                lines = []
            else:
                lines.append(lead + block.replace("\n", "\n    "))
                lead = "    "
    yield "\n".join(lines)


def _table(node: SyntaxTreeNode) -> str:
    """One line a row, each cell after its header. Columns would not survive a phone's width."""
    head, *rows = [row.children for part in node.children for row in part.children]
    names = [_inline(cell, styled=False) for cell in head]
    lines = [
        "• " + "; ".join(f"{name}: {_inline(cell)}".removeprefix(": ") for name, cell in zip(names, row, strict=False))
        for row in rows
    ]
    return "\n".join(lines) or "; ".join(names)


def _inline(node: SyntaxTreeNode, *, styled: bool = True) -> str:
    match node.type:
        case "text":
            return literal(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return "`" + escape(node.content.replace("`", "ˋ")) + "`"
        case "link" | "image":
            label = "".join(child.content for child in node.walk() if not child.children)
            return link(str(node.attrs.get("href") or node.attrs.get("src") or ""), label)
    mark = _STYLES.get(node.type, "") if styled else ""
    return mark + "".join(_inline(child, styled=styled) for child in node.children) + mark


def _cut_code(block: str) -> Iterator[str]:
    margin = len(_FENCE) + 1
    for piece in _cut(block[margin:-margin], SECTION_LIMIT - 2 * margin):
        yield f"{_FENCE}\n{piece}\n{_FENCE}"


def _cut(text: str, limit: int) -> Iterator[str]:
    """Cut at a line end, or else at a space, and never inside a link or an entity."""
    while len(text) > limit:
        end = max(text.rfind("\n", limit // 2, limit), 0) or max(text.rfind(" ", limit // 2, limit), 0) or limit
        end = next((m.start() for m in _UNBREAKABLE.finditer(text, 0, 2 * limit) if m.start() < end < m.end()), end)
        end = end or limit
        yield text[:end]
        text = text[end + (text[end] in " \n") :]
    yield text
