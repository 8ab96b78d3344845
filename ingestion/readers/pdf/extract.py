"""All use of pdfium, apart from annotations: copy each page's text and ruled lines into plain Python objects."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as api

from ingestion.limits import Limits
from ingestion.readers.formats import locked
from ingestion.readers.pdf import annotations
from ingestion.readers.pdf.geometry import Page, Rule, Span
from rag_engine.errors import VouchError

# pdfium is not thread-safe even across documents. Its objects are closed under the lock too, not left to the collector.
_LOCK = threading.Lock()
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_UNMAPPED = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_BOLD = re.compile(rb"bold|black|heavy|demi|cmbx|sfbx", re.I)
_PLACEHOLDER_TITLE = re.compile(
    r"^\(?(untitled|anonymous|unspecified|document ?\d*\)?$|microsoft \w+ - |powerpoint presentation)|\.[a-z]{3,4}$",
    re.I,
)
_WIDEST_SPACE = 1.0  # In ems. Anything wider separates cells or columns.
_MAX_SEGMENTS = 4000  # A path with more is a drawing.


def damaged(name: str) -> VouchError:
    return VouchError(f"{name} is damaged, or is not a PDF. Download or export it again and add that.")


def pages(data: bytes, name: str, limits: Limits) -> tuple[list[Page], dict[str, str]]:
    """The pages, and the document's metadata."""
    with _LOCK:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if error.err_code in (api.FPDF_ERR_PASSWORD, api.FPDF_ERR_SECURITY):
                raise locked(name) from None
            raise damaged(name) from None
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
            by_angle = _words(text.raw)
            angle = max(by_angle, key=lambda each: len(by_angle[each]), default=0)
            upright = _upright(angle)
            _, page.top, _, page.bottom = upright.on_rect(*source.get_bbox())
            pictured, drawn = _graphics(source, upright, page)
            page.spans = _spans(by_angle.pop(angle, []), page.verticals)
            page.notes = [" ".join(span.text for span in _spans(words, [])) for words in by_angle.values()]
            page.notes += annotations.read(document, source, upright, page.spans)
    except pdfium.PdfiumError:
        return Page(index + 1, damaged=True)
    written = "".join([*(span.text for span in page.spans), *page.notes])
    if len(_UNMAPPED.findall(written)) * 2 > len(written):  # Its fonts do not say which letters their shapes are.
        return Page(index + 1, scanned=True)
    # A scan often has a little real text on top: a page number, or the scanner's stamp.
    page.scanned = (
        (pictured > 0.7 and len(written) < 60)
        or (pictured > 0.2 and len(written) < 12)
        or (not written and (pictured > 0 or drawn > 50))
    )
    return page


def _upright(angle: int) -> Any:
    """The transform after which text at this angle runs to the right, with y growing downwards."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return pdfium.PdfMatrix(cos, sin, sin, -cos, 0, 0)


def _words(text: Any) -> dict[int, list[Span]]:
    """Words in drawing order, by the angle at which they are written. Each keeps the space that follows it."""
    by_angle: dict[int, list[Span]] = defaultdict(list)
    box, matrix, font = api.FS_RECTF(), api.FS_MATRIX(), ctypes.create_string_buffer(128)
    word: Span | None = None
    angle, cos, sin = 0, 1.0, 0.0
    for index in range(api.FPDFText_CountChars(text)):
        code = api.FPDFText_GetUnicode(text, index)
        # pdfium reports a hyphen at the end of a line as one of these codes.
        character = "-" if code in (2, 0xFFFE, 0xAD) else chr(code) if code <= 0x10FFFF else "\ufffd"
        if character.isspace():
            if word:
                word.text += " "
            word = None
            continue
        api.FPDFText_GetLooseCharBox(text, index, box)
        x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        if word:
            half = (abs(cos) * (box.right - box.left) + abs(sin) * (box.top - box.bottom)) / 2
            along, across = x * cos + y * sin, x * sin - y * cos
            near = word.left - word.size < along < word.right + half + word.size * 0.3
            if near and abs(across + word.size * 0.3 - word.y) < word.size * 0.3:
                word.text += character
                word.left, word.right = min(word.left, along - half), max(word.right, along + half)
                continue
        api.FPDFText_GetMatrix(text, index, matrix)
        angle = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        size = abs(api.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
        height = abs(cos) * (box.top - box.bottom) + abs(sin) * (box.right - box.left)
        size = max(size if height / 4 < size < height * 4 else height, 1)  # Bitmap fonts misstate their size.
        half = (abs(cos) * (box.right - box.left) + abs(sin) * (box.top - box.bottom)) / 2
        origin_x, origin_y = ctypes.c_double(), ctypes.c_double()
        api.FPDFText_GetCharOrigin(text, index, origin_x, origin_y)
        font.value = b""
        api.FPDFText_GetFontInfo(text, index, font, len(font), None)
        along, baseline = x * cos + y * sin, origin_x.value * sin - origin_y.value * cos
        word = Span(character, along - half, along + half, baseline, size, bool(_BOLD.search(font.value)), index)
        by_angle[angle].append(word)
    return by_angle


def _spans(words: list[Span], verticals: list[Rule]) -> list[Span]:
    spans: list[Span] = []
    for word in words:
        if spans and _continues(last := spans[-1], word, verticals):
            raised = last.y - word.y > last.size * 0.2 and word.size < last.size * 0.9 and word.text[0].isdigit()
            if not last.text.endswith(" "):
                # Without the caret, 25 with footnote 1 would read as 251.
                last.text += "^" if raised else " " if word.left - last.right > last.size * 0.15 else ""
            if len(word.text) > len(last.text):
                last.y, last.size = word.y, word.size
            last.text += word.text
            last.left, last.right = min(last.left, word.left), max(last.right, word.right)
            last.bold &= word.bold
        else:
            spans.append(word)
    for span in spans:
        # pdfium gives characters beyond the basic plane as two surrogates.
        text = span.text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        span.text = text.strip().translate(_LIGATURES)
    return spans


def _continues(span: Span, word: Span, verticals: list[Rule]) -> bool:
    size = max(span.size, word.size)
    if abs(word.y - span.y) > size * 0.5:
        return False
    right_to_left = unicodedata.bidirectional(word.text[0]) in ("R", "AL") and 0 <= span.left - word.right < size
    if not right_to_left and not -size * 0.5 < word.left - span.right < size * _WIDEST_SPACE:
        return False
    return not any(span.right - 1 < rule.at < word.left + 1 and rule.start < word.y < rule.end for rule in verticals)


def _graphics(source: Any, upright: Any, page: Page) -> tuple[float, int]:
    """Record the page's ruled lines. Gives the share of the page under pictures, and the number of path segments."""
    pictured, drawn = 0.0, 0
    horizontals, verticals = [], []
    children = [api.FPDFPage_GetObject(source, index) for index in range(api.FPDFPage_CountObjects(source))]
    pending = [(child, upright) for child in children]
    while pending:
        item, outer = pending.pop()
        kind, own = api.FPDFPageObj_GetType(item), api.FS_MATRIX()
        if kind == api.FPDF_PAGEOBJ_TEXT or not api.FPDFPageObj_GetMatrix(item, own):
            continue
        matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
        if kind == api.FPDF_PAGEOBJ_FORM:
            pending += [
                (api.FPDFFormObj_GetObject(item, at), matrix) for at in range(api.FPDFFormObj_CountObjects(item))
            ]
        elif kind == api.FPDF_PAGEOBJ_IMAGE:
            pictured += abs(matrix.a * matrix.d - matrix.b * matrix.c)
        elif kind == api.FPDF_PAGEOBJ_PATH:
            drawn += api.FPDFPath_CountSegments(item)
            for (x1, y1), (x2, y2) in _edges(item, matrix):
                if abs(y1 - y2) < 1 and abs(x1 - x2) > 3:
                    horizontals.append(Rule(y1, min(x1, x2), max(x1, x2)))
                elif abs(x1 - x2) < 1 and abs(y1 - y2) > 3:
                    verticals.append(Rule(x1, min(y1, y2), max(y1, y2)))
    page.horizontals, page.verticals = _joined(horizontals), _joined(verticals)
    return pictured / max(source.get_width() * source.get_height(), 1), drawn


def _edges(path: Any, matrix: Any) -> Iterator[tuple[tuple[float, float], tuple[float, float]]]:
    count = api.FPDFPath_CountSegments(path)
    x, y = ctypes.c_float(), ctypes.c_float()
    previous = None
    for index in range(count if count <= _MAX_SEGMENTS else 0):
        segment = api.FPDFPath_GetPathSegment(path, index)
        api.FPDFPathSegment_GetPoint(segment, x, y)
        point = matrix.on_point(x.value, y.value)
        if previous and api.FPDFPathSegment_GetType(segment) == api.FPDF_SEGMENT_LINETO:
            yield previous, point
        previous = point


def _joined(rules: list[Rule]) -> list[Rule]:
    """A table's line is often drawn cell by cell, or as a thin box."""
    tracks: list[list[Rule]] = []
    for rule in sorted(rules, key=lambda rule: rule.at):
        if tracks and rule.at - tracks[-1][0].at < 3:
            tracks[-1].append(rule)
        else:
            tracks.append([rule])
    joined: list[Rule] = []
    for track in tracks:
        at = track[0].at
        for rule in sorted(track, key=lambda rule: rule.start):
            if joined and joined[-1].at == at and rule.start < joined[-1].end + 3:
                joined[-1] = Rule(at, joined[-1].start, max(joined[-1].end, rule.end))
            else:
                joined.append(Rule(at, rule.start, rule.end))
    return joined
