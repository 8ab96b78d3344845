"""What people typed onto a PDF: form fields and text boxes. Neither is in the page's own text."""

import ctypes
from collections.abc import Callable
from typing import Any

import pypdfium2.raw as api

from ingestion.readers.pdf.geometry import Span

_TICKED = (api.FPDF_FORMFIELD_CHECKBOX, api.FPDF_FORMFIELD_RADIOBUTTON)


def string(getter: Callable[..., int], *arguments: object) -> str:
    """Call a pdfium function that first gives a length and then fills a UTF-16 buffer."""
    length = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (length // 2 + 1))()
    getter(*arguments, buffer, length)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0").strip()


def read(document: Any, page: Any, upright: Any, spans: list[Span]) -> list[str]:
    notes = []
    for index in range(api.FPDFPage_GetAnnotCount(page)):
        annotation = api.FPDFPage_GetAnnot(page, index)
        try:
            kind = api.FPDFAnnot_GetSubtype(annotation)
            if api.FPDFAnnot_GetFlags(annotation) & api.FPDF_ANNOT_FLAG_HIDDEN:
                continue
            if kind == api.FPDF_ANNOT_FREETEXT:
                notes.append(string(api.FPDFAnnot_GetStringValue, annotation, b"Contents"))
            elif kind == api.FPDF_ANNOT_WIDGET:
                notes.append(_field(document.formenv, annotation, upright, spans))
        finally:
            api.FPDFPage_CloseAnnot(annotation)
    return [note for note in notes if note]


def _field(form: Any, widget: Any, upright: Any, spans: list[Span]) -> str:
    # Merging or splitting a PDF often leaves the widgets without their form.
    kind = api.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind in _TICKED:
        value = "ticked" if api.FPDFAnnot_IsChecked(form, widget) else ""
    elif kind < 0:
        value = string(api.FPDFAnnot_GetStringValue, widget, b"V")
    else:
        value = string(api.FPDFAnnot_GetFormFieldValue, form, widget)
    if not value or value == "Off":
        return ""
    label = string(api.FPDFAnnot_GetStringValue, widget, b"TU") if kind != api.FPDF_FORMFIELD_RADIOBUTTON else ""
    label = label or _printed_label(widget, upright, spans, follows=kind in _TICKED)
    label = label or string(api.FPDFAnnot_GetStringValue, widget, b"T")
    if not label and form:
        label = string(api.FPDFAnnot_GetFormFieldName, form, widget)
    return f"{label.rstrip(':_ ')}: {value}" if label else value


def _printed_label(widget: Any, upright: Any, spans: list[Span], follows: bool) -> str:
    """A field's own name is often `Text12`. The label of a tick box usually follows it; any other comes before."""
    box = api.FS_RECTF()
    api.FPDFAnnot_GetRect(widget, box)
    left, top, right, bottom = upright.on_rect(box.left, box.bottom, box.right, box.top)
    beside = sorted((span for span in spans if top < span.y - span.size / 3 < bottom), key=lambda span: span.left)
    after = [span.text for span in beside if follows and left < span.left < right + 3 * span.size]
    before = [span.text for span in reversed(beside) if span.left < left]
    return next(iter(after + before), "")
