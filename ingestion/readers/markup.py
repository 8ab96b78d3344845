"""Write an HTML tree into a section builder. The HTML and Markdown readers share this."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from urllib.parse import unquote, urljoin

from lxml import etree

from ingestion.content import RawDocument
from ingestion.readers.builder import SectionBuilder, one_line
from rag_engine.errors import VouchError
from rag_engine.language.inline_links import linked
from rag_engine.language.text import clean

Element = etree._Element

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = {"menu", "ol", "ul"}
_BLOCKS = {
    *_HEADINGS, *_LISTS, "address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "dialog",
    "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main",
    "nav", "p", "pre", "section", "summary", "table", "td", "th", "tr",
}  # fmt: skip
_SPACED = {"button", "label", "option", "select", "textarea"}
_UNSHOWN = {"datalist", "iframe", "noembed", "rp", "rt", "script", "style", "svg", "template", "title"}
_STRUCK = {"del", "s", "strike"}
_NOT_XML = re.compile("[\ufffe\uffff]")
_MAX_SPAN = 100
_REPEATS_PER_CELL = 20
_BREAK = "\u2028"  # Stands for <br>; cleaning has removed it from the document's own text.


def parse(html: str, raw: RawDocument) -> Element:
    # Browsers show what follows these closing tags; libxml2 may discard it.
    html = re.sub(r"</(?:body|html)\s*>", "", clean(html), flags=re.I)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(html.encode() or b" ", parser)
    if parser.error_log.filter_from_fatals():
        raise VouchError(f"{clean(raw.name)} has HTML too tangled to read in full. Print it to PDF and add that.")
    return etree.Element("html") if root is None else root


def write(root: Element, builder: SectionBuilder, url: str | None, skipped: frozenset[Element] = frozenset()) -> None:
    """Relative links are resolved against `url`. The tree's links are rewritten on the way."""
    opened = [event[1] for event in _events(root, skipped) if not isinstance(event, str) and event[0]]
    base = _base(root, url)
    # Unclosed links nest, and reading the text of each would take quadratic time.
    for link in (each for each in opened if each.tag == "a" and each.find(".//a") is None):
        words = text_of(link, skipped)
        target = link.get("href", "")
        builder.link(words, target)
        label = re.sub(r"\s+", " ", clean(words))
        text = linked(label, target, base)
        if text != label and one_line(label) and next(link.iterdescendants(*_BLOCKS), None) is None:
            link[:] = []
            link.text = _NOT_XML.sub("", text)
    _Writer(builder, skipped).write(root)


def _base(root: Element, url: str | None) -> str | None:
    declared = root.find(".//base[@href]")
    if declared is None:
        return url
    try:
        return urljoin(url or "", declared.get("href", ""))
    except ValueError:
        return url


def text_of(element: Element, skipped: frozenset[Element] = frozenset(), gap: str = " ") -> str:
    """The visible text, with `gap` between blocks."""
    parts = []
    for event in _events(element, skipped):
        if isinstance(event, str):
            parts.append(event.replace(_BREAK, "\n"))
        elif event[1].tag in _BLOCKS:
            parts.append(gap)
    return "".join(parts)


def _events(
    root: Element, skipped: frozenset[Element], whole: set[Element] | None = None
) -> Iterator[str | tuple[bool, Element]]:
    """Text, and (opening?, element) pairs. An element that the caller adds to `whole` is not entered."""
    # Unclosed tags nest deeper than Python can recurse.
    stack = [(True, root)]
    while stack:
        opening, element = stack.pop()
        if not opening:
            yield _after(element)
            yield False, element
        elif element.tag not in _UNSHOWN and element not in skipped:
            yield True, element
            stack.append((False, element))
            if not (whole and element in whole):
                yield _before(element) + (element.text or "")
                stack.extend((True, child) for child in reversed(element))
            continue
        if element is not root and element.tail:
            yield element.tail


def _before(element: Element) -> str:
    if element.tag == "br":
        return _BREAK
    if element.tag == "img":
        return f" {alt} " if (alt := element.get("alt")) else ""
    if element.tag == "sup":
        return "^" if (element.text or "").isdigit() else ""  # Or 25 with footnote 1 would read as 251.
    if element.tag in _STRUCK:
        return "[struck out: "  # Without the line through it, a withdrawn figure would read as current.
    return " " if element.tag in _SPACED else ""


def _after(element: Element) -> str:
    href = element.get("href", "")
    if element.tag == "a" and href.lower().startswith("mailto:"):
        address = unquote(href[len("mailto:") :].partition("?")[0])
        if address.lower() not in "".join(map(str, element.itertext())).lower():
            return f" ({address})"
    if element.tag in _STRUCK:
        return "]"
    return " " if element.tag in _SPACED else ""


def _number(value: str | None, default: int) -> int:
    return int(value) if value and re.fullmatch(r"\s*[0-9]{1,9}\s*", value) else default


@dataclass
class _List:
    next_number: int | None


class _Writer:
    def __init__(self, builder: SectionBuilder, skipped: frozenset[Element]) -> None:
        self.builder = builder
        self.skipped = skipped
        self.text: list[str] = []
        self.lists: list[_List] = []
        self.item: _List | None = None
        """The list of an item whose first words are still to come."""
        self.open_items = 0

    def write(self, root: Element) -> None:
        whole: set[Element] = set()
        for event in _events(root, self.skipped, whole):
            if isinstance(event, str):
                self.text.append(event)
                continue
            opening, element = event
            if element.tag not in _BLOCKS:
                continue
            self.flush()
            if opening and self.write_whole(element):
                whole.add(element)
            elif element.tag in _LISTS and opening:
                self.lists.append(_List(_number(element.get("start"), 1) if element.tag == "ol" else None))
            elif element.tag in _LISTS:
                self.lists.pop()
            elif element.tag == "li":
                self.item = (self.lists[-1] if self.lists else _List(None)) if opening else None
                self.open_items += 1 if opening else -1
        self.flush()

    def flush(self) -> None:
        text = "".join(self.text)
        self.text.clear()
        if not text.strip():
            return
        if self.item:
            self.builder.item(text, self.item.next_number, max(len(self.lists), self.open_items))
            if self.item.next_number is not None:
                self.item.next_number += 1
            self.item = None
        elif self.open_items:
            for line in text.split(_BREAK):
                self.builder.item_paragraph(line, max(len(self.lists), self.open_items))
        else:
            for block in re.split(rf"{_BREAK}\s*{_BREAK}", text):
                self.builder.lines(block.split(_BREAK))

    def write_whole(self, element: Element) -> bool:
        # A heading that was never closed holds the paragraphs after it.
        if element.tag in _HEADINGS and next(element.iterdescendants("p", "table", *_LISTS), None) is None:
            self.builder.heading(_HEADINGS[element.tag], text_of(element, self.skipped))
        elif element.tag == "pre":
            self.builder.code(text_of(element, self.skipped, "\n"))
        elif element.tag == "table" and (rows := self.data_rows(element)):
            self.builder.paragraph(text_of(element, self.skipped_with(rows)))
            self.builder.table(self.grid(rows))
        else:
            return False
        return True

    def skipped_with(self, rows: list[list[Element]]) -> frozenset[Element]:
        """What to skip to be left with a table's caption and any text astray between its cells."""
        table = next(rows[0][0].iterancestors("table"))
        return frozenset(each for each in table.iter() if each in self.skipped).union(*rows)

    def data_rows(self, table: Element) -> list[list[Element]]:
        """The cells by row; none if the table only lays out the page."""
        if table.get("role") == "presentation" or next(table.iterdescendants("table"), None) is not None:
            return []
        if table.find(".//th") is None and next(table.iterdescendants(*_HEADINGS), None) is not None:
            return []
        rows = [
            [cell for cell in row.iterchildren("td", "th") if cell not in self.skipped]
            for row in table.iter("tr")
            if self.skipped.isdisjoint((row, row.getparent()))
        ]
        return [row for row in rows if row] if any(len(row) > 1 for row in rows) else []

    def grid(self, rows: list[list[Element]]) -> list[list[str]]:
        """A merged cell is repeated in each place that it covers, so that every row can be read alone."""
        placed: list[dict[int, str]] = [{} for _ in rows]
        # Spans multiply, so without a budget a small page could fill the memory.
        budget = _REPEATS_PER_CELL * sum(map(len, rows))
        for index, row in enumerate(rows):
            column = 0
            is_banner = len(row) == 1 and not placed[index]
            for cell in row:
                while column in placed[index]:
                    column += 1
                text = one_line(text_of(cell, self.skipped))
                across = min(_number(cell.get("colspan"), 1) or 1, _MAX_SPAN)
                down = _number(cell.get("rowspan"), 1) or len(rows)
                cost = (across * min(down, len(rows) - index) - 1) * (1 + len(text) // 100)
                if cost > budget:
                    across = down = 1
                else:
                    budget -= cost
                for covered in placed[index : index + down]:
                    covered.update(dict.fromkeys(range(column, column + (1 if is_banner else across)), text))
                column += across
        grid = [[row.get(column, "") for column in range(max(row) + 1)] for row in placed]
        if len(grid[0]) == 1:  # A banner across the top is a caption.
            self.builder.paragraph(grid.pop(0)[0])
            rows = rows[1:]
        depth = next((index for index, row in enumerate(rows) if any(cell.tag != "th" for cell in row)), 1)
        if depth > 1:
            stacks = zip_longest(*grid[:depth], fillvalue="")
            grid[:depth] = [[" ".join(dict.fromkeys(stack)) for stack in stacks]]
        return grid
