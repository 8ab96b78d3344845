"""Text and lines on a page. Distances are in points, and y grows downwards."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise
from statistics import median
from typing import NamedTuple, TypeVar

from rag_engine.language.inline_links import without_targets

_WIDEST_LINE = 400


@dataclass(slots=True)
class Span:
    """Words that follow each other on one baseline with no wide gap."""

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool = False
    order: int = 0
    """Its place in the order in which the file draws its text."""
    fixed: bool = False
    """Whether it is in a fixed-width font."""
    starts_raised: bool = field(default=False, kw_only=True)

    @property
    def middle(self) -> float:
        """The height at which a line would cross it out."""
        return self.y - self.size / 3

    @property
    def first_word_width(self) -> float:
        label = without_targets(self.text)
        return (self.right - self.left) * min(len(label.partition(" ")[0]) + 1, 20) / len(label)


class Ink(Enum):
    PLAIN = auto()
    WHITE = auto()
    NONE = auto()


@dataclass(slots=True)
class Word(Span):
    """Characters that touch each other and look alike."""

    centres: list[float] = field(default_factory=list)
    """Of each character."""
    spaced: bool = False
    """Whether a space follows it."""
    ink: Ink = Ink.PLAIN
    struck: bool = False
    target: str = ""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, span: Span) -> bool:
        return self.left <= (span.left + span.right) / 2 <= self.right and self.top <= span.middle <= self.bottom


@dataclass(frozen=True, slots=True)
class Rule:
    """A horizontal or vertical line that lies `at` one coordinate and runs along the other."""

    at: float
    start: float
    end: float


Extent = tuple[float, float]


@dataclass
class Table:
    rows: list[list[str]]
    columns: list[Extent]
    lines: list[list[Span]]
    unclear: bool
    has_header: bool | None
    has_centred_labels: bool


@dataclass
class Page:
    number: int
    top: float = 0
    bottom: float = 0
    spans: list[Span] = field(default_factory=list)
    horizontals: list[Rule] = field(default_factory=list)
    verticals: list[Rule] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Text outside the flow: form fields, typed annotations and text at an angle."""
    links: list[tuple[str, str]] = field(default_factory=list)
    """Labels and their targets."""
    has_hidden_text: bool = False
    scanned: bool = False
    damaged: bool = False


Line = list[Span]
_Text = TypeVar("_Text", bound=Span)


def lines_of(spans: Iterable[_Text]) -> list[list[_Text]]:
    """Group spans by baseline: top to bottom, and left to right."""
    lines: list[list[_Text]] = []
    for span in sorted(spans, key=lambda span: span.y):
        if lines and span.y - lines[-1][0].y < 0.5 * max(span.size, lines[-1][0].size):
            lines[-1].append(span)
        else:
            lines.append([span])
    return [sorted(line, key=lambda span: span.left) for line in lines]


def merged(line: Line) -> Span:
    main = max(line, key=lambda span: len(span.text))
    text = " ".join(span.text for span in line)
    return Span(text, line[0].left, line[-1].right, main.y, main.size, all(span.bold for span in line), line[0].order)


def laid_out(lines: list[Line]) -> list[str]:
    """The lines with spaces and empty lines for the gaps between their spans."""
    spans = [span for line in lines for span in line]
    unit = max(median((span.right - span.left) / len(without_targets(span.text)) for span in spans), 2)
    margin = min(span.left for span in spans)
    steps = [below[0].y - above[0].y for above, below in pairwise(lines)]
    texts = []
    for line, step in zip(lines, [0, *steps], strict=True):
        if step and step > min(steps) * 1.6:
            texts.append("")
        text = ""
        for span in line:
            column = min(round((span.left - margin) / unit), _WIDEST_LINE)
            text = (text + "  " if text else "").ljust(column) + span.text
        texts.append(text)
    return texts
