"""Crossed-out words and links. A PDF does not say which words they are: a line or a box lies over them."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby, pairwise

from ingestion.readers import notation
from ingestion.readers.pdf.geometry import Box, Rule, Word
from ingestion.readers.wrapping import join_lines
from rag_engine.language.inline_links import LINK

_STOPS = ".,;:!? "
_ENDS_STRUCK = re.compile(r"\[struck out: [^\[\]]*\]$")


class _ByHeight:
    def __init__(self, words: list[Word]) -> None:
        self._words = sorted(words, key=lambda word: word.middle)
        self._heights = [word.middle for word in self._words]

    def under(self, box: Box) -> list[Word]:
        level = self._words[bisect_left(self._heights, box.top) : bisect_right(self._heights, box.bottom)]
        return [word for word in level if word.left < box.right and box.left < word.right]


def crossings(words: list[Word], strokes: list[Rule]) -> list[Box]:
    """The strokes that run through the middle of words, and not on across the page as a table's or a chart's may."""
    found = []
    index = _ByHeight(words if strokes else [])
    for stroke in strokes:
        near = index.under(Box(stroke.start, stroke.at - 8, stroke.end, stroke.at + 8))
        if crossed := [word for word in near if abs(word.middle - stroke.at) < word.size * 0.19]:
            size = max(word.size for word in crossed)
            crossed.sort(key=lambda word: word.left)
            overhangs = crossed[0].left - stroke.start, stroke.end - crossed[-1].right
            is_row = any(after.left - before.right > size for before, after in pairwise(crossed))
            # A shorter stroke is the bar of a letter that is drawn as a shape.
            if (min if is_row else max)(overhangs) < size * 1.5 and stroke.end - stroke.start > size * 0.48:
                found.append(Box(stroke.start, stroke.at - size * 0.4, stroke.end, stroke.at + size * 0.4))
    return found


def other_rules(rules: list[Rule], crossed: list[Box]) -> list[Rule]:
    heights = {
        (box.left, box.right, round((box.top + box.bottom) / 2) + off) for box in crossed for off in range(-2, 3)
    }
    return [rule for rule in rules if (rule.start, rule.end, round(rule.at)) not in heights]


def marked(words: list[Word], struck: list[Box], targets: list[tuple[Box, str]]) -> list[Word]:
    """The words with their marks. One that is only partly marked, as `here` in `here.`, is split."""
    if not struck and not targets:
        return words
    index = _ByHeight(words)
    over: dict[int, list[tuple[Box, str]]] = defaultdict(list)
    for box, target in [*((box, "") for box in struck), *targets]:
        for word in index.under(box):
            over[id(word)].append((box, target))
    return [part for word in words for part in (_parts(word, over[id(word)]) if id(word) in over else [word])]


def _parts(word: Word, boxes: list[tuple[Box, str]]) -> list[Word]:
    """A box without a target crosses out."""

    def marks_at(at: int) -> tuple[bool, str]:
        targets = [target for box, target in boxes if box.left <= word.centres[at] <= box.right]
        return "" in targets, max(targets, default="")

    parts = []
    half = (word.right - word.left) / len(word.text) / 2
    for (struck, target), run in groupby(range(len(word.text)), marks_at):
        places = list(run)
        centres = [word.centres[at] for at in places]
        text = "".join(word.text[at] for at in places)
        part = replace(word, text=text, centres=centres, struck=struck, target=target, spaced=False)
        part.left = word.left if min(centres) == min(word.centres) else min(centres) - half * 1.5
        part.right = word.right if max(centres) == max(word.centres) else max(centres) + half * 1.5
        parts.append(part)
    parts[-1].spaced = word.spaced
    return parts


def links(words: list[Word]) -> list[tuple[str, str]]:
    runs = groupby(words, lambda word: word.target)
    return [("".join(word.text + " " * word.spaced for word in run), target) for target, run in runs if target]


def written(text: str, struck: bool, target: str) -> str:
    label = text.rstrip(_STOPS)
    is_part_of_address = target.lower().startswith("mailto:") and ("@" in label or target.endswith(label))
    if target and label and not is_part_of_address:
        text = notation.link(label, target) + text[len(label) :]
    return notation.struck(text) if struck else text


def _ends_in_link(line: str, target: str) -> bool:
    return line.rstrip(_STOPS).endswith(f"]({target})")


def rejoined(lines: Iterable[str]) -> list[str]:
    """The lines, with one mark for a link or a crossing-out that runs on from one to the next."""
    found: list[str] = []
    for line in lines:
        if found and line.startswith(notation.STRUCK) and _ENDS_STRUCK.search(found[-1]):
            found[-1] = join_lines([found[-1][:-1], line.removeprefix(notation.STRUCK)])
        elif found and (link := LINK.match(line)) and _ends_in_link(found[-1], link["target"]):
            label, _, stop = found[-1].rpartition(f"]({link['target']})")
            found[-1] = join_lines([label + stop, line[1:]])
        else:
            found.append(line)
    return found
