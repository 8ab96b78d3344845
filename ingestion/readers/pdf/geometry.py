"""Text and lines on a page. Distances are in points, and y grows downwards."""

from collections.abc import Iterable
from dataclasses import dataclass, field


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


@dataclass(frozen=True, slots=True)
class Rule:
    """A horizontal or vertical line that lies `at` one coordinate and runs along the other."""

    at: float
    start: float
    end: float


@dataclass
class Table:
    rows: list[list[str]]
    top: float
    left: float
    right: float
    bold_header: bool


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
    scanned: bool = False
    damaged: bool = False


Line = list[Span]


def lines_of(spans: Iterable[Span]) -> list[Line]:
    """Group spans by baseline: top to bottom, and left to right."""
    lines: list[Line] = []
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
