"""Word documents, as they read with every tracked change accepted."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile
from operator import itemgetter
from urllib.parse import unquote

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.office import drawings
from ingestion.readers.office.numbering import Numbering, Styles
from ingestion.readers.office.package import Element, Package, attribute, child, integer, is_on, tag
from ingestion.readers.office.tables import write_table
from rag_engine.language.inline_links import linked, without_targets

_SKIPPED = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "tblPr", "trPr", "tcPr", "sectPr", "rt"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SYMBOLS = {"F0FC": "✓", "F0FB": "✗", "F0FE": "☑", "F0FD": "☒", "F0A8": "☐", "F0A3": "≤", "F0B3": "≥", "F0B1": "±"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}
_PAGE_NUMBER = re.compile(r"\W*(?:page\s*)?\d*(?:\s*(?:/|of)\s*\d*)?\W*", re.I)
_MOST_COLUMNS = 63  # Word's own limit.
_LONGEST_HEADING = 300


def read(raw: RawDocument, limits: Limits) -> Content:
    package = Package(raw, limits)
    writer = _Writer(package)
    root = package.xml(package.main)
    writer.write(root)
    warnings = writer.warnings()
    # A letterhead does not make a document of pasted scans readable.
    if not (writer.builder.is_empty and warnings):
        writer.write_margins()
    return package.finish(writer.builder, warnings)


def _within(element: Element, *names: str) -> Iterator[Element]:
    """The nearest descendants with these names, through content controls, insertions and other wrappers."""
    for each in element:
        name = tag(each)
        if name in names:
            yield each
        elif name not in _SKIPPED:
            yield from _within(each, *names)


class _Writer:
    def __init__(self, package: Package) -> None:
        self.package, self.part = package, package.main
        self.builder = SectionBuilder()
        self.styles = Styles(package)
        self.numbering = Numbering(package, self.styles)
        self.pictures = self.small_pictures = self.objects = self.hidden = 0
        self.anchored: list[Element] = []
        """Text boxes and charts, which follow the paragraph or table that they are anchored in."""
        self.notes = {
            (kind, attribute(note, "id")): (part, note)
            for kind in _NOTES.values()
            for part in package.linked(package.main, f"{kind}s")
            for note in package.xml(part)
        }

    def write(self, container: Element) -> None:
        for block in _within(container, "p", "tbl", "altChunk"):
            if tag(block) == "p":
                self.write_paragraph(block)
            elif tag(block) == "tbl":
                self.write_table(block)
            else:
                self.objects += 1
            anchored, self.anchored = self.anchored, []
            for each in anchored:
                if tag(each) == "txbxContent":
                    self.write(each)
                else:
                    drawings.write_graphics(self.package, self.package.main, each, self.builder)

    def write_paragraph(self, paragraph: Element) -> None:
        label, text = self.labelled(paragraph)
        if not text:
            return
        level = self.styles.heading_level(paragraph)
        if level and len(without_targets(text)) <= _LONGEST_HEADING:
            self.builder.heading(level, f"{label or ''} {text}")
        elif label is None:
            self.builder.lines(text.split("\n"))
        elif numbered := re.fullmatch(r"([0-9]+)[.)]?", label):
            self.builder.item(text, int(numbered[1]), self.depth(paragraph))
        else:
            self.builder.item(f"{label} {text}", depth=self.depth(paragraph))

    def depth(self, item: Element) -> int:
        if styled := re.fullmatch(r"list (?:bullet|number) ([2-9])", self.styles.name(item)):
            return int(styled[1]) - 1
        return integer(attribute(child(item, "pPr", "numPr", "ilvl")))

    def labelled(self, paragraph: Element) -> tuple[str | None, str]:
        text = self.text(paragraph).strip()
        if not text and child(paragraph, "pPr", "rPr", "del") is not None:
            return None, ""  # A deleted item gives up its number.
        if re.fullmatch(r"toc ?\d", self.styles.name(paragraph)):
            return None, ""  # A table of contents repeats the headings, and would match every question.
        return self.numbering.label(paragraph), text

    def write_table(self, table: Element) -> None:
        rows = [row for row in _within(table, "tr") if child(row, "trPr", "del") is None]
        cells = [list(_within(row, "tc")) for row in rows]
        # A frame around text, or around other tables, only lays out the page.
        if all(len(row) < 2 for row in cells) or (len(rows) == 1 and table.find(".//{*}tbl") is not None):
            for cell in (cell for row in cells for cell in row):
                self.write(cell)
            return
        grid: list[list[str]] = []
        for row, its_cells in zip(rows, cells, strict=True):
            texts = [""] * min(integer(attribute(child(row, "trPr", "gridBefore"))), _MOST_COLUMNS)
            for cell in its_cells:
                text = self.flat(cell)
                down, across = child(cell, "tcPr", "vMerge"), child(cell, "tcPr", "hMerge")
                if down is not None and attribute(down) != "restart" and grid and len(texts) < len(grid[-1]):
                    text = text or grid[-1][len(texts)]
                elif across is not None and attribute(across) != "restart" and texts:
                    text = text or texts[-1]
                span = integer(attribute(child(cell, "tcPr", "gridSpan")), 1) if len(its_cells) > 1 else 1
                texts += [text] * max(1, min(span, _MOST_COLUMNS))
            grid.append(texts)
        marked = len(list(takewhile(lambda row: is_on(child(row, "trPr", "tblHeader")), rows)))
        write_table(grid, self.builder, marked if marked <= 3 else 1)

    def flat(self, container: Element) -> str:
        """A cell or a note as one line."""
        parts = []
        for block in _within(container, "p", "tbl"):
            if tag(block) == "p":
                label, text = self.labelled(block)
                parts.append(f"{'-' if label == '' else label or ''} {text}".strip() if text else "")
            else:
                rows = (row for row in _within(block, "tr") if child(row, "trPr", "del") is None)
                parts.append("; ".join(", ".join(map(self.flat, _within(row, "tc"))) for row in rows))
        return " ".join(filter(None, parts))

    def text(self, paragraph: Element) -> str:
        groups = [
            (struck, "".join(text for _, text in run)) for struck, run in groupby(self.runs(paragraph), itemgetter(0))
        ]
        return "".join(f"[struck out: {text}]" if struck and text.strip() else text for struck, text in groups)

    def runs(self, parent: Element) -> Iterator[tuple[bool, str]]:
        """Pieces of text, with whether each is struck out."""
        for each in _within(parent, "r", "hyperlink", "sdt", "f", "sup"):
            name = tag(each)
            if name == "r":
                yield self.run(each)
            elif name == "f":  # An equation's fraction.
                yield False, "/".join(f"({self.text(part)})" for part in _within(each, "num", "den"))
            elif name == "sup":
                yield False, f"^{self.text(each)}"
            elif not is_on(child(each, "sdtPr", "showingPlcHdr")):
                pieces = list(self.runs(each))
                link = self.package.target(self.part, each) if name == "hyperlink" else ""
                self.builder.link(words := "".join(text for _, text in pieces), link)
                if link and not any(struck for struck, _ in pieces):
                    anchor = attribute(each, "anchor")
                    yield False, linked(words, f"{link}#{anchor}" if anchor else link, self.package.raw.url)
                else:
                    yield from pieces
                address = unquote(link[7:].partition("?")[0]) if link.lower().startswith("mailto:") else ""
                if address.lower() not in words.lower():
                    yield False, f" ({address})"

    def run(self, run: Element) -> tuple[bool, str]:
        style = {tag(each): each for properties in run.iterchildren("{*}rPr") for each in properties}
        if is_on(style.get("vanish")):
            self.hidden += bool((run.findtext("{*}t") or "").strip())
            return False, ""
        text = "".join(map(self.piece, run))
        if text.isdigit() and attribute(style.get("vertAlign")) == "superscript":
            text = f"^{text}"  # Or 25 with a raised 1 would read as 251.
        return is_on(style.get("strike")) or is_on(style.get("dstrike")), text

    def piece(self, element: Element) -> str:
        name = tag(element)
        if name == "t":
            return element.text or ""
        if name in _NOTES:
            return self.note(_NOTES[name], attribute(element, "id"))
        if name == "sym":
            return _SYMBOLS.get(attribute(element, "char").upper(), " ")
        if name == "ruby":
            return self.text(element)
        if name == "fldChar" and (box := child(element, "ffData", "checkBox")) is not None:
            state = child(box, "checked")
            return "☒" if is_on(child(box, "default") if state is None else state) else "☐"
        if name in ("drawing", "pict", "object", "AlternateContent"):
            return self.drawing(element)
        return _CHARACTERS.get(name, "")

    def note(self, kind: str, key: str) -> str:
        """Set where it is referred to, since an exception in a footnote must stay with its rule."""
        if not (found := self.notes.pop((kind, key), None)):
            return ""
        outer, (self.part, note) = self.part, found
        text, self.part = self.flat(note), outer
        author = attribute(note, "author")
        return f" [{kind}{f' by {author}' if author else ''}: {text}]" if text else ""

    def drawing(self, element: Element) -> str:
        text = ""
        for each in _within(element, "txbxContent", "chart", "relIds", "pic", "imagedata", "OLEObject", "textpath"):
            name = tag(each)
            if name == "OLEObject":
                self.objects += 1
            elif name == "textpath":
                text += f" {each.get('string', '')} "
            elif name not in ("pic", "imagedata"):
                self.anchored.append(each)
            elif tag(element) != "object":
                large = drawings.is_large(element.find(".//{*}extent"))
                self.pictures += large
                self.small_pictures += not large
                text = f" {drawings.description(element.find('.//{*}docPr'))} "
        return text

    def write_margins(self) -> None:
        """Headers and footers, once each: they may hold the only date or version."""
        lines: dict[str, None] = {}
        for kind in ("header", "footer"):
            for part in self.package.linked(self.package.main, kind):
                self.part = part
                for paragraph in self.package.xml(self.part).iter("{*}p"):
                    if not _PAGE_NUMBER.fullmatch(text := self.text(paragraph).strip()):
                        lines[f"Page {kind}: {text}"] = None
        self.builder.lines(lines)

    def warnings(self) -> list[str]:
        pictures = self.pictures + self.small_pictures * self.builder.is_empty
        found = (
            (pictures, "Pictures", drawings.PICTURE_CURE),
            (self.objects, "Embedded files", drawings.OBJECT_CURE),
            (self.hidden, "Pieces of hidden text", "If they should be found, unhide them and add the file again."),
        )
        return [
            f"{what} in {self.package.name} were not read ({count}). {cure}" for count, what, cure in found if count
        ]
