"""Reads a sheet of questions and answers. A row that cannot be read is named, and holds up no other."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, timedelta

from bot.chat.features.reviews.imports import SheetRow
from bot.chat.features.reviews.writing import Entry, checked_owner
from ingestion.content import RawDocument
from ingestion.readers.notation import STRUCK
from ingestion.readers.rows import Row, Table, read_tables
from ingestion.readers.sheets.cells import UNCALCULATED
from rag_engine.audience import parse_audience
from rag_engine.errors import VouchError
from rag_engine.knowledge import Upkeep
from rag_engine.language import AmbiguousDay, clean, typed_day

MAX_SHEET_BYTES = 20_000_000
_COLUMNS = {
    "question": r"q|(?:main |faq )?questions?(?: text)?|frage|pregunta|问题|質問|질문",
    "answer": r"a|(?:verified |approved )?(?:answers?|reply|response)(?: text)?"
    r"|antwort|réponse|respuesta|答案|回答|답변",
    "wordings": r"(?:(?:further|other|more) )?(?:wordings?|phrasings?|variants?|variations?|alternatives?)"
    r"|also asked as|(?:other|similar|alternat\w+) (?:questions?|wordings?|phrasings?)",
    "owner": r"owners?(?: id)?|owned by",
    "expires": r"(?:expir\w+|valid (?:until|to|through)|review by)(?: date| on| at)?",
    "audience": r"audience",
}
_NOT_PART_OF_A_NAME = re.compile(r"\(.*?\)|[\W\d_]+")
_BETWEEN_WORDINGS = re.compile(r"[\n|;]|(?<=[?？]),?\s+")
_NOTHING = re.compile(r"(?i)[-–—]*|never|none|null|n/?a|no expiry")
_EXCEL_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!)")
_EXCEL_DAY_ZERO = date(1899, 12, 30)


def read_sheet(raw: RawDocument, audience: str, *, day_first: bool | None) -> tuple[list[SheetRow], list[str]]:
    """The rows, and warnings about the file. `audience` is for the rows that name none."""
    if len(raw.data) > MAX_SHEET_BYTES:
        raise VouchError(f"{clean(raw.name)} is over 20 MB. Split it, and import each part.")
    tables, warnings = read_tables(raw, _is_header)
    if not tables:
        raise VouchError(f"{clean(raw.name)} has no header. Put Question and Answer above those two columns.")
    rows = []
    for table in tables:
        columns = {column: _column(heading) for column, heading in table.header.items()}
        if unknown := [table.header[column] for column, name in columns.items() if not name]:
            warnings.append(f"These columns were not read: {', '.join(unknown)}.")
        for name in sorted(_COLUMNS.keys() - {"wordings", "question"}):
            if list(columns.values()).count(name) > 1:
                raise VouchError(f"{clean(raw.name)} has several columns for the {name}. Rename all but one.")
        rows += [_read_row(table, columns, row, audience, day_first) for row in table.rows]
    if not rows:
        raise VouchError(f"{clean(raw.name)} has no rows below its header. Check that it is the right file.")
    return rows, warnings


def _column(heading: str) -> str | None:
    name = " ".join(_NOT_PART_OF_A_NAME.sub(" ", heading).lower().split())
    return next((column for column, pattern in _COLUMNS.items() if re.fullmatch(pattern, name)), None)


def _is_header(cells: Iterable[str]) -> bool:
    return {"question", "answer"} <= set(map(_column, cells))


def _read_row(
    table: Table, columns: Mapping[int, str | None], row: Row, audience: str, day_first: bool | None
) -> SheetRow:
    cells: dict[str, str] = {}
    for column, name in sorted(columns.items()):
        if name == "question" and name in cells:
            name = "wordings"
        if name:
            cells[name] = f"{cells.get(name, '')}\n{row.cells.get(column, '')}".strip()
    read = SheetRow(f"Row {row.number} of {table.name}" if table.name else f"Row {row.number}", cells["question"])
    try:
        _check(table, row, cells)
        if cells.get("audience"):
            audience = parse_audience(re.sub(r"^\w+", lambda kind: kind[0].lower(), cells["audience"]))
        read.entry = Entry(cells["question"], cells["answer"], _upkeep(cells, read.warnings, day_first), audience)
    except VouchError as error:
        read.reason = str(error)
    return read


def _check(table: Table, row: Row, cells: Mapping[str, str]) -> None:
    if row.fault:
        raise VouchError(row.fault)
    if not table.name and max(row.cells) > max(table.header):
        raise VouchError("It has more cells than the header. Put quotation marks around a cell with the separator.")
    for name in ("question", "answer"):
        if not cells[name]:
            raise VouchError(f"It has no {name}. Fill that in, or delete the row.")
        if STRUCK in cells[name]:
            raise VouchError(f"Its {name} has struck-out text. Delete that, or the row.")
        if cells[name] == UNCALCULATED or _EXCEL_ERROR.fullmatch(cells[name]):
            raise VouchError(f"Its {name} is a formula with no result. Write the text in its place.")


def _upkeep(cells: Mapping[str, str], warnings: list[str], day_first: bool | None) -> Upkeep:
    """An empty cell clears what an earlier import set, and a missing column leaves it."""
    cells = {name: "" if _NOTHING.fullmatch(text) else text for name, text in cells.items()}
    upkeep = Upkeep()
    if "wordings" in cells:
        upkeep.wordings = _BETWEEN_WORDINGS.split(cells["wordings"])
    if "expires" in cells:
        upkeep.expires = _day(cells["expires"], day_first) if cells["expires"] else None
    if "owner" in cells:
        try:
            upkeep.owner = checked_owner(cells["owner"])
        except VouchError as error:  # Sheets name people as people do, and the answer is of use without an owner.
            warnings.append(f"The owner was not set. {error}")
    return upkeep


def _day(text: str, day_first: bool | None) -> date:
    if re.fullmatch(r"[4-7]\d{4}(?:[.,]\d+)?", text):  # A date cell that has lost its format.
        return _EXCEL_DAY_ZERO + timedelta(days=int(text[:5]))
    try:
        return typed_day(text, "The expiry", day_first=day_first)
    except AmbiguousDay as error:
        advice = "Or choose the order for the whole import: in its form, or with --day-first or --month-first."
        raise VouchError(f"{error} {advice}") from None
