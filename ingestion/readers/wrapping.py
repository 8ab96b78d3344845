"""Undo the line breaks that a page or an editor put into a paragraph."""

import re
from collections.abc import Iterable

BULLET = re.compile(r"^(?:[-*+–]\s+|[•◦▪■●○‣⁃·\uf0a7\uf0b7]\s*)(?=\S)")
ITEM = re.compile(rf"{BULLET.pattern}|^(?:\d{{1,3}}\.|\(?(?:\d{{1,3}}|[a-z])\)|[a-z]\.)\s+\S")
SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)]*$")

# Chinese and Japanese are written without spaces.
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uff60]")


def columns(line: str) -> int:
    """The width of a line in a fixed-width font."""
    return len(line) + len(_UNSPACED.findall(line))


def join_lines(lines: Iterable[str]) -> str:
    parts: list[str] = []
    for line in filter(None, lines):
        if parts:
            end = parts[-1][-2:]
            hyphenated = end[-1] == "-" and end[0].isalnum()
            if not hyphenated and not (_UNSPACED.match(end[-1]) and _UNSPACED.match(line)):
                parts.append(" ")
        parts.append(line)
    return "".join(parts)
