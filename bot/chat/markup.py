"""Markdown as chat can show it: no headings, tables or images, and in pieces of a limited size."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

FENCE = "```"
URL = re.compile(r"""(https?://[^\s<>"“”|]{1,1000}[^\s<>"“”|.,;:!?)'])""")
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.disable("reference")  # It would swallow a line such as "[1]: Handbook".


@dataclass(frozen=True)
class Dialect:
    """How one platform writes text."""

    literal: Callable[[str], str]
    link: Callable[[str, str | None], str]
    code: Callable[[str], str]
    """Makes text safe between backticks."""
    styles: dict[str, str]
    """The marks for `strong`, `em` and `s`."""
    limit: int
    unbreakable: re.Pattern[str]
    word_break: str = ""
    """Goes between a style's mark and a letter, where the platform would not see the mark otherwise."""

    def blocks(self, text: str, *, markdown: bool) -> Iterable[str]:
        if markdown:
            return self._blocks(SyntaxTreeNode(_MARKDOWN.parse(text)))
        return [self.literal(text)]

    def pack(self, blocks: Iterable[str], separator: str) -> list[str]:
        """The blocks in pieces within the limit, with any code fence closed and reopened at a cut."""
        packed: list[str] = []
        for block in blocks:
            for piece in self._pieces(block):
                if packed and len(packed[-1]) + len(separator + piece) <= self.limit:
                    packed[-1] += separator + piece
                elif piece.strip():
                    packed.append(piece)
        return packed

    def _blocks(self, parent: SyntaxTreeNode) -> Iterator[str]:
        for node in parent.children:
            match node.type:
                case "heading":
                    yield self._heading(node)
                case "fence" | "code_block":
                    code = self.code(node.content.rstrip("\n"))
                    yield f"{FENCE}\n{code}\n{FENCE}"
                case "bullet_list" | "ordered_list":
                    yield from self._list(node)
                case "blockquote":
                    yield from map(_quoted, self._blocks(node))
                case "table":
                    yield self._table(node)
                case "hr":
                    yield "———"
                case _:
                    yield self._inline(node)

    def _heading(self, node: SyntaxTreeNode) -> str:
        title = self._inline(node, styled=False)
        if not title:
            return ""
        bold = self.styles["strong"]
        return bold + title + bold

    def _list(self, node: SyntaxTreeNode) -> Iterator[str]:
        lines: list[str] = []
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            prefix = f"{number}. " if node.type == "ordered_list" else "• "
            for block in self._blocks(item):
                if block.startswith(FENCE):
                    yield from ("\n".join(lines), block)
                    lines = []
                else:
                    lines.append(prefix + block.replace("\n", "\n    "))
                    prefix = "    "
        yield "\n".join(lines)

    def _table(self, node: SyntaxTreeNode) -> str:
        """One line a row, each cell after its header. Columns would not survive a phone's width."""
        head, *rows = [row.children for part in node.children for row in part.children]
        names = [self._inline(cell, styled=False) for cell in head]
        lines = []
        for row in rows:
            cells = [f"{name}: {self._inline(cell)}".removeprefix(": ") for name, cell in zip(names, row, strict=False)]
            lines.append("• " + "; ".join(cells))
        return "\n".join(lines) or "; ".join(names)

    def _inline(self, node: SyntaxTreeNode, *, styled: bool = True) -> str:
        match node.type:
            case "text":
                return self.literal(node.content)
            case "softbreak" | "hardbreak":
                return "\n"
            case "code_inline":
                return "`" + self.code(node.content.replace("`", "ˋ")) + "`"
            case "link" | "image":
                label = "".join(child.content for child in node.walk() if not child.children)
                return self.link(str(node.attrs.get("href") or node.attrs.get("src") or ""), label)
        text = "".join(self._inline(child, styled=styled) for child in node.children)
        mark = self.styles.get(node.type)
        if not (mark and styled):
            return text
        text = "\n".join(mark + line + mark for line in text.split("\n"))  # In Slack, a style ends with its line.
        if node.previous_sibling and node.previous_sibling.content[-1:].isalnum():
            text = self.word_break + text
        if node.next_sibling and node.next_sibling.content[:1].isalnum():
            text += self.word_break
        return text

    def _pieces(self, block: str) -> Iterator[str]:
        if not block.startswith(FENCE):
            yield from self._cut(block, self.limit)
            return
        margin = len(FENCE) + 1
        for piece in self._cut(block[margin:-margin], self.limit - 2 * margin):
            yield f"{FENCE}\n{piece}\n{FENCE}"

    def _cut(self, text: str, limit: int) -> Iterator[str]:
        while len(text) > limit:
            end = self._where_to_cut(text, limit)
            yield text[:end]
            if text[end] in " \n":
                end += 1
            text = text[end:]
        yield text

    def _where_to_cut(self, text: str, limit: int) -> int:
        """At a line end, or else at a space, and never inside a link or an entity."""
        end = text.rfind("\n", limit // 2, limit)
        if end <= 0:
            end = text.rfind(" ", limit // 2, limit)
        if end <= 0:
            end = limit
        for unbreakable in self.unbreakable.finditer(text, 0, 2 * limit):
            if unbreakable.start() < end < unbreakable.end():
                return unbreakable.start() or limit
        return end


def _quoted(block: str) -> str:
    if block.startswith(FENCE):
        return block
    return "> " + block.replace("\n", "\n> ")
