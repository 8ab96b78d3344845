"""What a source hands to a reader, and what every reader gives back."""

from dataclasses import dataclass, field
from datetime import date, datetime

from rag_engine.errors import VouchError
from rag_engine.knowledge.graph.addresses import Link

NO_TEXT = "Claude found no text there."


@dataclass(frozen=True)
class Section:
    """The text under one heading, on one page.

    `text` is plain text, in which a link is `[label](target)`. A paragraph is one line, and a blank line separates
    blocks. A list item is a line that starts with `- ` or `1. `, after two spaces for each item that it is under. Its
    further paragraphs are indented likewise. A table is a block of `| cell | cell |` lines; the first holds the column
    headers. A heading with no text and no subheading of its own is kept as a section with empty text.
    """

    headings: tuple[str, ...]
    text: str
    page: int | None = None


@dataclass(frozen=True)
class Transcript:
    """What Claude has made of a file's scanned pages."""

    sections: tuple[Section, ...] = ()
    unreadable: dict[int, str] = field(default_factory=dict)
    """The pages that it gave no text for, and why. They are not sent again."""
    failed: dict[int, str] = field(default_factory=dict)
    """The pages that it may read another time, and why it has not."""


@dataclass(frozen=True)
class RawDocument:
    source: str
    """What identifies it among its origin's documents: an absolute path, a URL or an upload's name."""
    name: str
    """The file name, for detecting the format and for messages. Never a path."""
    data: bytes
    media_type: str | None = None
    """A `Content-Type` value, with its charset if one was declared."""
    url: str | None = None
    """Where a reader can open the original."""
    title: str | None = None
    """Takes the place of the title that the reader finds."""
    modified: date | None = None
    """When it was last changed, if its source tells."""
    touched: datetime | None = None
    """When a file on this machine was last written, moved or replaced."""
    transcript: Transcript = field(default_factory=Transcript)
    scans_for_claude: int = 0
    """How many of its scanned pages Claude may read, from the first on."""


@dataclass(frozen=True)
class Content:
    title: str
    sections: tuple[Section, ...]
    metadata: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    """What was not read, with the cause and the cure."""
    links: tuple[Link, ...] = ()
    next_scan: int | None = None
    """Which of its scanned pages, counted from 1, is the first that Claude has yet to read."""

    @property
    def keywords(self) -> str:
        """Words by which its author wants it to be found."""
        return ", ".join(value for key, value in self.metadata.items() if key.lower() in ("keywords", "tags"))


class Scanned(Exception):
    """A reader has no network, so it stops at the pages that Claude is to read, and is run again afterwards."""

    def __init__(self, pictures: dict[int, str]) -> None:
        self.pictures = pictures
        """A JPEG file in base64 for each page."""


class NoText(VouchError):
    """It is all pictures, and they show no text."""
