"""The day on which a document was last changed, which its citations show unless it states an effective date."""

from collections.abc import Mapping
from datetime import date
from email.utils import parsedate_to_datetime

from rag_engine.language.dates import day_of, read_day, today
from rag_engine.store.database import Database

# Not `date`, which most site generators take for the day of first publication.
_FIELDS = ("updated", "last_updated", "last_modified", "last_modified_at", "lastmod", "modified")
_EARLIEST = date(1990, 1, 1)  # Archives and build tools give every file a fixed time in 1970, 1980 or 1985.

# The earliest day that is known for this text. Copying or checking out a file renews its time, and changes nothing.
_RECORD = """
UPDATE versions SET modified = %(day)s
WHERE id = %(version)s AND %(day)s < coalesce(modified, recorded_at::date + 1)
"""


def day_of_header(last_modified: str) -> date | None:
    try:
        return day_of(parsedate_to_datetime(last_modified))
    except (ValueError, OverflowError):
        return None


def day_of_timestamp(seconds: float) -> date | None:
    try:
        return date.fromtimestamp(seconds)  # noqa: DTZ012 - Days are those of this machine.
    except (ValueError, OverflowError, OSError):
        return None


async def record_modified(db: Database, version: int, metadata: Mapping[str, str], by_source: date | None) -> None:
    """The document's own word counts first, then its source's. With neither, it is the day on which Vouch saw it."""
    stated = [read_day(value) for key, value in metadata.items() if key.lower().replace("-", "_") in _FIELDS]
    believable = (day for day in [*stated, by_source] if day and _EARLIEST <= day <= today())
    await db.execute(_RECORD, {"version": version, "day": next(believable, today())})
