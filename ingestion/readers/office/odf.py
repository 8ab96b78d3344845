"""OpenDocument texts and presentations. Each rewrite is of something that the converter library misreads."""

import re
from collections.abc import Iterable
from functools import partial

from lxml import etree

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.notation import check_box
from ingestion.readers.office.converted import HEADING, PAGE_NUMBER, Writer
from ingestion.readers.office.package import Element, Package, attribute, child, finish, integer, new, remove, tag

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_FONT = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}font-"


def read(raw: RawDocument, limits: Limits) -> Content:
    package = Package(raw, limits)
    root = package.xml("content.xml")
    parts = {"content.xml": root} | {part: package.xml(part) for part in ("styles.xml",) if package.has(part)}
    slides = root.findall("{*}body/{*}presentation/{*}page")
    limits.check_pages(raw.name, len(slides), "slides")
    writer = Writer(raw, slides=bool(slides))
    styles = {attribute(each, "name"): each for part in parts.values() for each in part.iter("{*}style")}
    for part in parts.values():
        _restyle(part)
    _rewrite_text(root, styles)
    _fill_in_forms(root)
    writer.objects = len(root.findall(".//{*}object-ole")) + len(root.findall(".//{*}object"))
    titles = [_start_slide(slide, number, styles, writer) for number, slide in enumerate(slides, 1)]
    writer.write(package.repacked(parts, with_media=True), "odp" if slides else "odt")
    if not slides and not writer.builder.is_empty:
        writer.builder.lines(_margins(parts.values()))
    about = package.xml("meta.xml").iterfind("{*}meta/*") if package.has("meta.xml") else ()
    properties = {tag(each): each.text or "" for each in about}
    return finish(raw, writer.builder, writer.warnings(), properties, (titles[0] or raw.name) if titles else "")


def _restyle(root: Element) -> None:
    etree.strip_attributes(root, _FONT + "style", _FONT + "weight")
    for style in root.iter("{*}text-properties"):
        if position := attribute(style, "text-position"):
            style.set(_FONT + "style", "italic" if re.match(r"super|[1-9]", position) else "normal")
        if attribute(style, "display") == "none":
            style.set(_FONT + "weight", "bold")


def _rewrite_text(root: Element, styles: dict[str, Element]) -> None:
    etree.strip_elements(root, "{*}table-of-content", with_tail=False)
    etree.strip_tags(root, _DRAW + "a")
    for frame in root.findall("{*}body/{*}text/{*}frame"):  # One that is anchored to its page.
        frame.addprevious(paragraph := new(_TEXT, "p"))
        paragraph.append(frame)
    for paragraph in root.iter("{*}p"):
        paragraph.tail = " "  # The lines of a shape would run together.
        name = attribute(paragraph, "style-name")
        if "Title" in (name, attribute(styles.get(name), "parent-style-name")):
            paragraph.append(new(_TEXT, "bookmark", name=f"{HEADING}1"))
    for comment in root.findall(".//{*}p//{*}annotation"):
        author, text = comment.findtext("{*}creator"), _words(comment)
        _spell(comment, f" [comment by {author}: {text}]" if author else f" [comment: {text}]")


def _fill_in_forms(root: Element) -> None:
    boxes = {attribute(each, "id"): each for each in root.iter("{*}checkbox")}
    for control in root.findall(".//{*}control"):
        if (box := boxes.get(attribute(control, "control"))) is not None:
            _spell(control, check_box(attribute(box, "current-state") == "checked") + attribute(box, "label"))
    for control in root.findall(".//{*}content-control"):
        if attribute(control, "checkbox") == "true":
            _spell(control, check_box(attribute(control, "checked") == "true"))
        elif attribute(control, "showing-place-holder") == "true":
            _spell(control, "")
    for field in root.findall(".//{*}fieldmark"):  # A form field that came from Word.
        settings = [(attribute(each, "name"), attribute(each, "value")) for each in field]
        entries = [value for name, value in settings if name == "Dropdown_ListEntry"]
        chosen = integer(dict(settings).get("Dropdown_Selected"))
        if attribute(field, "type").endswith("CHECKBOX"):
            _spell(field, check_box(("Checkbox_Checked", "true") in settings))
        elif 0 <= chosen < len(entries):
            _spell(field, entries[chosen])


def _margins(parts: Iterable[Element]) -> list[str]:
    margins = (each for part in parts for each in part.iter("{*}header", "{*}footer"))
    lines = ((tag(margin), _words(paragraph)) for margin in margins for paragraph in margin.iter("{*}p"))
    return [f"Page {kind}: {text}" for kind, text in dict.fromkeys(lines) if not PAGE_NUMBER.fullmatch(text)]


def _start_slide(slide: Element, number: int, styles: dict[str, Element], writer: Writer) -> str:
    """The library runs the slides together. Takes the title out of the slide, and returns it."""
    frame = next((each for each in slide if attribute(each, "class") == "title"), None)
    title = "" if frame is None else _words(frame)
    if _words(slide):
        look = child(styles.get(attribute(slide, "style-name")), "drawing-page-properties")
        start = partial(writer.start_slide, number, title, attribute(look, "visibility") == "hidden")
        remove(frame)
        slide.insert(0, new(_DRAW, "rect", new(_TEXT, "p", text=writer.placeholder(start))))
    return title


def _words(element: Element) -> str:
    for space in element.iter("{*}s", "{*}tab", "{*}line-break"):
        space.text = " "
    return " ".join("".join(map(str, paragraph.itertext())) for paragraph in element.iter("{*}p")).strip()


def _spell(element: Element, text: str) -> None:
    del element[:]
    element.tag, element.text = _TEXT + "span", text
