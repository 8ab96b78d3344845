"""Open a PDF with pdfium, and copy each page's text and ruled lines into plain Python objects."""

import re
import threading
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as api

from ingestion.content import RawDocument
from ingestion.limits import Limits
from ingestion.readers.formats import damaged, locked
from ingestion.readers.pdf import annotations, bidi, graphics, marks, spans, ticks, visibility, words
from ingestion.readers.pdf.geometry import Page, Word
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

# pdfium is not thread-safe even across documents. Its objects are closed under the lock too, not left to the collector.
_LOCK = threading.Lock()
_UNMAPPED = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_PLACEHOLDER_TITLE = re.compile(
    r"^\(?(untitled|anonymous|unspecified|document ?\d*\)?$|microsoft \w+ - |powerpoint presentation)|\.[a-z]{3,4}$",
    re.I,
)


def pages(raw: RawDocument, limits: Limits) -> tuple[list[Page], dict[str, str]]:
    """The pages, and the document's metadata."""
    name = clean(raw.name)
    with _LOCK:
        try:
            document = pdfium.PdfDocument(raw.data)
        except pdfium.PdfiumError as error:
            if error.err_code in (api.FPDF_ERR_PASSWORD, api.FPDF_ERR_SECURITY):
                raise locked(name) from None
            raise damaged(raw) from None
        with closing(document):
            limits.check_pages(name, len(document))
            if document.get_formtype() == api.FORMTYPE_XFA_FULL:
                raise VouchError(f"{name} is a form that only Adobe Reader can show. Print it to PDF and add that.")
            if document.get_formtype() == api.FORMTYPE_ACRO_FORM:
                document.init_forms()
            metadata = {
                key.lower(): annotations.string(api.FPDF_GetMetaText, document, key.encode())
                for key in ("Title", "Author", "Subject", "Keywords")
            }
            metadata = {key: "" if _PLACEHOLDER_TITLE.search(value) else value for key, value in metadata.items()}
            return [_page(document, index) for index in range(len(document))], metadata


def picture(data: bytes, number: int, longest_side: int) -> tuple[Any, float]:
    """The page as an array of BGR pixels, and how many of them make a point."""
    with _LOCK, closing(pdfium.PdfDocument(data)) as document, closing(document[number - 1]) as page:
        scale = longest_side / max(*page.get_size(), 1)
        with closing(page.render(scale=scale)) as bitmap:
            return bitmap.to_numpy()[:, :, :3].copy(), scale


def _page(document: Any, index: int) -> Page:
    page = Page(index + 1)
    try:
        with closing(document[index]) as source, closing(source.get_textpage()) as text:
            items = graphics.items(source)
            by_angle = words.by_angle(text.raw, graphics.inks(items))
            angle = max(by_angle, key=lambda each: len(by_angle[each]), default=0)
            upright = graphics.upright(angle)
            _, page.top, _, page.bottom = upright.on_rect(*source.get_bbox())
            drawing = graphics.read(items, upright)
            page.has_hidden_text = visibility.remove_hidden(by_angle, source, drawing, upright)
            pictured = drawing.pictured / max(source.get_width() * source.get_height(), 1)
            added = annotations.read(document, source, upright)
    except pdfium.PdfiumError:
        return Page(index + 1, damaged=True)
    body = by_angle.pop(angle, [])
    page.notes = [" ".join(span.text for span in spans.of(each, [])) for each in by_angle.values() if each]
    _fill(page, body, drawing, added)
    written = "".join([*(span.text for span in page.spans), *page.notes])
    if len(_UNMAPPED.findall(written)) * 2 > len(written):  # Its fonts do not say which letters their shapes are.
        return Page(index + 1, scanned=True)
    # A scan often has a little real text on top: a page number, or the scanner's stamp.
    page.scanned = (
        (pictured > 0.7 and len(written) < 60)
        or (pictured > 0.2 and len(written) < 12)
        or (not written and (pictured > 0 or drawing.segments > 50))
    )
    return page


def _fill(page: Page, body: list[Word], drawing: graphics.Drawing, added: annotations.Annotations) -> None:
    crossings = marks.crossings(body, drawing.strokes)
    # A line through words must not pass for the end of a table's row.
    page.horizontals = graphics.joined(marks.other_rules(drawing.horizontals, crossings))
    page.verticals = graphics.joined(drawing.verticals)
    body = marks.marked(body, [*crossings, *added.struck], added.links)
    page.links = marks.links(body)
    unplaced = ticks.place(body, [each for each in added.fields if each.is_box])
    page.spans = spans.of(body, page.verticals)
    page.notes += [*added.notes, *(f"{each.value} {each.tooltip or each.name}" for each in unplaced)]
    page.notes += [each.labelled(page.spans) for each in added.fields if not each.is_box]
    if bidi.is_mostly_right_to_left("".join(word.text for word in body)):
        bidi.mirror(page)
