"""What lies on top of a page: form fields, typed text, links and crossings-out. None is in the page's own text."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as api

from ingestion.readers.pdf.geometry import Box, Span

_BOXES = (api.FPDF_FORMFIELD_CHECKBOX, api.FPDF_FORMFIELD_RADIOBUTTON)


@dataclass
class Field:
    box: Box
    value: str
    tooltip: str
    name: str
    is_box: bool

    def labelled(self, spans: list[Span]) -> str:
        """A field's own name is often `Text12`, so the words printed before it count for more."""
        before = [span for span in spans if self.box.top < span.middle < self.box.bottom and span.left < self.box.left]
        label = self.tooltip or (max(before, key=lambda span: span.left).text if before else self.name)
        return f"{label.rstrip(':_ ')}: {self.value}" if label else self.value


@dataclass
class Annotations:
    notes: list[str] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    links: list[tuple[Box, str]] = field(default_factory=list)


def string(getter: Callable[..., int], *arguments: object) -> str:
    """Call a pdfium function that first gives a length and then fills a UTF-16 buffer."""
    length = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (length // 2 + 1))()
    getter(*arguments, buffer, length)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0").strip()


def read(document: Any, page: Any, upright: Any) -> Annotations:
    found = Annotations()
    for index in range(api.FPDFPage_GetAnnotCount(page)):
        annotation = api.FPDFPage_GetAnnot(page, index)
        try:
            kind = api.FPDFAnnot_GetSubtype(annotation)
            if api.FPDFAnnot_GetFlags(annotation) & api.FPDF_ANNOT_FLAG_HIDDEN:
                continue
            if kind == api.FPDF_ANNOT_FREETEXT and (note := _entry(annotation, b"Contents")):
                found.notes.append(note)
            elif kind == api.FPDF_ANNOT_WIDGET and (filled := _field(document.formenv, annotation, upright)):
                found.fields.append(filled)
            elif kind == api.FPDF_ANNOT_STRIKEOUT:
                found.struck += _boxes(annotation, upright)
            elif kind == api.FPDF_ANNOT_LINK and (target := _target(document, annotation)):
                found.links += [(box, target) for box in _boxes(annotation, upright)]
        finally:
            api.FPDFPage_CloseAnnot(annotation)
    return found


def _entry(annotation: Any, key: bytes) -> str:
    return string(api.FPDFAnnot_GetStringValue, annotation, key)


def _boxes(annotation: Any, upright: Any) -> list[Box]:
    """One for each line that it covers."""
    corners = []
    quad, whole = api.FS_QUADPOINTSF(), api.FS_RECTF()
    for index in range(api.FPDFAnnot_CountAttachmentPoints(annotation)):
        api.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        corners.append((min(xs), min(ys), max(xs), max(ys)))
    api.FPDFAnnot_GetRect(annotation, whole)
    return [Box(*upright.on_rect(*each)) for each in corners or [(whole.left, whole.bottom, whole.right, whole.top)]]


def _target(document: Any, annotation: Any) -> str:
    action = api.FPDFLink_GetAction(api.FPDFAnnot_GetLink(annotation))
    buffer = ctypes.create_string_buffer(api.FPDFAction_GetURIPath(document, action, None, 0))
    api.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
    return buffer.value.decode("utf-8", "replace")


def _field(form: Any, widget: Any, upright: Any) -> Field | None:
    # Merging or splitting a PDF often leaves the widgets without their form.
    kind = api.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    state = _entry(widget, b"AS")
    is_box = kind in _BOXES or (kind < 0 and bool(state))
    if is_box:
        ticked = api.FPDFAnnot_IsChecked(form, widget) if kind in _BOXES else state != "Off"
        value = "[x]" if ticked else "[ ]"
    else:
        value = _entry(widget, b"V") if kind < 0 else string(api.FPDFAnnot_GetFormFieldValue, form, widget)
    if not value or value == "Off":
        return None
    name = _entry(widget, b"T") or (string(api.FPDFAnnot_GetFormFieldName, form, widget) if form else "")
    return Field(_boxes(widget, upright)[0], value, _entry(widget, b"TU"), name, is_box)
