"""Move a page's footnotes to the marks that refer to them."""

import re
import unicodedata
from collections import defaultdict

from ingestion.readers.pdf import marks
from ingestion.readers.pdf.geometry import Page, Span
from ingestion.readers.pdf.words import SUPERSCRIPTS
from ingestion.readers.wrapping import SENTENCE_END, join_lines

_LONGEST_REPEATED = 1000
_SIGN = rf"\*{{1,3}}|[†‡]{{1,2}}|[{SUPERSCRIPTS}]{{1,3}}"
_POWER = r"\b(?:[kcdm]?m|ft|yd)(?:\^[23]\b|[²³])|(?<![\w$€£.,])(?<![A-Z]{3} )10\^(?!1\b)\d+"
_MARK = re.compile(
    rf"{_POWER}|(?: ?\^(?P<raised>\d{{1,3}}(?:,\d{{1,3}})*|[a-z])|(?<=[^\s*(])(?P<sign>{_SIGN}))"
    r"(?![\w*]|[.,]\d|[^\[\]]*\]\()"  # The label of a link cannot hold brackets.
)
_START = re.compile(rf"({_SIGN}|(?:\d{{1,3}}|[a-z])(?=[.)]?(?: |$)|[A-Z][a-z]))[.)]? ?(.*)")


def take(page: Page) -> dict[str, str]:
    """Take off the page the notes that it refers to. Gives the words of each, by its mark."""
    spans = sorted(page.spans, key=lambda span: span.order)
    referring = defaultdict(list)
    for span in spans:
        for mark in () if span.fixed else _MARK.finditer(span.text):
            for label in _labels(mark):
                referring[label].append(span)
    found = defaultdict(list)
    for index, span in enumerate(spans):
        start = _START.match(span.text)
        if start and (users := referring.get(label := unicodedata.normalize("NFKC", start[1]))):
            note = _note(spans[index:], users[0]) if _opens_note(span, start[1], users[0], spans) else []
            if words := join_lines(marks.rejoined([start[2], *(each.text for each in note[1:])])) if note else "":
                found[label].append((words, note))
    notes, taken = {}, set[int]()
    for label, [(words, note), *rivals] in found.items():
        if not rivals and (len(referring[label]) == 1 or len(words) <= _LONGEST_REPEATED):
            notes[label] = words
            taken.update(map(id, note))
    # A note that only another note refers to would be lost.
    if any(taken.issuperset(map(id, referring[label])) for label in notes):
        return {}
    page.spans = [span for span in page.spans if id(span) not in taken]
    return notes


def placed(text: str, notes: dict[str, str]) -> str:
    def written(mark: re.Match[str]) -> str:
        if notes.keys().isdisjoint(labels := _labels(mark)):
            return mark[0]
        unknown = ",".join(label for label in labels if label not in notes)
        return (unknown and f"^{unknown}") + "".join(f" [footnote: {notes[each]}]" for each in labels if each in notes)

    return _MARK.sub(written, text)


def named_in(text: str, notes: dict[str, str]) -> list[str]:
    return [f"[footnote: {notes[label]}]" for mark in _MARK.finditer(text) for label in _labels(mark) if label in notes]


def _labels(mark: re.Match[str]) -> list[str]:
    text = mark["raised"] or mark["sign"]
    return unicodedata.normalize("NFKC", text).split(",") if text else []


def _opens_note(span: Span, mark: str, referring: Span, spans: list[Span]) -> bool:
    """A plain number also opens a heading or an item, so it counts only in the small print that ends the page."""
    if span.y <= referring.y or span.fixed:
        return False
    if span.starts_raised or re.fullmatch(_SIGN, mark):
        return True
    is_small = all(each.size < referring.size * 0.95 for each in spans if each.y >= span.y)
    return is_small and not span.text[len(mark) :].lstrip(".) ")[:1].islower()


def _note(spans: list[Span], referring: Span) -> list[Span]:
    """The first span and those that carry it on. Nothing if they are the cells of a row."""
    note = spans[:1]
    for span in spans[1:]:
        last = note[-1]
        step = (span.y - last.y) / span.size
        if abs(step) < 0.6:
            if len(note) > 1 or len(last.text) > 4:
                return []
        else:
            ended = SENTENCE_END.search(last.text)
            opens = span.starts_raised or ((start := _START.match(span.text)) and (ended or not start[2][:1].islower()))
            is_body = ended and span.size > referring.size * 0.95
            if opens or is_body or not 0 < step < 1.7 or abs(span.size - last.size) > 0.5:
                break
        note.append(span)
    return note
