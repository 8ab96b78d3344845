"""Have the converter library read a document, and write its blocks into sections.

The library has no style for raised or hidden text, and Vouch has no use for italics or bold. So a reader rewrites its
file until italic means raised and bold means hidden, and the library works out which text has which style.
"""

import re
from collections.abc import Callable, Iterable
from itertools import groupby

import anydoc
from anydoc import Block, Inline

from ingestion.content import RawDocument
from ingestion.readers import notation
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.formats import damaged, locked
from ingestion.readers.office import drawings, tables
from ingestion.readers.office.numbering import spell
from rag_engine.errors import VouchError
from rag_engine.language.inline_links import without_targets
from rag_engine.language.text import clean

HEADING, ITEM = "vouch-heading-", "vouch-item-"
"""With a level after them, bookmarks by which a reader says what a paragraph is. An item starts with its label."""

PAGE_NUMBER = re.compile(r"\W*+(?:page\s*+)?\d*+(?:\s*+(?:/|of)\s*+\d*+)?\W*", re.I)

_STEP = re.compile("\ufdd0[0-9]+\ufdd1")  # Unicode keeps these two for a program's own use.
_LONGEST_HEADING = 300
_LARGEST_LOGO = 30_000  # In bytes, since the library does not tell how large a picture is shown.


def convert(raw: RawDocument, data: bytes, kind: anydoc.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(data, kind)
    except anydoc.EncryptedError:
        raise locked(raw.name) from None
    except anydoc.ResourceLimitError:
        raise VouchError(f"{clean(raw.name)} is too large or complex to read. Split it into smaller files.") from None
    except anydoc.ConvertError:
        raise damaged(raw) from None


class Writer:
    def __init__(self, raw: RawDocument, *, slides: bool = False, restyled: bool = True) -> None:
        """`restyled` is whether italic and bold were made to mean raised and hidden. Slides have no hidden text."""
        self.raw, self.builder = raw, SectionBuilder()
        self.pictures = self.logos = self.objects = self._hidden = 0
        self._slides, self._restyled = slides, restyled
        self._notes: dict[str, anydoc.Note] = {}
        self._steps: dict[str, Callable[[], None]] = {}
        self._due: list[Callable[[], None]] = []

    def placeholder(self, step: Callable[[], None]) -> str:
        """Text to put into the file. The step is taken after the block that holds it."""
        key = f"\ufdd0{len(self._steps)}\ufdd1"
        self._steps[key] = step
        return key

    def start_slide(self, number: int, title: str, is_hidden: bool) -> None:
        self.builder.page = number
        self.builder.heading(2, (title or f"Slide {number}") + (" (hidden slide)" if is_hidden else ""))

    def write(self, data: bytes, kind: anydoc.Format) -> None:
        document = convert(self.raw, data, kind)
        self._notes = {note.id: note for note in document.notes}
        for asset in document.assets:
            self.count_picture(len(asset.data) > _LARGEST_LOGO)
        self._blocks(document.blocks)

    def count_picture(self, is_large: bool) -> None:
        self.pictures += is_large
        self.logos += not is_large

    def warnings(self) -> list[str]:
        found = (
            (self.pictures + (self.logos if self.builder.is_empty else 0), "Pictures", drawings.PICTURE_CURE),
            (self.objects, "Embedded files", drawings.OBJECT_CURE),
            (self._hidden, "Pieces of hidden text", "If they should be found, unhide them and add the file again."),
        )
        name = clean(self.raw.name)
        return [f"{what} in {name} were not read ({count}). {cure}" for count, what, cure in found if count]

    def _blocks(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if block.list:
                self._list(block.list, 0)
            elif block.table and tables.is_frame(block.table):
                self._blocks(each for cell in tables.cells(block.table) for each in cell.blocks)
            elif block.table:
                tables.write(block.table, self._flat, self.builder)
            elif block.kind == "code_block":
                self.builder.code(self._line(block))
            elif block.blocks and self._slides:
                if notes := "\n".join(map(self._line, block.blocks)).strip():
                    self.builder.lines(f"Speaker notes: {notes}".split("\n"))
            elif block.blocks:
                self._blocks(block.blocks)
            else:
                self._paragraph(block)
            while self._due:
                self._due.pop(0)()

    def _paragraph(self, block: Block) -> None:
        text = self._line(block)
        level = _bookmark(block, HEADING) or (block.level and block.level + 1)
        if (depth := _bookmark(block, ITEM)) is not None:
            label, _, text = text.strip().partition(" ")
            self._item(label, text, depth)
        elif level and len(without_targets(text)) <= _LONGEST_HEADING:
            self.builder.heading(level, text)
        else:
            self.builder.lines(text.split("\n"))

    def _list(self, items: anydoc.List, depth: int) -> None:
        for number, item in enumerate(items.items, items.start):
            for index, block in enumerate(item.blocks):
                if block.list:
                    self._list(block.list, depth + 1)
                elif block.table or block.kind == "heading":
                    self._blocks([block])
                elif index:
                    self.builder.item_paragraph(self._line(block), depth)
                else:
                    self._item(_label(items, item, number), self._line(block), depth)

    def _item(self, label: str, text: str, depth: int) -> None:
        if number := re.fullmatch(r"([0-9]{1,9})[.)]?", label):
            self.builder.item(text, int(number[1]), depth)
        elif text.strip():
            self.builder.item(text if label == "-" else f"{label} {text}", depth=depth)

    def _flat(self, blocks: Iterable[Block]) -> str:
        """A cell or a note as one line."""
        return " ".join(" ".join(map(self._line, blocks)).split())

    def _line(self, block: Block) -> str:
        if table := block.table:
            rows = ([self._flat(slot.cell.blocks) for slot in row if slot.cell] for row in table.grid)
            return "; ".join(", ".join(row) for row in rows if any(row))
        if items := block.list:
            texts = ((n, item, self._flat(item.blocks)) for n, item in enumerate(items.items, items.start))
            return "\n".join(f"{_label(items, item, n)} {text}" for n, item, text in texts if text)
        if block.kind == "math":
            return _equation(block.text or "")
        text = block.text or self._flat(block.blocks or ()) or self._text(block.content or ())
        self._due += [step for key in _STEP.findall(text) if (step := self._steps.pop(key, None))]
        return _STEP.sub("", text).translate(drawings.SYMBOLS)

    def _text(self, inlines: Iterable[Inline]) -> str:
        spans = [(look, list(run)) for look, run in groupby((i for i in inlines if i.kind != "anchor"), self._look)]
        parts = []
        for (is_hidden, is_raised, is_struck), run in spans:
            text = "".join(map(self._inline, run))
            if is_hidden:
                self._hidden += bool(text.strip())
                continue
            if is_raised and len(spans) > 1:
                text = notation.raised(text)
            parts.append(notation.struck(text) if is_struck else text)
        return "".join(parts)

    def _look(self, inline: Inline) -> tuple[bool, bool, bool]:
        if not (style := inline.style):
            return False, False, False
        return style.bold and self._restyled and not self._slides, style.italic and self._restyled, style.strike

    def _inline(self, inline: Inline) -> str:
        match inline.kind:
            case "link":
                return self._link(inline)
            case "note_ref" if note := self._notes.pop(inline.note_id or "", None):
                # Set where it is referred to, since an exception in a footnote must stay with its rule.
                text = self._flat(note.blocks)
                return f" [{note.kind}: {text}]" if text else ""
            case "image":
                return f" {drawings.caption(inline.alt or '')} "
            case "checkbox":
                return notation.check_box(inline.checked)
            case "math":
                return _equation(inline.text or "")
            case "line_break":
                return "\n"
        return inline.text or ""

    def _link(self, link: Inline) -> str:
        content = link.content or []
        words = self._text(content)
        if notation.MARK.fullmatch(words) and all(self._look(each)[1] for each in content if each.text):
            return f"^{words}"  # A cross-reference to a footnote.
        if not link.target or link.target.kind == "anchor":
            return words
        self.builder.link(words, link.target.value)
        return notation.link(words, link.target.value, self.raw.url)


def _bookmark(block: Block, prefix: str) -> int | None:
    found = (re.fullmatch(rf"{prefix}([0-9]{{1,2}})", each.anchor) for each in block.content or () if each.anchor)
    return next((int(each[1]) for each in found if each), None)


def _label(items: anydoc.List, item: anydoc.ListItem, number: int) -> str:
    """As the item is marked on the page."""
    if item.marker_label or items.marker == "bullet":
        return (item.marker_label or "").strip() or "-"
    case, _, family = items.marker.partition("_")
    return spell(number, case + {"alpha": "Letter", "roman": "Roman"}.get(family, "")) + "."


def _equation(latex: str) -> str:
    """With its arithmetic as one would type it."""
    text = re.sub(r"\\(?:text|mathrm)\{([^{}]*)\}|(?<=[_^])\{(\w+)\}", r"\1\2", latex)
    text = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"(\1)/(\2)", text)
    return text.replace(r"\times", "×").replace(r"\%", "%").replace("\\ ", " ")
