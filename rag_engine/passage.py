"""A passage as search returns it."""

from collections.abc import Sequence
from datetime import date
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from rag_engine.language.inline_links import without_targets

UNCLEAR_LAYOUT = "(unclear layout)"
"""The last heading over lines that look like a table, but whose rows and columns the reader could not make out."""
EARLIER_MESSAGE = "(earlier message)"
"""A heading over the mail that a reply quotes, and may correct."""


def breadcrumb(title: str, headings: Sequence[str]) -> str:
    return " › ".join([title, *headings])


class Passage(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: int
    document_id: UUID
    version_id: int
    source: str
    url: str | None
    title: str
    headings: tuple[str, ...]
    page: int | None
    text: str
    dated: date | None = None
    """The date of its version of the document."""
    states_its_date: bool = False
    """Otherwise `dated` is the day on which its file was last saved, or added."""
    preferred: bool = False
    """An admin prefers its document to others."""

    @property
    def label(self) -> str:
        return breadcrumb(self.title, self.headings)

    @property
    def labelled_text(self) -> str:
        """What is ranked, so it leaves out the targets of links."""
        return f"{self.label}\n{without_targets(self.text)}"

    def replies_to(self, other: "Passage") -> bool:
        """Whether the other is earlier mail that is quoted under this."""
        same_mail = self.version_id == other.version_id
        return same_mail and EARLIER_MESSAGE in other.headings and EARLIER_MESSAGE not in self.headings
