"""PowerPoint decks: each slide is a page under its title, followed by its notes."""

from copy import deepcopy
from functools import partial

from lxml import etree

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.office import drawings
from ingestion.readers.office.converted import Writer
from ingestion.readers.office.package import Element, Package, child, integer, new, remove, tag
from ingestion.readers.places import name_places

_p = partial(new, "{http://schemas.openxmlformats.org/presentationml/2006/main}")
_a = partial(new, "{http://schemas.openxmlformats.org/drawingml/2006/main}")


def read(raw: RawDocument, limits: Limits) -> Content:
    package, writer = Package(raw, limits), Writer(raw, slides=True)
    listed = [package.target(package.main, each) for each in package.xml(package.main).findall("{*}sldIdLst/{*}sldId")]
    limits.check_pages(raw.name, len(listed), "slides")
    parts: dict[str, Element] = {}
    footers: set[str] = set()
    titles, pictured, embedding = [], [], []
    for number, part in enumerate(listed, 1):
        slide = parts[part] = package.xml(part)
        notes = {each: package.xml(each) for each in package.linked(part, "notesSlide")}
        parts |= notes
        large = any(map(drawings.is_large, slide.iter("{*}pic")))
        has_picture = slide.find(".//{*}blip") is not None
        if next(slide.iter("{*}oleObj", "{*}videoFile", "{*}audioFile"), None) is not None:
            embedding.append(number)
        titles.append(_rewrite_shapes(package, part, slide, writer, footers))
        has_text = bool(titles[-1] or drawings.paragraphs(slide))
        if large or (has_picture and not has_text):
            pictured.append(number)
        comments = [_text_shape(f"[comment: {text}]") for text in _comments(package, part)]
        spoken = (shape for root in notes.values() for shape in root.iter("{*}sp") if _role(shape) in ("", "body"))
        if has_text or comments or any(map(drawings.paragraphs, spoken)):
            # The library runs the slides together.
            start = partial(writer.start_slide, number, titles[-1], slide.get("show") in ("0", "false"))
            for tree in slide.findall("{*}cSld/{*}spTree"):
                tree.insert(0, _text_shape(writer.placeholder(start)))
                tree.extend(comments)
    for run in (run for root in parts.values() for run in root.iter("{*}r")):
        _style(run).set("i", "1" if integer(_style(run).get("baseline")) > 0 else "0")
    if listed:
        writer.write(package.repacked(parts), "pptx")
    found = (
        (pictured, "pictures", drawings.PICTURE_CURE),
        (embedding, "embedded files or recordings", "Add any documents among them as files of their own."),
    )
    warnings = [
        f"{name_places(numbers, 'Slide')} of {package.name}: {what} were not read. {cure}"
        for numbers, what, cure in found
        if numbers
    ]
    return package.finish(writer.builder, warnings, next(iter(titles), "") or raw.name)


def _rewrite_shapes(package: Package, part: str, slide: Element, writer: Writer, footers: set[str]) -> str:
    """Mends what the library misreads. Takes the title out of the slide, and returns it."""
    etree.strip_tags(slide, "{*}AlternateContent", "{*}Choice")
    for paragraph in slide.findall(".//{*}p"):
        if paragraph.find(".//{*}t") is None:  # An empty line would end a list, and so its nesting.
            remove(paragraph)
    title = None
    for shape in list(slide.iter("{*}sp", "{*}pic", "{*}graphicFrame")):
        role, text = _role(shape), " ".join(drawings.paragraphs(shape))
        if (click := shape.find("*/{*}cNvPr/{*}hlinkClick")) is not None:
            for run in shape.findall(".//{*}r"):  # A button's words lead where the button does.
                _style(run).append(deepcopy(click))
        if tag(shape) == "pic":
            shape.addnext(_text_shape(drawings.description(shape.find("*/{*}cNvPr"))))
            remove(shape)
        elif drawings.has_graphics(shape):
            step = partial(drawings.write_graphics, package, part, shape, writer.builder)
            shape.addnext(_text_shape(writer.placeholder(step)))
            remove(shape)
        elif role in ("title", "ctrTitle") and title is None:
            title = text
            remove(shape)
        elif role in ("ftr", "hdr", "dt") and text not in footers:  # It may hold the only date or version.
            footers.add(text)
            remove(shape.find("*/{*}nvPr/{*}ph"))
        elif role in ("ftr", "hdr", "dt", "sldNum") or not text:
            remove(shape)
    return title or ""


def _style(run: Element) -> Element:
    if (style := child(run, "rPr")) is None:
        run.insert(0, style := _a("rPr"))
    return style


def _role(shape: Element) -> str:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return "" if placeholder is None else placeholder.get("type", "body")


def _comments(package: Package, slide: str) -> list[str]:
    texts = []
    for root in map(package.xml, package.linked(slide, "comments")):
        texts += [each.text for each in root.iter("{*}text") if each.text] or drawings.paragraphs(root)
    return texts


def _text_shape(text: str) -> Element:
    return _p("sp", _p("txBody", _a("p", _a("r", _a("t", text=text)))))
