"""Writes an excerpt as a quote, and picks the words of it to stress."""

import re

from rag_engine.answering.excerpts import Excerpt
from rag_engine.language.inline_links import Offsets, without_targets
from rag_engine.language.sentences import Unit, readable
from rag_engine.language.terms import STOP_WORDS

_SENTENCE_CHARACTERS = 600
_LEAD_IN_CHARACTERS = 160
_BEFORE_THE_FACT = 200
_FACT_CHARACTERS = 80
_SURE_MARGIN = -2.0
_BULLET = re.compile(r"^- ")
_WORD = re.compile(r"[$€£¥]?\w(?:\S*[\w%])?")


def quotation(excerpt: Excerpt) -> str:
    table_headers = {unit.header for unit in excerpt.run}
    shown = [unit for unit in excerpt.lead_ins + excerpt.run if unit.text not in table_headers]
    written = ""
    for before, unit in zip([None, *shown], shown, strict=False):
        words = _shortened(excerpt, unit)
        if not before:
            written = _BULLET.sub("", words)
            continue
        between = excerpt.passage.text[before.end : unit.start]
        if "\n" not in between:
            written += (" … " if between.strip() else between) + words
        elif unit.header:
            written += f"\n• {words}"
        else:
            start_of_line = between.rpartition("\n")[2]
            skipped = start_of_line.lstrip(" ")
            indent = " " * (len(start_of_line) - len(skipped))
            written += f"\n{indent}{'… ' if skipped else ''}{_BULLET.sub('• ', words)}"
    return f"“{written}”"


def _shortened(excerpt: Excerpt, unit: Unit) -> str:
    """A long lead-in keeps its end, and a very long sentence the part with the fact. No link is cut."""
    words = readable(unit)
    plain = without_targets(words)
    start = 0
    if unit in excerpt.lead_ins:
        start = len(plain) - _LEAD_IN_CHARACTERS
    elif unit == excerpt.best.unit and excerpt.best.span and len(plain) > _SENTENCE_CHARACTERS:
        start = excerpt.best.span.start - _BEFORE_THE_FACT
    start = max(0, start)
    if start and (space := plain.find(" ", start, start + 30)) > 0:
        start = space + 1
    end = min(len(plain), start + _SENTENCE_CHARACTERS)
    first, last = Offsets(words).around(start, end)
    return f"{'… ' if start else ''}{words[first:last]}{'…' if end < len(plain) else ''}"


def fact_in(excerpt: Excerpt) -> str | None:
    """The words that the reader marked, if it was sure enough and they are few enough to catch the eye."""
    text, span = excerpt.best.text, excerpt.best.span
    if not span or span.margin < _SURE_MARGIN or span.end - span.start > _FACT_CHARACTERS:
        return None
    words = list(_WORD.finditer(text))
    marked = [number for number, word in enumerate(words) if word.end() > span.start and word.start() < span.end]
    if not marked:
        return None
    first, last = marked[0], marked[-1]
    if first > 0 and _is_figure_and_unit(words[first - 1], words[first]):
        first -= 1
    if last + 1 < len(words) and _is_figure_and_unit(words[last], words[last + 1]):
        last += 1
    fact = text[words[first].start() : words[last].end()]
    return None if "\n" in fact else fact


def _is_figure_and_unit(figure: re.Match[str], unit: re.Match[str]) -> bool:
    """The reader often marks only one half of "25 days"."""
    are_neighbours = figure.string[figure.end() : unit.start()] == " "
    return are_neighbours and figure[0][0].isdigit() and figure[0][-1].isdigit() and unit[0] not in STOP_WORDS
