"""Write an HTML tree into a section builder. The HTML, Markdown and reStructuredText readers share this.

html-to-markdown and markdownify both read `900<sup>2</sup>` as 9002, leave merged cells blank and miss styled strokes.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urljoin

from lxml import etree

from ingestion.content import RawDocument
from ingestion.readers.builder import SectionBuilder, one_line
from ingestion.readers.html import footnotes
from ingestion.readers.html.visible_text import (
    BLOCKS,
    BREAK,
    HEADINGS,
    LISTS,
    Element,
    events,
    joined,
    spell_out,
    text_of,
)
from ingestion.readers.notation import STRUCK
from ingestion.readers.tables.headers import stacked
from rag_engine.errors import VouchError
from rag_engine.language.inline_links import linked
from rag_engine.language.text import clean

TAB = "vouch-tab"
"""The attribute that makes a block a tab, and holds its label."""

_MAX_SPAN = 100
_REPEATS_PER_CELL = 20


def parse(html: str, raw: RawDocument) -> Element:
    # Browsers show what follows these closing tags; libxml2 may discard it.
    html = re.sub(r"</(?:body|html)\s*>", "", clean(html), flags=re.I)
    html = re.sub(r"[\ufffe\uffff]|&#(?:x0*fff[ef]|0*6553[45]);?", "", html, flags=re.I)  # lxml cannot store these.
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(html.encode() or b" ", parser)
    if parser.error_log.filter_from_fatals():
        raise VouchError(f"{clean(raw.name)} has HTML too tangled to read in full. Print it to PDF and add that.")
    return etree.Element("html") if root is None else root


def write(root: Element, builder: SectionBuilder, url: str | None) -> None:
    """Relative links are resolved against `url`. The tree is rewritten on the way."""
    spell_out(root)
    notes = footnotes.find(root)
    opened = [event[1] for event in events(root) if not isinstance(event, str) and event[0]]
    base = _base(root, url)
    # Unclosed links nest, and reading the text of each would take quadratic time.
    for link in (each for each in opened if each.tag == "a" and each.find(".//a") is None):
        words = text_of(link)
        target = link.get("href", "")
        builder.link(words, target)
        label = re.sub(r"\s+", " ", clean(words))
        text = linked(label, target, base)
        is_plain = STRUCK not in label and next(link.iterdescendants(*BLOCKS), None) is None
        if text != label and one_line(label) and is_plain:
            link[:] = []
            link.text = text
    footnotes.place(notes)
    _Writer(builder).write(root)


def _base(root: Element, url: str | None) -> str | None:
    if (declared := root.find(".//base[@href]")) is not None:
        with suppress(ValueError):
            return urljoin(url or "", declared.get("href", ""))
    return url


def _number(value: str | None, default: int) -> int:
    return int(value) if value and re.fullmatch(r"\s*[0-9]{1,9}\s*", value) else default


def _has_header(rows: list[list[Element]]) -> bool | None:
    """None where the tags do not tell: many editors write headers as ordinary cells."""
    first = next(row for row in rows if len(row) > 1)
    if all(cell.tag == "th" for cell in first) or next(first[0].iterancestors("thead"), None) is not None:
        return True
    return False if [cell.tag for cell in first] == ["th", "td"] else None


@dataclass
class _List:
    next_number: int | None


class _Writer:
    def __init__(self, builder: SectionBuilder) -> None:
        self.builder = builder
        self.text: list[str] = []
        self.lists: list[_List] = []
        self.item: _List | None = None
        """The list of an item whose first words are still to come."""
        self.open_items = 0

    def write(self, root: Element) -> None:
        whole: set[Element] = set()
        just_opened = False
        for event in events(root, whole=whole):
            if isinstance(event, str):
                self.text.append(event)
                continue
            opening, element = event
            if element.tag not in BLOCKS:
                continue
            # A tick that opens a block belongs to the paragraph within it.
            is_inward = just_opened and opening and element.tag in ("div", "p")
            if not (is_inward and joined(self.text).strip() in ("[x]", "[ ]")):
                self.flush()
            just_opened = opening
            if element.get(TAB) and opening:
                self.builder.open_tab(element.get(TAB, ""))
            elif element.get(TAB):
                self.builder.close_tab()
            if opening and self.write_whole(element):
                whole.add(element)
            elif element.tag in LISTS and opening:
                self.lists.append(_List(_number(element.get("start"), 1) if element.tag == "ol" else None))
            elif element.tag in LISTS:
                self.lists.pop()
            elif element.tag == "li":
                self.item = (self.lists[-1] if self.lists else _List(None)) if opening else None
                self.open_items += 1 if opening else -1
        self.flush()

    def flush(self) -> None:
        text = joined(self.text)
        self.text.clear()
        if not text.strip():
            return
        if self.item:
            self.builder.item(text, self.item.next_number, max(len(self.lists), self.open_items))
            if self.item.next_number is not None:
                self.item.next_number += 1
            self.item = None
        elif self.open_items:
            for line in text.split(BREAK):
                self.builder.item_paragraph(line, max(len(self.lists), self.open_items))
        else:
            for block in re.split(rf"{BREAK}\s*{BREAK}", text):
                self.builder.lines(block.split(BREAK))

    def write_whole(self, element: Element) -> bool:
        # A heading that was never closed holds the paragraphs after it.
        if element.tag in HEADINGS and next(element.iterdescendants("p", "table", *LISTS), None) is None:
            self.builder.heading(HEADINGS[element.tag], text_of(element))
        elif element.tag == "pre":
            self.builder.code(text_of(element, gap="\n"))
        elif element.tag == "table" and (rows := self.data_rows(element)):
            # The caption, and any text astray between the cells.
            self.builder.paragraph(text_of(element, {cell for row in rows for cell in row}))
            self.builder.table(self.grid(rows), _has_header(rows))
        else:
            return False
        return True

    def data_rows(self, table: Element) -> list[list[Element]]:
        """The cells by row; none if the table only lays out the page."""
        if table.get("role") == "presentation" or next(table.iterdescendants("table"), None) is not None:
            return []
        if table.find(".//th") is None and next(table.iterdescendants(*HEADINGS), None) is not None:
            return []
        rows = [list(row.iterchildren("td", "th")) for row in table.iter("tr")]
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
                text = one_line(text_of(cell))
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
            grid[:depth] = [stacked(grid[:depth])]
        return grid
