"""PowerPoint decks: each slide is a page under its title, followed by its notes."""

from collections.abc import Iterator
from functools import partial

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.office import drawings
from ingestion.readers.office.package import Element, Package, attribute, child, integer, tag
from ingestion.readers.office.tables import write_table
from ingestion.readers.places import name_places

_TITLES = {"title", "ctrTitle"}
_FURNITURE = {"sldNum", "sldImg"}
_RUNNING = {"ftr", "hdr", "dt"}


def read(raw: RawDocument, limits: Limits) -> Content:
    package = Package(raw, limits)
    listed = package.xml(package.main).findall("{*}sldIdLst/{*}sldId")
    limits.check_pages(raw.name, len(listed), "slides")
    builder = SectionBuilder()
    running: set[str] = set()
    titles, pictured, embedding = [], [], []
    for number, entry in enumerate(listed, 1):
        part = package.target(package.main, entry)
        slide = package.xml(part)
        shapes = [shape for shape in _shapes(slide) if not _is_repeated(shape, running)]
        heading = next((shape for shape in shapes if _role(shape) in _TITLES), None)
        titles.append(" ".join(drawings.paragraphs(heading)))
        notes = list(_notes(package, part))
        has_text = any(_has_content(shape) for shape in shapes)
        if has_text or notes:
            builder.page = number
            hidden = " (hidden slide)" if slide.get("show") in ("0", "false") else ""
            builder.heading(2, (titles[-1] or f"Slide {number}") + hidden)
            for shape in shapes:
                if shape is not heading:
                    _write_shape(package, part, shape, builder)
            builder.lines(notes)
        pictures = (shape for shape in shapes if tag(shape) == "pic")
        if any(drawings.is_large(child(each, "spPr", "xfrm", "ext")) for each in pictures) or (
            not has_text and slide.find(".//{*}blip") is not None
        ):
            pictured.append(number)
        if any(slide.find(f".//{{*}}{name}") is not None for name in ("oleObj", "videoFile", "audioFile")):
            embedding.append(number)
    found = (
        (pictured, "pictures", drawings.PICTURE_CURE),
        (embedding, "embedded files or recordings", "Add any documents among them as files of their own."),
    )
    warnings = [
        f"{name_places(numbers, 'Slide')} of {package.name}: {what} were not read. {cure}"
        for numbers, what, cure in found
        if numbers
    ]
    return package.finish(builder, warnings, next(iter(titles), "") or raw.name)


def _shapes(parent: Element) -> Iterator[Element]:
    """In the deck's own reading order, through groups."""
    for each in parent:
        if tag(each) in ("sp", "pic", "graphicFrame"):
            yield each
        else:
            yield from _shapes(each)


def _role(shape: Element) -> str:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return "" if placeholder is None else placeholder.get("type", "obj")


def _is_repeated(shape: Element, running: set[str]) -> bool:
    """A footer is kept the first time only."""
    if _role(shape) not in _RUNNING:
        return _role(shape) in _FURNITURE
    text = " ".join(drawings.paragraphs(shape))
    seen = text in running
    running.add(text)
    return seen


def _has_content(shape: Element) -> bool:
    if tag(shape) == "pic":
        return bool(drawings.description(shape.find("*/{*}cNvPr")))
    return bool(drawings.paragraphs(shape)) or next(shape.iter("{*}chart", "{*}relIds"), None) is not None


def _notes(package: Package, slide: str) -> Iterator[str]:
    for part in package.linked(slide, "notesSlide"):
        shapes = (shape for shape in _shapes(package.xml(part)) if _role(shape) not in _FURNITURE | _RUNNING)
        if lines := [line for shape in shapes for line in drawings.paragraphs(shape)]:
            yield from (f"Speaker notes: {lines[0]}", *lines[1:])
    for part in package.linked(slide, "comments"):
        root = package.xml(part)
        for text in [each.text for each in root.iter("{*}text") if each.text] or drawings.paragraphs(root):
            yield f"[comment: {text}]"


def _write_shape(package: Package, part: str, shape: Element, builder: SectionBuilder) -> None:
    if tag(shape) == "pic":
        builder.paragraph(drawings.description(shape.find("*/{*}cNvPr")))
    elif (table := shape.find(".//{*}tbl")) is not None:
        write_table(_rows(table), builder)
    elif tag(shape) == "graphicFrame":
        drawings.write_graphics(package, part, shape, builder)
    else:
        _write_text(package, part, shape, builder)


def _write_text(package: Package, part: str, shape: Element, builder: SectionBuilder) -> None:
    counts: dict[int, int] = {}
    is_list = _role(shape) in ("body", "obj")
    for paragraph in shape.iter("{*}p"):
        if not (text := drawings.text_of(paragraph, partial(package.target, part))).strip():
            continue
        style = child(paragraph, "pPr")
        depth = integer(attribute(style, "lvl"))
        counts = {level: count for level, count in counts.items() if level <= depth}
        if (numbered := child(style, "buAutoNum")) is not None:
            counts[depth] = counts.get(depth, integer(numbered.get("startAt"), 1) - 1) + 1
            builder.item(text, counts[depth], depth)
            continue
        counts.pop(depth, None)
        if child(style, "buChar") is not None or (is_list and child(style, "buNone") is None):
            builder.item(text, depth=depth)
        else:
            builder.lines(text.split("\n"))


def _rows(table: Element) -> list[list[str]]:
    rows: list[list[str]] = []
    for row in table.iterchildren("{*}tr"):
        texts: list[str] = []
        cells = row.findall("{*}tc")
        for cell in cells:
            if cell.get("hMerge") in ("1", "true") and texts:
                texts.append(texts[-1])
            elif cell.get("vMerge") in ("1", "true") and rows and len(texts) < len(rows[-1]):
                texts.append(rows[-1][len(texts)])
            else:
                texts.append(" ".join(drawings.paragraphs(cell)))
        rows.append(texts[:1] if cells and integer(cells[0].get("gridSpan")) >= len(cells) else texts)
    return rows
