"""Lays out a document's text for a page. The text is not Markdown: only its links and tables are markup."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

from markupsafe import Markup

from rag_engine.language import LINK, terms, without_targets

_PAGE_CHARACTERS = 60_000
_BLOCK_LINES = 100
_EXCERPT_CHARACTERS, _BEFORE_THE_MATCH = 220, 60
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_WORD = re.compile(r"(\w+(?:[-./]\w+)*)")


class Block(NamedTuple):
    kind: Literal["heading", "page", "text", "table"]
    lines: list[str]
    number: int = 0
    """A heading's depth, or a page's number."""


@dataclass(frozen=True)
class Highlighter:
    terms: Collection[str]

    def text(self, text: str) -> Markup:
        """The text with its links, and with the words that were searched for marked."""
        pieces, position = [], 0
        for link in LINK.finditer(text):
            anchor = Markup('<a href="{}" rel="noopener noreferrer" target="_blank">{}</a>')
            pieces.append(self.words(text[position : link.start()]))
            pieces.append(anchor.format(link["target"], self.words(link["label"])))
            position = link.end()
        return Markup().join([*pieces, self.words(text[position:])])

    def excerpt(self, passage: str) -> Markup:
        text = " ".join(without_targets(passage).split())
        first = next((word.start() for word in _WORD.finditer(text) if self._matches(word[0])), 0)
        start = text.rfind(" ", 0, max(0, first - _BEFORE_THE_MATCH)) + 1
        if first - start > _EXCERPT_CHARACTERS // 2:  # It is written without spaces.
            start = first - _BEFORE_THE_MATCH
        end = start + _EXCERPT_CHARACTERS
        return self.words(f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}")

    def words(self, text: str) -> Markup:
        pieces = _WORD.split(text) if self.terms else [text]
        mark = Markup("<mark>{}</mark>")
        return Markup().join(mark.format(one) if n % 2 and self._matches(one) else one for n, one in enumerate(pieces))

    def _matches(self, word: str) -> bool:
        return any(term in self.terms for term in terms(word))


def pages_of(sections: Sequence[Mapping[str, Any]]) -> list[list[Block]]:
    pages: list[list[Block]] = [[]]
    size = 0
    for block in _blocks(sections):
        if size > _PAGE_CHARACTERS and pages[-1][-1].kind in ("text", "table"):
            pages.append([])
            size = 0
        pages[-1].append(block)
        size += sum(map(len, block.lines))
    return pages


def cells_of(row: str) -> list[str]:
    return [cell.strip().replace(r"\|", "|") for cell in _CELL_EDGE.split(row)[1:-1]]


def _blocks(sections: Sequence[Mapping[str, Any]]) -> Iterator[Block]:
    above: list[str] = []
    page = None
    for section in sections:
        if section["page"] and section["page"] != page:
            page = section["page"]
            yield Block("page", [], page)
        headings = section["headings"]
        for depth, heading in enumerate(headings, 1):
            if headings[:depth] != above[:depth]:
                yield Block("heading", [heading], depth)
        above = headings
        for paragraph in filter(None, section["text"].split("\n\n")):
            for is_table, lines in groupby(paragraph.split("\n"), _is_row):
                yield from _cut(list(lines), is_table=is_table)


def _is_row(line: str) -> bool:
    return line.startswith("| ") and line.endswith("|")


def _cut(lines: list[str], *, is_table: bool) -> Iterator[Block]:
    """A long table is cut into several, each with the header, so that a page can end in it."""
    header, body = (lines[:1], lines[1:]) if is_table else ([], lines)
    for start in range(0, max(1, len(body)), _BLOCK_LINES):
        yield Block("table" if is_table else "text", header + body[start : start + _BLOCK_LINES])
