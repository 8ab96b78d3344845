"""What a sheet holds, whichever program saved it, and how that is written."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

from ingestion.readers.builder import SectionBuilder
from ingestion.readers.tables import grid
from rag_engine.language.inline_links import linked

_REPEATS_PER_CELL = 20
_MARK = re.compile(r"[-−–+(]?\d[\d\s,.)–-]*")


class Run(NamedTuple):
    text: str
    struck: bool = False
    raised: bool = False


class Area(NamedTuple):
    """Both ends are included."""

    top: int
    bottom: int
    left: int
    right: int


def spelled(runs: Iterable[Run]) -> str:
    parts = []
    for struck, alike in groupby(runs, lambda run: run.struck):
        text = "".join(f"^{run.text}" if run.raised and _MARK.fullmatch(run.text) else run.text for run in alike)
        parts.append(text.replace(words, f"[struck out: {words}]") if struck and (words := text.strip()) else text)
    return "".join(parts).strip()


@dataclass
class Sheet:
    name: str
    hidden: bool
    rows: list[grid.Row] = field(default_factory=list)
    """Those that hold something, in order."""
    merged: list[Area] = field(default_factory=list)
    links: dict[tuple[int, int], str] = field(default_factory=dict)
    """Targets, by row and column."""
    notes: list[str] = field(default_factory=list)

    def add_comment(self, address: str, text: str) -> None:
        if text.strip():
            self.notes.append(f"[comment on {address}: {text}]")

    def write(self, builder: SectionBuilder, base: str | None) -> None:
        """`base` is the workbook's address."""
        self._write_links(builder, base)
        self._repeat_merged()
        builder.heading(2, f"{self.name} (hidden sheet)" if self.hidden else self.name)
        grid.write(self.rows, builder)
        builder.lines(self.notes)

    def _write_links(self, builder: SectionBuilder, base: str | None) -> None:
        rows = {row.number: row.cells for row in self.rows}
        for (number, column), target in self.links.items():
            words = rows.get(number, {}).get(column, "")
            if not words or words.rstrip("/") == target.rstrip("/") or "[struck out: " in words:
                continue
            builder.link(words, target)
            address = unquote(target[7:].partition("?")[0]).strip() if target.lower().startswith("mailto:") else ""
            is_shown = address.lower() in words.lower()
            rows[number][column] = linked(words, target, base) if is_shown else f"{words} ({address})"

    def _repeat_merged(self) -> None:
        """Repeat a merged cell wherever it covers a row and a column in use, so that every row can be read alone."""
        rows = self.rows
        numbers = [row.number for row in rows]
        columns = sorted({column for row in rows for column in row.cells})
        alone = {row.number for row in rows if len(row.cells) == 1}
        # Areas multiply, so without a budget a small file could fill the memory.
        budget = _REPEATS_PER_CELL * sum(len(row.cells) for row in rows)
        for top, bottom, left, right in self.merged:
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
