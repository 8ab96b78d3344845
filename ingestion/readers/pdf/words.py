"""Gather pdfium's characters into words."""

import ctypes
import math
import re
from collections import defaultdict
from functools import lru_cache
from typing import Any

import pypdfium2.raw as api

from ingestion.readers.pdf.geometry import Ink, Word
from ingestion.readers.symbol_fonts import symbols_of

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

_BOLD = re.compile(rb"bold|black|heavy|demi|cmbx|sfbx", re.I)
_FIXED = re.compile(rb"mono(?!type)|courier|consol|menlo|monaco|cmtt|sftt|typewriter|(?<!uni)code|nimbusmon", re.I)
_HYPHENS = (2, 0xFFFE, 0xAD)  # pdfium reports a hyphen at the end of a line as one of these.


def by_angle(text: Any, inks: dict[bytes, Ink]) -> dict[int, list[Word]]:
    """Words in drawing order, by the angle at which they are written."""
    found: dict[int, list[Word]] = defaultdict(list)
    box, font = api.FS_RECTF(), ctypes.create_string_buffer(128)
    word: Word | None = None
    angle, cos, sin, size, baseline = 0, 1.0, 0.0, 0.0, 0.0
    level, height, is_symbol = 0.0, 0.0, False
    for index in range(api.FPDFText_CountChars(text)):
        code = api.FPDFText_GetUnicode(text, index)
        character = "-" if code in _HYPHENS else chr(code) if code <= 0x10FFFF else "\ufffd"
        if character.isspace():
            if word:
                word.spaced = True
            continue
        api.FPDFText_GetLooseCharBox(text, index, box)
        if angle:
            along, half, across, tall = _place(box, cos, sin)
        else:  # The same for upright text, without the cost of a call for each character.
            left, top = box.left, box.top
            half, tall = (box.right - left) / 2, top - box.bottom
            along, across = left + half, tall / 2 - top
        if "0" <= character <= "9" and half < tall * 0.19 and _is_superscript(text, index, tall):
            character = SUPERSCRIPTS[int(character)]
        ink = inks.get(bytes(api.FPDFText_GetTextObject(text, index)), Ink.PLAIN) if inks else Ink.PLAIN
        moved = abs(across - level) + abs(tall - height)
        if word and not word.spaced and ink is word.ink and not is_symbol and not 0xF000 <= code <= 0xF0FF:
            touches = word.left - half - size * 0.15 < along < word.right + half + size * 0.3
            if touches and moved < size * 0.12:  # A raised or lowered character starts a word of its own.
                word.text += character
                word.centres.append(along)
                word.left, word.right = min(word.left, along - half), max(word.right, along + half)
                continue
        if not word or moved > 0.01:
            angle, size, x, y = _setting(text, index)
            cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
            along, half, level, height = _place(box, cos, sin)
            size = max(size if height / 4 < size < height * 4 else height, 1)  # Bitmap fonts misstate their size.
            baseline = x * sin - y * cos
        font.value = b""
        api.FPDFText_GetFontInfo(text, index, font, len(font), None)
        bold, fixed, symbols = _style(font.value)
        is_symbol = bool(symbols)
        character = symbols.get(code, character)
        word = Word(character, along - half, along + half, baseline, size, bold, index, fixed, [along], ink=ink)
        found[angle].append(word)
    return found


def _is_superscript(text: Any, index: int, height: float) -> bool:
    """Some fonts have raised digits of their own, which claim the size and the baseline of the others."""
    left, right, bottom, top, x, y = (ctypes.c_double() for _ in range(6))
    api.FPDFText_GetCharBox(text, index, left, right, bottom, top)
    api.FPDFText_GetCharOrigin(text, index, x, y)
    return height * 0.2 < bottom.value - y.value < height * 0.6


def _place(box: Any, cos: float, sin: float) -> tuple[float, float, float, float]:
    """A character's centre along its line and half its width, then its centre across the line and its height."""
    width, height = box.right - box.left, box.top - box.bottom
    x, y = box.left + width / 2, box.bottom + height / 2
    half = (abs(cos) * width + abs(sin) * height) / 2
    return x * cos + y * sin, half, x * sin - y * cos, abs(cos) * height + abs(sin) * width


def _setting(text: Any, index: int) -> tuple[int, float, float, float]:
    """A character's angle, size and origin."""
    matrix, x, y = api.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    api.FPDFText_GetMatrix(text, index, matrix)
    api.FPDFText_GetCharOrigin(text, index, x, y)
    angle = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360
    size = abs(api.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
    return angle, size, x.value, y.value


@lru_cache(256)
def _style(font: bytes) -> tuple[bool, bool, dict[int, str]]:
    return bool(_BOLD.search(font)), bool(_FIXED.search(font)), symbols_of(font.decode("latin-1"))
