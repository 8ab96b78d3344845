"""Plain text: hard-wrapped paragraphs are joined; lists and one-record-a-line text keep their lines."""

import re
from itertools import pairwise

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.encoding import decode
from ingestion.readers.tables import delimited
from ingestion.readers.wrapping import BULLET, ITEM, SENTENCE_END, columns, join_lines
from rag_engine.language.text import clean

_UNDERLINE = re.compile(r"={3,}|-{3,}")
_RECORD = re.compile(
    r"\t|\S {3,}\S|\||^[^\s:]+(?: [^\s:]+){0,3}: |^\[?\d+[-/.:]\d+[-/.:]\d+|^\S+ ?= ?\S|\S[,;]\S+[,;]\S"
)
_NARROWEST_WRAP, _WIDEST_WRAP = 30, 135


def read(raw: RawDocument, limits: Limits) -> Content:
    builder = SectionBuilder()
    text, guessed = decode(raw)
    text = clean(text)
    if delimited.is_table(text):
        return delimited.read(raw, limits)
    for block in re.split(r"\n\s*\n", text):
        lines = [line.strip() for line in block.split("\n") if line.strip()]
        if len(lines) > 1 and _UNDERLINE.fullmatch(lines[1]) and abs(len(lines[0]) - len(lines[1])) <= 5:
            builder.heading(1 if lines[1][0] == "=" else 2, lines[0])
            lines = lines[2:]
        builder.lines(BULLET.sub("- ", line) for line in _unwrap(lines))
    return builder.build(raw, warnings=guessed)


def _unwrap(lines: list[str]) -> list[str]:
    width = max(map(columns, lines), default=0)
    if not _NARROWEST_WRAP <= width <= _WIDEST_WRAP:
        return lines
    breaks = [(above, below, _is_full(above, below, width)) for above, below in pairwise(lines)]
    # Records are of similar lengths too. What gives prose away is sentences that run on from line to line.
    run_on = sum(full and _runs_on(above, below) for above, below, full in breaks)
    is_prose = run_on * 3 >= len(breaks) and (len(lines) <= 2 or any(re.search(r"[.!?:。](\s|$)|。", x) for x in lines))
    # So does a line of several sentences with a shorter one left over.
    is_prose |= len(lines) == 2 and bool(re.search(r"[a-z]{3}\. +[A-Z]", lines[0])) and columns(lines[1]) < width * 0.8
    groups = [[lines[0]]]
    for above, below, full in breaks:
        if full and (is_prose or (ITEM.match(groups[-1][0]) and _runs_on(above, below))):
            groups[-1].append(below)
        else:
            groups.append([below])
    return [join_lines(group) for group in groups]


def _is_full(above: str, below: str, width: int) -> bool:
    """Whether the line may have ended only because the next word did not fit."""
    if ITEM.match(below) or (_RECORD.search(above) and _RECORD.search(below)):
        return False
    return columns(above) + 1 + min(columns(below.split()[0]), 30) > width * 0.8


def _runs_on(above: str, below: str) -> bool:
    if SENTENCE_END.search(above):
        return False
    return not (below[0].isupper() or below[0].isdigit()) or (
        above.split()[-1].islower() and bool(re.search(r"\.(\s|$)", below))
    )
