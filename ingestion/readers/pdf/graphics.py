"""What a page draws besides letters: lines and pictures, and the ink of its text."""

import ctypes
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as api

from ingestion.readers.pdf.geometry import Box, Ink, Rule

NEARLY_WHITE = 245
_THIN = 2.5  # A box that is no thicker is a line.
_NEARBY = 16  # Shades that touch are drawn about the same time.
_MAX_WALLS = 300
_MAX_SEGMENTS = 4000  # A path with more is a drawing.


class Item(NamedTuple):
    handle: Any
    kind: int
    to_page: Any
    """The transform of the groups that it is in."""
    transparent: bool


@dataclass
class Drawing:
    horizontals: list[Rule] = field(default_factory=list)
    verticals: list[Rule] = field(default_factory=list)
    strokes: list[Rule] = field(default_factory=list)
    """Lines and thin boxes that are more or less level, and so may cross out text."""
    pictures: list[Box] = field(default_factory=list)
    pictured: float = 0
    """The area under pictures."""
    segments: int = 0


def upright(angle: int) -> Any:
    """The transform after which text at this angle runs to the right, with y growing downwards."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return pdfium.PdfMatrix(cos, sin, sin, -cos, 0, 0)


def items(page: Any) -> list[Item]:
    found = []
    top = pdfium.PdfMatrix(), False
    pending = [(api.FPDFPage_GetObject(page.raw, index), top) for index in range(api.FPDFPage_CountObjects(page))]
    while pending:
        handle, (outer, transparent) = pending.pop()
        if (kind := api.FPDFPageObj_GetType(handle)) == api.FPDF_PAGEOBJ_FORM:
            group = _matrix(handle, outer), transparent or not _fill_colour(handle)[3]
            count = api.FPDFFormObj_CountObjects(handle)
            pending += [(api.FPDFFormObj_GetObject(handle, index), group) for index in range(count)]
        else:
            found.append(Item(handle, kind, outer, transparent))
    return found[::-1]


def inks(page_items: list[Item]) -> dict[bytes, Ink]:
    """The text that may not show, by the address of its object."""
    found = {}
    for handle, _, _, transparent in (item for item in page_items if item.kind == api.FPDF_PAGEOBJ_TEXT):
        mode = api.FPDFTextObj_GetTextRenderMode(handle)
        *colour, opacity = _fill_colour(handle)
        filled = mode == api.FPDF_TEXTRENDERMODE_FILL
        if transparent or mode == api.FPDF_TEXTRENDERMODE_INVISIBLE or (filled and not opacity):
            found[bytes(handle)] = Ink.NONE
        elif filled and min(colour) >= NEARLY_WHITE:
            found[bytes(handle)] = Ink.WHITE
    return found


def read(page_items: list[Item], to_upright: Any) -> Drawing:
    drawing = Drawing()
    shades: list[tuple[Box, int]] = []
    for handle, kind, outer, _ in page_items:
        if kind == api.FPDF_PAGEOBJ_IMAGE:
            matrix = _matrix(handle, outer).multiply(to_upright)
            drawing.pictured += abs(matrix.a * matrix.d - matrix.b * matrix.c)
            drawing.pictures.append(Box(*matrix.on_rect(0, 0, 1, 1)))
        elif kind == api.FPDF_PAGEOBJ_PATH:
            drawing.segments += api.FPDFPath_CountSegments(handle)
            for points in _straight_runs(handle, _matrix(handle, outer).multiply(to_upright)):
                xs, ys = zip(*points, strict=True)
                box = Box(min(xs), min(ys), max(xs), max(ys))
                width, height = box.right - box.left, box.bottom - box.top
                if len(points) in (4, 5) and min(width, height) > _THIN and (colour := _shade(handle)) is not None:
                    shades.append((box, colour))
                    continue
                if width > max(3, height * 2) and height < (12 if len(points) == 2 else _THIN):
                    drawing.strokes.append(Rule(box.top + height / 2, box.left, box.right))
                _add_rules(drawing, points)
    _add_edges(drawing, shades)
    return drawing


def _shade(path: Any) -> int | None:
    """The colour of a shape that is filled and has no outline."""
    filled, outlined = ctypes.c_int(), ctypes.c_int()
    api.FPDFPath_GetDrawMode(path, filled, outlined)
    return None if outlined.value else hash(_fill_colour(path))


def _fill_colour(handle: Any) -> tuple[int, int, int, int]:
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(255)
    api.FPDFPageObj_GetFillColor(handle, red, green, blue, alpha)
    return red.value, green.value, blue.value, alpha.value


def _add_edges(drawing: Drawing, shades: list[tuple[Box, int]]) -> None:
    """A shade's edge is a rule only where the colour changes. Word shades a cell once, and then each of its lines."""
    walls = joined(drawing.verticals)[:_MAX_WALLS]
    for index, ((left, top, right, bottom), colour) in enumerate(shades):
        beside = [wall.at for wall in walls if wall.start < top + 1 and bottom - 1 < wall.end]
        if beside and beside[0] < left < beside[-1] and all(min(abs(x - left), abs(x - right)) > 3 for x in beside):
            continue  # A highlight inside a ruled cell.
        alike = [box for box, other in shades[max(index - _NEARBY, 0) : index + _NEARBY] if other == colour]
        x, y = (left + right) / 2, (top + bottom) / 2
        for edge, outside in ((top, top - 0.3), (bottom, bottom + 0.3)):
            if not any(box.left <= x <= box.right and box.top <= outside <= box.bottom for box in alike):
                drawing.horizontals.append(Rule(edge, left, right))
        for edge, outside in ((left, left - 0.3), (right, right + 0.3)):
            if not any(box.left <= outside <= box.right and box.top <= y <= box.bottom for box in alike):
                drawing.verticals.append(Rule(edge, top, bottom))


def _matrix(handle: Any, outer: Any) -> Any:
    own = api.FS_MATRIX()
    api.FPDFPageObj_GetMatrix(handle, own)
    return pdfium.PdfMatrix.from_raw(own).multiply(outer)


def _straight_runs(path: Any, matrix: Any) -> Iterator[list[tuple[float, float]]]:
    count = api.FPDFPath_CountSegments(path)
    x, y = ctypes.c_float(), ctypes.c_float()
    points: list[tuple[float, float]] = []
    for index in range(count if count <= _MAX_SEGMENTS else 0):
        segment = api.FPDFPath_GetPathSegment(path, index)
        api.FPDFPathSegment_GetPoint(segment, x, y)
        if api.FPDFPathSegment_GetType(segment) != api.FPDF_SEGMENT_LINETO:
            if len(points) > 1:
                yield points
            points = []
        points.append(matrix.on_point(x.value, y.value))
    if len(points) > 1:
        yield points


def _add_rules(drawing: Drawing, points: list[tuple[float, float]]) -> None:
    for (x1, y1), (x2, y2) in pairwise(points):
        if abs(y1 - y2) < 1 and abs(x1 - x2) > 3:
            drawing.horizontals.append(Rule(y1, min(x1, x2), max(x1, x2)))
        elif abs(x1 - x2) < 1 and abs(y1 - y2) > 3:
            drawing.verticals.append(Rule(x1, min(y1, y2), max(y1, y2)))


def joined(rules: list[Rule]) -> list[Rule]:
    """A table's line is often drawn cell by cell, or as a thin box."""
    tracks: list[list[Rule]] = []
    for rule in sorted(rules, key=lambda rule: rule.at):
        if tracks and rule.at - tracks[-1][0].at < 3:
            tracks[-1].append(rule)
        else:
            tracks.append([rule])
    whole: list[Rule] = []
    for track in tracks:
        at = track[0].at
        for rule in sorted(track, key=lambda rule: rule.start):
            if whole and whole[-1].at == at and rule.start < whole[-1].end + 3:
                whole[-1] = Rule(at, whole[-1].start, max(whole[-1].end, rule.end))
            else:
                whole.append(Rule(at, rule.start, rule.end))
    return whole
