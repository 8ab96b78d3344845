"""Reads groups of terms from a CSV file, one group a row."""

import csv
import re
from io import StringIO
from pathlib import Path

from ingestion.content import RawDocument
from ingestion.readers.encoding import decode
from ingestion.readers.formats import OLE_START, ZIP_START
from rag_engine.errors import VouchError
from rag_engine.retrieval import checked_terms

_MAX_BYTES = 1_000_000
_SEPARATORS = "\t;|,="  # The first wins a tie.
_TERMS = re.compile(
    r"(?i)(?:(?:other|preferred|official|full|short|long|alternat\w+) )?"
    r"(?:terms?|words?|phrases?|names?|forms?|acronyms?|abbreviations?|synonyms?|alias(?:es)?|alternatives?|meanings?"
    r"|means|expansions?|definitions?|stands for|same as|also known as|also called|aka)(?:\W*s\W*)?[ _]*\d*:?"
)
_REMARKS = re.compile(r"(?i)notes?|comments?|descriptions?|examples?|category|owner|source|department|date|id|no\.?|#")

Row = tuple[int, list[str]]
"""A line's number and its cells."""


def read_groups(path: Path) -> tuple[list[list[str]], list[str]]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise VouchError(f"Cannot read {path} ({error.strerror}). Name a CSV file.") from None
    return groups_in(path.name, data)


def groups_in(name: str, data: bytes) -> tuple[list[list[str]], list[str]]:
    """The groups, and warnings of a guessed encoding and of each row that was left out."""
    text, warnings = _text(name, data)
    rows = max((_rows(text, separator) for separator in _SEPARATORS), key=_rows_with_two_cells)
    rows, remarks = _below_header(rows)
    groups = []
    for line, cells in rows:
        try:
            terms = checked_terms(term for n, cell in enumerate(cells) if n not in remarks for term in _split(cell))
        except VouchError as error:
            raise VouchError(f"Line {line} of {name}: {error} Nothing was imported.") from None
        if len(terms) > 1:
            groups.append(terms)
        elif terms:
            warnings.append(f"Line {line} of {name} has only “{terms[0]}”, and was left out.")
    if not groups:
        raise VouchError(f"{name} has no row with two terms. Write one group a row, such as: PTO,annual leave")
    return groups, warnings


def _text(name: str, data: bytes) -> tuple[str, list[str]]:
    if data.startswith((ZIP_START, OLE_START)):
        raise VouchError(f"{name} is a workbook or an archive. Save it as CSV, and import that.")
    if len(data) > _MAX_BYTES:
        raise VouchError(f"{name} is over 1 MB. Split it, and import each part.")
    text, guessed = decode(RawDocument(name, name, data))
    return re.sub(r'(?i)^"?sep=[^\r\n]*', "", text.lstrip("\ufeff")), guessed


def _rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = []
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                rows.append((line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise VouchError(f"Line {line} is not CSV ({error}). Save the file again from a spreadsheet.") from None
    if text.count('"') % 2:
        raise VouchError("The file has a quotation mark that is never closed. Close it, and import the file again.")
    return rows


def _rows_with_two_cells(rows: list[Row]) -> int:
    return sum(len(cells) > 1 for _, cells in rows)


def _below_header(rows: list[Row]) -> tuple[list[Row], set[int]]:
    """The rows below any title and header, and the columns that hold remarks instead of terms."""
    for index, (_, cells) in enumerate(rows[:5]):
        filled = list(filter(None, cells))
        headings = [cell for cell in filled if _TERMS.fullmatch(cell) or _REMARKS.fullmatch(cell)]
        if len(headings) >= 2 and any(map(_TERMS.fullmatch, headings)):
            return rows[index + 1 :], {n for n, cell in enumerate(cells) if cell and not _TERMS.fullmatch(cell)}
    return rows, set()


def _split(cell: str) -> list[str]:
    """A cell may list several terms. The commas of "Diversity, Equity and Inclusion" are part of one."""
    terms: list[str] = []
    for part in re.split(r"[;|=\r\n\v]| / ", cell):
        terms += [part] if re.search(r",.* (?:and|&) ", part) else part.split(",")
    return [term for term in terms if re.search(r"\w", term)]
