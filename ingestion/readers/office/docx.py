"""Word documents, as they read with every tracked change accepted. Each rewrite mends a misreading by the library."""

import posixpath
import re
from functools import partial

from lxml import etree

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.notation import check_box
from ingestion.readers.office import drawings
from ingestion.readers.office.converted import HEADING, ITEM, PAGE_NUMBER, Writer
from ingestion.readers.office.numbering import Numbering, Styles
from ingestion.readers.office.package import Element, Package, attribute, child, integer, is_on, new, remove, tag
from ingestion.readers.office.tables import FORM
from ingestion.readers.symbol_fonts import symbols_of
from ingestion.readers.tables.headers import is_form

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_new = partial(new, _WORD)


def read(raw: RawDocument, limits: Limits) -> Content:
    package, writer = Package(raw, limits), Writer(raw)
    root = _rewritten(package, package.main, writer)
    parts = {package.main: root}
    for kind in ("footnotes", "endnotes", "styles"):
        for part in package.linked(package.main, kind):
            usual_name = posixpath.join(posixpath.dirname(package.main), f"{kind}.xml")
            parts[part] = parts[usual_name] = _rewritten(package, part, writer)
    styles = Styles(package)
    _label_paragraphs(root, styles, Numbering(package, styles))
    for part in (package.main, *package.linked(package.main, "styles")):  # Or the library would label them again.
        etree.strip_elements(parts[part], "{*}numPr", "{*}outlineLvl", "{*}name")
    _add_comments(package, root, writer)
    # A letterhead does not make a document of pasted scans readable.
    if _words(root) or not (writer.pictures or writer.logos or writer.objects):
        for body in root.iterchildren("{*}body"):
            body.append(_margins(package))
    writer.write(package.repacked(parts), "docx")
    return package.finish(writer.builder, writer.warnings())


def _rewritten(package: Package, part: str, writer: Writer) -> Element:
    root = package.xml(part)
    _accept_changes(root)
    _fill_in_forms(root)
    if part == package.main:
        _mark_forms(root, Styles(package))
    _restyle(root)
    for link in root.iter("{*}hyperlink"):  # As a field, it keeps its `#anchor` and can move to another part.
        if target := package.target(part, link):
            link.tag = _WORD + "fldSimple"
            link.set(_WORD + "instr", f'HYPERLINK "{target}" \\l "{attribute(link, "anchor")}"')
    for drawing in reversed(list(root.iter("{*}drawing", "{*}pict", "{*}object"))):
        _spell(drawing, _unpack_drawing(package, part, drawing, writer))
    for each in list(root.iter("{*}sym", "{*}noBreakHyphen", "{*}ruby")):
        _spell(each, _character(each))
    for font in root.iterfind(".//{*}r/{*}rPr/{*}rFonts"):  # In Wingdings a typed ü is a tick.
        if symbols := symbols_of(attribute(font, "ascii")):
            for text in next(font.iterancestors("{*}r")).iterchildren("{*}t"):
                text.text = (text.text or "").translate(symbols)
    for table in root.iter("{*}tbl"):
        if is_on(child(table, "tr", "trPr", "tblHeader")):  # An empty second one tells this from the library's guess.
            table.insert(0, _new("tr", _new("trPr", _new("tblHeader")), _new("tc")))
    writer.objects += len(root.findall(".//{*}altChunk"))
    return root


def _accept_changes(root: Element) -> None:
    rows = [row for row in root.iter("{*}tr") if child(row, "trPr", "del") is not None]
    ended = [paragraph for paragraph in root.iter("{*}p") if child(paragraph, "pPr", "rPr", "del") is not None]
    etree.strip_elements(root, "{*}del", "{*}moveFrom", "{*}rt")
    for each in (*rows, *(paragraph for paragraph in ended if paragraph.find(".//{*}r") is None)):
        remove(each)  # A deleted item gives up its number.


def _fill_in_forms(root: Element) -> None:
    """The library shows a control's prompt, and drops a form field's value and a table row that is in a control."""
    for control in list(root.iter("{*}sdt")):
        box, runs = child(control, "sdtPr", "checkbox"), control.findall(".//{*}r")
        if box is not None and runs:
            runs[0].addprevious(_run(check_box(is_on(child(box, "checked")))))
        if box is not None or is_on(child(control, "sdtPr", "showingPlcHdr")):
            for run in runs:
                remove(run)
    for start in list(root.iter("{*}fldChar")):
        if (field := child(start, "ffData")) is not None:
            start.addprevious(_new("t", text=_value(field)))
    etree.strip_elements(root, "{*}sdtPr", "{*}sdtEndPr")
    etree.strip_tags(root, "{*}sdt", "{*}sdtContent", "{*}customXml", "{*}AlternateContent", "{*}Choice")


def _value(field: Element) -> str:
    if (box := child(field, "checkBox")) is not None:
        state = child(box, "checked")
        return check_box(is_on(child(box, "default") if state is None else state))
    chosen = integer(attribute(child(field, "ddList", "result")) or attribute(child(field, "ddList", "default")))
    entries = field.findall("{*}ddList/{*}listEntry")
    return attribute(entries[chosen]) if 0 <= chosen < len(entries) else ""


def _mark_forms(root: Element, styles: Styles) -> None:
    """Find tables of labels and values by their looks, which the library does not give."""
    for table in root.iter("{*}tbl"):
        rows = [cells for row in table.iterchildren("{*}tr") if len(cells := row.findall("{*}tc")) > 1]
        if len(rows) < 2 or set(map(len, rows)) not in ({2}, {4}) or styles.sets_off_first_row(table):
            continue
        first, second = ([_look(cell) for cell in row] for row in rows[:2])
        if not _words(rows[0][0]) or set.intersection(*first) - set.intersection(*second):
            continue
        labels = set.intersection(*first[::2], *second[::2]).difference(*first[1::2], *second[1::2])
        if labels or is_form([[_words(cell) for cell in row] for row in rows]):
            rows[0][0].append(_new("p", _new("bookmarkStart", name=FORM)))


def _look(cell: Element) -> set[tuple[str, str]]:
    marks = cell.iter(*("{*}" + name for name in ("b", "i", "u", "caps", "color", "sz", "shd", "pStyle", "rStyle")))
    return {(tag(each), attribute(each, "fill") or attribute(each)) for each in marks if is_on(each)}


def _restyle(root: Element) -> None:
    etree.strip_elements(root, "{*}b", "{*}i")
    for each in list(root.iter("{*}vanish", "{*}vertAlign")):
        if tag(each) == "vanish":
            each.tag = _WORD + "b"
        else:
            each.addnext(_new("i", val="1" if attribute(each) == "superscript" else "0"))


def _character(element: Element) -> str:
    if tag(element) != "sym":
        return _words(element) if tag(element) == "ruby" else "-"
    symbols = symbols_of(attribute(element, "font")) or drawings.SYMBOLS
    return {f"{code:04X}": symbol for code, symbol in symbols.items()}.get(attribute(element, "char").upper(), " ")


def _unpack_drawing(package: Package, part: str, drawing: Element, writer: Writer) -> str:
    """What stands for it in its paragraph. Its text boxes follow the paragraph, which the library would cut in two."""
    anchor = next(drawing.iterancestors("{*}p"), drawing)
    for block in reversed(drawing.findall(".//{*}txbxContent/*")):
        anchor.addnext(block)
    text = " ".join(each.get("string", "") for each in drawing.iter("{*}textpath"))
    if tag(drawing) != "object":
        for _ in drawing.iter("{*}pic", "{*}imagedata"):
            writer.count_picture(drawings.is_large(drawing))
            text = drawings.description(drawing.find(".//{*}docPr"))
    if drawings.has_graphics(drawing):
        text += writer.placeholder(partial(drawings.write_graphics, package, part, drawing, writer.builder))
    writer.objects += len(drawing.findall(".//{*}OLEObject"))
    return f" {text} " if text else ""


def _label_paragraphs(root: Element, styles: Styles, numbering: Numbering) -> None:
    for paragraph in list(root.iter("{*}p")):
        name = styles.name(paragraph)
        if re.fullmatch(r"toc ?\d", name):
            remove(paragraph)  # A table of contents repeats the headings, and would match every question.
            continue
        label, level = numbering.label(paragraph), styles.heading_level(paragraph)
        if level:
            paragraph.append(_new("bookmarkStart", name=f"{HEADING}{level}"))
        elif label is not None:
            styled = re.fullmatch(r"list (?:bullet|number) ([2-9])", name)
            depth = int(styled[1]) - 1 if styled else integer(styles.setting(paragraph, "numPr", "ilvl"))
            paragraph.append(_new("bookmarkStart", name=f"{ITEM}{depth}"))
            label = label.strip() or "-"
        if label and _words(paragraph):
            paragraph.insert(0, _run(f"{label} "))


def _add_comments(package: Package, root: Element, writer: Writer) -> None:
    parts = (_rewritten(package, part, writer) for part in package.linked(package.main, "comments"))
    comments = {attribute(each, "id"): each for part in parts for each in part if _words(each)}
    for reference in root.findall(".//{*}r/{*}commentReference"):
        if (comment := comments.pop(attribute(reference, "id"), None)) is not None:
            author = attribute(comment, "author")
            pieces = [each for line in comment.iter("{*}p") if _words(line) for each in (_run(" "), *line)]
            opening = _run(f" [comment by {author}:" if author else " [comment:")
            next(reference.iterancestors()).addnext(_new("smartTag", opening, *pieces, _run("]")))


def _margins(package: Package) -> Element:
    """Headers and footers, once each: they may hold the only date or version."""
    lines: dict[tuple[str, str], list[Element]] = {}
    for kind in ("header", "footer"):
        for part in package.linked(package.main, kind):
            # A writer of its own, since a letterhead's pictures need no warning.
            for paragraph in _rewritten(package, part, Writer(package.raw)).iter("{*}p"):
                if not PAGE_NUMBER.fullmatch(text := _words(paragraph)):
                    runs = [each for each in paragraph if tag(each) != "pPr"]
                    lines[kind, text] = [_run(f"Page {kind}: "), *runs, _new("r", _new("br"))]
    return _new("p", *(each for line in lines.values() for each in line))


def _words(element: Element) -> str:
    return "".join(each.text or "" for each in element.iter("{*}t")).strip()


def _spell(element: Element, text: str) -> None:
    element.addnext(_new("t", text=text))
    remove(element)


def _run(text: str) -> Element:
    return _new("r", _new("t", text=text))
