"""Read scanned pages with RapidOCR, if the `ocr` extra is installed. Its models come in its wheel."""

from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any

from ingestion.readers.pdf import extract
from ingestion.readers.pdf.geometry import Page, Span

_PIXELS = 2000  # The engine shrinks anything larger.
_SURE = 0.9
_LEGIBLE = 0.75
_NOISE = 0.5
_INK = 160
_MARGIN = 100  # Pixels.


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def recognise(data: bytes, pages: list[Page]) -> list[int]:
    """Put the text on each scanned page that is legible. Gives their numbers."""
    return [page.number for page in pages if page.scanned and _fill(page, *extract.picture(data, page.number, _PIXELS))]


@cache
def _engine() -> Any:
    import joblib
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            # Turning single lines would hide that a page is upside down, and leave the lines in reverse order.
            "Global.use_cls": False,
            "Global.text_score": 0.0,
            "EngineConfig.onnxruntime.intra_op_num_threads": joblib.cpu_count(),  # Within a container's CPU quota.
        }
    )


def _fill(page: Page, picture: Any, scale: float) -> bool:
    import numpy

    picture = _cropped_if_sparse(picture)
    best, spans, height = 0.0, list[Span](), 0
    for quarter_turns in (0, 2, 1, 3):
        turned = numpy.ascontiguousarray(numpy.rot90(picture, quarter_turns))
        confidence, found = _lines(turned, scale)
        if confidence > best:
            best, spans, height = confidence, found, len(turned)
        if best >= _SURE or confidence < 0:
            break
    if best < _LEGIBLE:
        return False
    # A box's height varies with the letters in it, so only a much taller line is in larger type.
    body = median(span.size for span in spans)
    for span in spans:
        span.size = span.size if span.size > body * 1.5 else body
    page.spans, page.top, page.bottom, page.scanned = spans, 0, height / scale, False
    page.horizontals, page.verticals = [], []
    return True


def _cropped_if_sparse(picture: Any) -> Any:
    """The engine overlooks a single line on a page that is otherwise blank."""
    rows, columns = (picture.min(axis=2) < _INK).nonzero()
    if not len(rows):
        return picture
    top, left = max(rows.min() - _MARGIN, 0), max(columns.min() - _MARGIN, 0)
    cropped = picture[top : rows.max() + _MARGIN, left : columns.max() + _MARGIN]
    return cropped if cropped.size * 10 < picture.size else picture


def _lines(picture: Any, scale: float) -> tuple[float, list[Span]]:
    """The lines, and the confidence that they are right and upright: negative if nothing looks like text."""
    result = _engine()(picture)
    if not getattr(result, "txts", None):
        return -1, []
    spans: list[Span] = []
    sure = length = 0.0
    for box, text, score in zip(result.boxes / scale, result.txts, result.scores, strict=True):
        (left, top), (right, bottom) = box.min(axis=0).tolist(), box.max(axis=0).tolist()
        extent = max(right - left, bottom - top)
        length += extent
        if right - left > bottom - top or len(text) < 3:
            sure += score * extent
        if text.strip() and score >= _NOISE:
            size = max(float(box[3][1] - box[0][1]) * 0.8, 1)  # Along one edge, since a scan is often askew.
            spans.append(Span(text.strip(), left, right, (top + bottom) / 2, size, order=len(spans)))
    return (sure / length if spans else 0), spans
