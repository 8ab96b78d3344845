"""Imports the rows of a sheet as verified answers, each in a transaction of its own."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal
from uuid import UUID

from pydantic import BaseModel

from bot.chat.features.reviews.writing import Entry, Outcome, Writer, checked_entry, reviewed_place
from rag_engine.errors import VouchError
from rag_engine.language import today
from rag_engine.retrieval import bare_wording


@dataclass
class SheetRow:
    place: str
    """Such as "Row 7"."""
    question: str
    entry: Entry | None = None
    reason: str | None = None
    """Why there is no entry."""
    warnings: list[str] = field(default_factory=list)


class Imported(BaseModel):
    row: str
    question: str
    status: Outcome | Literal["failed"] = "failed"
    id: UUID | None = None
    reason: str | None = None
    warnings: list[str]
    answered: int = 0


async def import_rows(writer: Writer, rows: Iterable[SheetRow], source: str | None) -> AsyncIterator[Imported]:
    services = writer.services
    place = reviewed_place(services, writer.by)
    seen: dict[tuple[str, str], tuple[Entry, Imported]] = {}
    for row in rows:
        result = Imported(row=row.place, question=row.question, reason=row.reason, warnings=row.warnings)
        try:
            if row.entry:
                entry = checked_entry(services, replace(row.entry, source=source, place=place))
                await _import(writer, entry, result, seen)
        except VouchError as error:
            result.reason = str(error)
        yield result


async def _import(
    writer: Writer, entry: Entry, result: Imported, seen: dict[tuple[str, str], tuple[Entry, Imported]]
) -> None:
    keys = {(entry.audience, bare_wording(one)): one for one in (entry.question, *entry.upkeep.wordings)}
    for key in keys.keys() & seen.keys():
        other, earlier = seen[key]
        if other == entry:
            result.status, result.id = "unchanged", earlier.id
            return
        if other.text != entry.text or bare_wording(other.question) == bare_wording(entry.question):
            raise VouchError(f"{earlier.row} has “{keys[key]}” too, and differs. Keep one of the two.")
    saved = await writer.import_entry(entry)
    result.status, result.id, result.answered = saved.status, saved.id, saved.answered
    seen |= dict.fromkeys(keys, (entry, result))
    if entry.upkeep.expires and entry.upkeep.expires < today():
        result.warnings.append(f"Its expiry, {entry.upkeep.expires}, has passed, so it is suspended.")
