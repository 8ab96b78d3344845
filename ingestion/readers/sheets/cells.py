"""A worksheet's cells as displayed, read a row at a time."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ingestion.readers.formats import damaged
from ingestion.readers.grid import Row
from ingestion.readers.office.package import Element, Package, attribute, child, integer, is_on, tag
from ingestion.readers.sheets.number_formats import BUILT_IN, display

UNCALCULATED = "[formula not calculated]"
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_REPEATS_PER_CELL = 20


class _Style(NamedTuple):
    code: str = ""
    bold: bool = False
    struck: bool = False


def count_rows(package: Package, part: str) -> Iterator[int]:
    """The rows with a value in each stretch of the sheet. Not parsing it makes this many times quicker than reading."""
    with package.open(part) as stream:
        unfinished = b""
        while chunk := stream.read(2**20):
            *rows, unfinished = (unfinished + chunk).split(b"row>")
            yield sum(b"v>" in row or b"is>" in row for row in rows)
            unfinished = b"v>" * (b"v>" in unfinished or b"is>" in unfinished) + unfinished[-3:]


class Cells:
    def __init__(self, package: Package, from_1904: bool) -> None:
        self._package, self._from_1904 = package, from_1904
        shared = package.linked(package.main, "sharedStrings")
        self._strings = [_string(each) for part in shared for each in package.stream(part, "si")]
        sheets = package.linked(package.main, "styles")
        self._styles = {str(at): style for part in sheets for at, style in enumerate(_styles(package.xml(part)))}

    def read(self, part: str) -> tuple[list[Row], list[str]]:
        """The rows that hold something, and the addresses of formulas that were saved without a result."""
        rows: list[Row] = []
        merges, uncalculated, number = [], [], 0
        for element in self._package.stream(part, "row", "mergeCell"):
            if tag(element) == "mergeCell":
                merges.append(element.get("ref", ""))
                continue
            number = integer(element.get("r"), number + 1)
            row, column = Row(number, {}, bold=True), 0
            for cell in element:
                address = cell.get("r")
                column = _column(address.rstrip("0123456789")) if address else column + 1
                if not len(cell):
                    continue
                style = self._styles.get(cell.get("s", "0"), _Style())
                if text := self._value(cell, style).strip():
                    row.cells[column] = f"[struck out: {text}]" if style.struck else text
                    row.bold &= style.bold
                    if text == UNCALCULATED:
                        uncalculated.append(address or f"row {number}")
            if row.cells:
                rows.append(row)
        rows.sort(key=lambda row: row.number)
        _repeat_merged(rows, merges)
        return rows, uncalculated

    def _value(self, cell: Element, style: _Style) -> str:
        kind, parts = cell.get("t", "n"), {tag(each): each for each in cell}
        if "is" in parts:
            return _string(parts["is"])
        stored = parts["v"].text if "v" in parts else None
        if not stored:
            # An empty string is a result, as of =IF(A1, "", "late").
            return UNCALCULATED if "f" in parts and not (kind == "str" and "v" in parts) else ""
        if kind == "s":
            index = integer(stored.strip(), -1)
            if not 0 <= index < len(self._strings):
                raise damaged(self._package.raw)
            return self._strings[index]
        if kind == "b":
            return "TRUE" if stored in ("1", "true") else "FALSE"
        if kind == "d":
            return re.sub(r"T00:00:00(?:\.0+)?Z?$", "", stored).replace("T", " ")
        # A format may hide a value, which is then still better read than lost.
        return (display(stored, style.code, self._from_1904) or display(stored, "")) if kind == "n" else stored


def _string(item: Element) -> str:
    parts = []
    for each in item:  # Not its phonetic guides, which would repeat Japanese text.
        if tag(each) == "t":
            parts.append(each.text or "")
        elif tag(each) == "r" and (text := each.findtext("{*}t")):
            if text.isdigit() and attribute(child(each, "rPr", "vertAlign")) == "superscript":
                text = f"^{text}"
            parts.append(f"[struck out: {text}]" if is_on(child(each, "rPr", "strike")) else text)
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), "".join(parts))


def _styles(root: Element) -> Iterator[_Style]:
    own = root.iterfind("{*}numFmts/{*}numFmt")
    codes = BUILT_IN | {integer(each.get("numFmtId")): each.get("formatCode", "") for each in own}
    fonts = dict(enumerate(root.iterfind("{*}fonts//{*}font")))
    for each in root.iterfind("{*}cellXfs//{*}xf"):
        font = fonts.get(integer(each.get("fontId")))
        yield _Style(
            codes.get(integer(each.get("numFmtId")), ""), is_on(child(font, "b")), is_on(child(font, "strike"))
        )


@lru_cache(maxsize=2**14)
def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters.upper()[:-4:-1]))


def _repeat_merged(rows: list[Row], merges: list[str]) -> None:
    """Repeat a merged cell wherever it covers a row and a column in use, so that every row can be read alone."""
    numbers = [row.number for row in rows]
    columns = sorted({column for row in rows for column in row.cells})
    alone = {row.number for row in rows if len(row.cells) == 1}
    ranges = [
        (int(found[2]), int(found[4]), _column(found[1]), _column(found[3]))
        for each in merges
        if (found := re.fullmatch(r"([A-Z]{1,3})([0-9]{1,7}):([A-Z]{1,3})([0-9]{1,7})", each))
    ]
    # Ranges multiply, so without a budget a small file could fill the memory.
    budget = _REPEATS_PER_CELL * sum(len(row.cells) for row in rows)
    for top, bottom, left, right in ranges:
        first, end = bisect_left(numbers, top), bisect_right(numbers, bottom)
        if first >= end or numbers[first] != top or not (text := rows[first].cells.get(left)):
            continue
        # A banner is a title, and is said once.
        across = [left] if top in alone else columns[bisect_left(columns, left) : bisect_right(columns, right)]
        if (cost := (end - first) * len(across)) <= budget:
            budget -= cost
            rows[first].grouping |= len(across) > 1
            for row in rows[first:end]:
                row.cells.update(dict.fromkeys(across, text))
