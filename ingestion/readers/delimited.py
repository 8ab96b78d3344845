"""CSV and TSV, whatever the separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers import grid
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.encoding import decode
from ingestion.readers.places import name_places
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

_SEPARATORS = "\t;|,"  # The likelier one is to occur within a cell, the later it comes: the first wins a tie.
_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*(?:\r\n?|\n)', re.I)
_MISPLACED_QUOTE = re.compile(r'"[,;\t|]|[,;\t|]"')
_SAMPLE_LINES = 500
_MOST_FAULTS = 200

csv.field_size_limit(2**31 - 1)  # By default it refuses a cell of over 128 kB.


def read(raw: RawDocument, limits: Limits) -> Content:
    name = clean(raw.name)
    text, guessed = decode(raw)
    text = text.lstrip("\ufeff")
    lines = StringIO(text, newline="").readlines()
    if declared := _DECLARATION.match(text):
        lines[0] = "\n"
    separator = declared[1] if declared else _separator(lines[:_SAMPLE_LINES])
    rows: list[grid.Row] = []
    starts: dict[int, int] = {}
    unclosed: list[int] = []
    for number, (line, fields) in enumerate(_records(lines, separator, unclosed)):
        if cells := {column: cell for column, field in enumerate(fields) if (cell := field.strip())}:
            rows.append(grid.Row(number, cells))
            limits.check_rows(name, len(rows))
            starts[number] = line
        if len(unclosed) > _MOST_FAULTS and len(unclosed) * len(lines) > 2e7:  # Each may cost a pass over the file.
            raise VouchError(
                f"{name} has quotation marks that are never closed, from line {unclosed[0]} on. "
                "Save it again from a spreadsheet program and add that."
            )
    builder = SectionBuilder()
    overlong = [starts[row.number] for row in grid.write(rows, builder)]
    faults = (
        (unclosed, "a quotation mark is never closed", "Close it"),
        (overlong, "more cells than column headers", "Name every column, and quote cells that hold the separator"),
    )
    warnings = [
        f"{name_places(found[:10], 'Line')}{' and more' * (len(found) > 10)} of {name}: {cause}, "
        f"so cells may be under the wrong header. {cure}, then add the file again."
        for found, cause, cure in faults
        if found
    ]
    return builder.build(raw, warnings=[*guessed, *warnings])


def is_table(text: str) -> bool:
    """Whether a text file is a table all through, as a spreadsheet saved as text is."""
    if _DECLARATION.match(text):
        return True
    lines = StringIO(text).readlines()
    separator = _separator(lines[:_SAMPLE_LINES])
    # Prose has a space after its commas, and tabs before its paragraphs and after its bullets.
    if separator not in "\t;," or (separator != "\t" and text.count(separator + " ") * 2 > text.count(separator)):
        return False
    unclosed: list[int] = []
    widths: list[int] = []
    for _, fields in _records(lines, separator, unclosed):
        if not "".join(fields).strip() or (len(fields) == 1 and not widths):
            continue
        is_header = len(fields) > 1 and all(re.search(r"[^\W\d]{2}|^\d{4}$", field) for field in fields)
        if unclosed or not (len(fields) == widths[0] if widths else is_header and max(map(len, fields)) < 60):
            return False
        widths.append(len(fields))
    return len(widths) > 2 and len(widths) * 2 > sum(separator not in line and bool(line.strip()) for line in lines)


def _records(lines: list[str], separator: str, unclosed: list[int]) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the number of its first line. A stray quotation mark does not swallow the lines after it."""
    start = 0
    while start < len(lines):
        resumed = start
        rest = (lines[index] for index in range(resumed, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for fields in reader:
                yield start + 1, fields
                start = resumed + reader.line_num
        except csv.Error:
            line = lines[start].rstrip("\r\n")
            start += 1
            if line.count('"') % 2:
                unclosed.append(start)
                yield start, line.split(separator)
            else:
                yield start, next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str]) -> str:
    """The one that gives the most rows of one width. `csv.Sniffer` is misled by title rows and decimal commas."""
    scores = {separator: _score(lines, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    filled = [line.strip() for line in lines if line.strip()]
    # In one column of names or of amounts, a comma is part of the value.
    is_one_column = (
        best == ","
        and "," not in filled[0]
        and len(filled) > 1
        and (
            all(re.fullmatch(r"[^,\w]*\d[\d.]*(?:,\d+)?[^,]{0,4}", line) for line in filled[1:])
            or (any("," not in line for line in filled[3:]) and not any(re.search(r",\S", line) for line in filled))
        )
    )
    return "\x1f" if is_one_column or scores[best][0] <= 0 else best


def _score(lines: list[str], separator: str) -> tuple[float, int, int]:
    widths = Counter[int]()
    stray = records = 0
    for _, fields in _records(lines, separator, []):
        if len(fields) > 1:
            records += 1
            # Counted in lines, or a separator that tears a cell of several lines apart would gain by it.
            widths[len(fields)] += 1 + sum(field.count("\n") for field in fields)
            # Quotation marks that are left next to another separator were not where this one expects them.
            stray += any(_MISPLACED_QUOTE.search(field) for field in fields)
    return (max(widths.values(), default=0) + widths.total()) / 2 - stray * 0.4, -stray, records
