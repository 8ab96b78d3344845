"""Collect headings, paragraphs, lists and tables into sections, the same way for every format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ingestion.content import Content, RawDocument, Section
from ingestion.readers.formats import empty
from ingestion.readers.places import name_places
from ingestion.readers.tables.groups import parts, with_groups_filled
from ingestion.readers.tables.headers import is_header
from rag_engine.knowledge.graph.addresses import Link, link_key
from rag_engine.language.inline_links import without_targets
from rag_engine.language.text import clean, normalise
from rag_engine.passage import UNCLEAR_LAYOUT

_MAX_LINKS, _LINK_CHARACTERS = 1000, 120
_MAX_DEPTH = 8
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060"))


def one_line(text: str) -> str:
    return " ".join(clean(text.translate(_INVISIBLE)).split())


@dataclass
class _Draft:
    headings: tuple[str, ...]
    page: int | None
    blocks: list[list[str]] = field(default_factory=list)

    @property
    def is_unclear(self) -> bool:
        return self.headings[-1:] == (UNCLEAR_LAYOUT,)


class SectionBuilder:
    """Call its methods in reading order, setting `page` as it changes, then `build`."""

    def __init__(self) -> None:
        self.page: int | None = None
        self._open: list[tuple[int, str]] = []
        self._headings: list[tuple[int, str]] = []
        self._outside_tabs: list[list[tuple[int, str]]] = []
        self._drafts: list[_Draft] = []
        self._in_list = False
        self._depths: list[int] = []
        """Of the last item and those that it is under, as the document counts them."""
        self._links: dict[Link, None] = {}

    @property
    def is_empty(self) -> bool:
        return not self._drafts

    @property
    def _path(self) -> tuple[str, ...]:
        return tuple(text for _, text in self._open)

    def heading(self, level: int, text: str) -> None:
        if not (text := without_targets(one_line(text))):
            return
        if self._open and self._open[-1][0] < level and not self._drafts[-1].blocks:
            self._drafts.pop()  # The parent has no text, and lives on in this heading's path.
        self._open = [*(each for each in self._open if each[0] < level), (level, text)]
        self._headings.append((level, text))
        self._start()

    def open_tab(self, label: str) -> None:
        """The label is a heading until `close_tab`, after which the text is under the earlier headings again."""
        self._outside_tabs.append(self._open)
        if len(self._outside_tabs) <= _MAX_DEPTH and (label := without_targets(one_line(label))):
            if self._drafts and not self._drafts[-1].blocks and self._drafts[-1].headings == self._path:
                self._drafts.pop()
            self._open = [(0, text) for text in (*self._path, label)]  # No heading within the tab ends these.
            self._start()

    def close_tab(self) -> None:
        self._open = self._outside_tabs.pop()
        self._in_list = False

    def paragraph(self, text: str) -> None:
        self.lines([text])

    def lines(self, lines: Iterable[str]) -> None:
        """A block whose line breaks mean something, such as an address."""
        self._add([line for line in map(one_line, lines) if line])

    def item(self, text: str, number: int | None = None, depth: int = 0) -> None:
        if not (text := one_line(text)):
            return
        above = [each for each in self._depths if each < depth][:_MAX_DEPTH]
        self._add_to_list(len(above), f"- {text}" if number is None else f"{number}. {text}")
        self._depths = [*above, depth]

    def item_paragraph(self, text: str, depth: int) -> None:
        """A further paragraph of the last item at that depth."""
        if text := one_line(text):
            self._add_to_list(sum(each <= depth for each in self._depths), text)

    def _add_to_list(self, level: int, text: str) -> None:
        line = "  " * level + text
        if self._in_list and self._drafts[-1].page == self.page:
            self._drafts[-1].blocks[-1].append(line)
        else:
            self._add([line])
        self._in_list = True

    def code(self, text: str) -> None:
        text = "\n".join(line.rstrip() for line in clean(text).split("\n")).strip("\n")
        self._add([text] if text else [])

    def unclear_table(self, lines: Iterable[str]) -> None:
        """Lines as they are laid out, where rows and columns would be a guess. No answer from them is confident."""
        if kept := [line for line in (clean(line).rstrip() for line in lines) if line]:
            headings = (*self._path, UNCLEAR_LAYOUT)
            if self._drafts and not self._drafts[-1].blocks:
                self._drafts.pop()
            self._drafts.append(_Draft(headings, self.page, [kept]))
            self._in_list = False

    def link(self, words: str, target: str) -> None:
        """Notes where some words lead. The words themselves are written like any others."""
        if len(self._links) < _MAX_LINKS and len(words := one_line(words)) > 2 and (key := link_key(target)):
            self._links[Link(words[:_LINK_CHARACTERS], key)] = None

    def table(self, rows: Iterable[Sequence[str]], has_header: bool | None = None) -> None:
        """Unless the format says whether the first row holds the column headers, the cells decide.

        A table without headers gets a row of empty ones.
        """
        cells = [[one_line(cell).replace("|", r"\|") for cell in row] for row in rows]
        if has_header and cells and not any(cells[0]):
            has_header = None  # Markdown demands a header row, so an empty one says nothing about the next.
        if not (cells := [row for row in cells if any(row)]):
            return
        width = max(map(len, cells))
        cells[0] += [""] * (width - len(cells[0]))
        top = next((index for index, row in enumerate(cells) if any(row[1:])), 0)
        if has_header is None:
            has_header = is_header(cells[top], cells[top + 1 :])
            # Above a header, a row of one cell is a title. With two columns it may be a header that lacks a name.
            if has_header and width > 2 and top < len(cells) - 1:
                self.lines(row[0] for row in cells[:top])
                cells = cells[top:]
        header, *body = cells if has_header else [[], *cells]
        for title, part in parts(header, body):
            self.paragraph(title)
            padded = header + [""] * (width - len(header))
            self._add([f"| {' | '.join(row)} |" for row in (padded, *with_groups_filled(part))])

    def build(
        self, raw: RawDocument, title: str = "", metadata: Mapping[str, str] | None = None, warnings: Iterable[str] = ()
    ) -> Content:
        """`title` is the one that the document declares, if any."""
        if self.is_empty:
            raise empty(raw)
        title = one_line(title) or self._top_heading() or one_line(raw.name)
        under_title = {normalise(draft.headings[0]) for draft in self._drafts if draft.headings} == {normalise(title)}
        sections = []
        for draft in self._drafts:
            text = "\n\n".join("\n".join(block) for block in draft.blocks)
            headings = draft.headings[1:] if under_title else draft.headings
            sections.append(Section(headings if text or headings else draft.headings, text, draft.page))
        pairs = ((one_line(key), one_line(value)) for key, value in (metadata or {}).items())
        kept = {key: value for key, value in pairs if key and value}
        warnings = [*warnings, *self._unclear_warning(raw)]
        return Content(title, tuple(sections), kept, tuple(map(clean, warnings)), tuple(self._links))

    def _unclear_warning(self, raw: RawDocument) -> list[str]:
        unclear = [draft for draft in self._drafts if draft.is_unclear]
        if not unclear:
            return []
        pages = sorted({draft.page for draft in unclear if draft.page})
        place = f"{name_places(pages)} of {raw.name}" if pages else raw.name
        return [
            f"{place}: the rows and columns of a table are unclear, so its lines are kept as they are laid out, and "
            "answers from them carry a caution. Add the table as a spreadsheet with one header row to avoid that."
        ]

    def _top_heading(self) -> str:
        levels = [level for level, _ in self._headings]
        if 1 in levels:
            return self._headings[levels.index(1)][1]
        opens_and_covers_all = levels and self._drafts[0].headings and all(level > levels[0] for level in levels[1:])
        return self._headings[0][1] if opens_and_covers_all else ""

    def _start(self) -> None:
        self._drafts.append(_Draft(self._path, self.page))
        self._in_list = False
        self._depths = []

    def _add(self, block: list[str]) -> None:
        if not block:
            return
        last = self._drafts[-1] if self._drafts else None
        if not last or last.headings != self._path or (last.blocks and last.page != self.page):
            self._start()
        self._drafts[-1].page = self.page
        self._drafts[-1].blocks.append(block)
        self._in_list = False
