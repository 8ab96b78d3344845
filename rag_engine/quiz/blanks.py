"""Makes questions with no language model, by blanking out a statement's figures and names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

from rag_engine.language.figures import currencies_in, dates_in, numbers_in, spelled_numbers_in
from rag_engine.language.terms import terms
from rag_engine.quiz.figures import CLOCK
from rag_engine.quiz.marks import gives_away

GAP = "_____"
_LEAST_CONTEXT = 2
# Links, masked secrets, footnotes, list numbers and cross-references are nothing to learn.
_NO_FACT = re.compile(
    r"https?://\S+|\[[^\]]*\]|^\W*\d+(?:\.\d+)*(?:[.)]| [-–])\s"
    r"|(?i:\b(?:section|chapter|page|figure|table|step)|§) ?\d[\d.]*"
)
_CODE = re.compile(r"\b[A-Z]+[-_]?\d{3,}\b")
_ADDRESS = re.compile(r"\b[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?<!\S)#[a-z][\w-]+")
_CAPITALISED = r"\p{Lu}[\p{L}\p{M}]+(?:[-'’]\p{Lu}\p{L}+)*"
_NAME = regex.compile(rf"(?<![\w'’./-]){_CAPITALISED}(?: (?:of )?{_CAPITALISED})*(?![\w/-])")
_SENTENCE_START = re.compile(r"(?:^[\W\d]*|[.!?:;|\n]\s+|[\"“(])$")
# Around a figure, these make it part of something longer: a word, a range, a version.
_ALONE = r"(?<![A-Za-z\d])(?<![A-Za-z\d][-–/.,:]){}(?:st|nd|rd|th)?(?![A-Za-z\d])(?![-–/.,:]\d)"


class Blank(NamedTuple):
    text: str
    answer: str


def blanks(statement: str, label: str) -> list[Blank]:
    """Each question that the statement gives, names last. `label` says what it is about, and is shown with it."""
    found = []
    taken = [match.span() for match in _NO_FACT.finditer(statement)]
    for start, end in _key_facts(statement):
        if any(start < other_end and other_start < end for other_start, other_end in taken):
            continue
        taken.append((start, end))
        answer, rest = statement[start:end], statement[:start] + GAP + statement[end:]
        if len(terms(rest)) >= _LEAST_CONTEXT and not gives_away(text := f"{label}: {rest}", answer):
            found.append(Blank(text, answer))
    return found


def _key_facts(text: str) -> Iterator[tuple[int, int]]:
    """Of two that overlap, the earlier one is the fact: a date comes before its day."""
    for match in _ADDRESS.finditer(text):
        yield match.span()
    wholes = [*_places(text, [date.rstrip(".") for date in dates_in(text)])]
    wholes += [match.span() for pattern in (CLOCK, _CODE) for match in pattern.finditer(text)]
    written = list(numbers_in(text) | spelled_numbers_in(text, small=False))
    numbers = [span for span in _places(text, written) if not any(a <= span[0] < b for a, b in wholes)]
    yield from sorted(wholes + numbers, key=lambda span: (span[0], -span[1]))
    for name in _NAME.finditer(text):
        start, end = name.span()
        first, _, rest = name[0].partition(" ")
        if _SENTENCE_START.search(text[:start]):
            if terms(first.lower()) or not rest or rest.startswith("of "):
                continue  # Its capital says nothing.
            start += len(first) + 1  # "The Finance Director"
        currency = len(name[0]) == 3 and (currencies_in(name[0]) or re.search(r"\d", text[max(0, start - 2) : end + 2]))
        if not currency and not text.startswith(":", end) and not text.isupper():
            yield start, end


def _places(text: str, figures: list[str]) -> Iterator[tuple[int, int]]:
    for figure in figures:
        yield from (match.span() for match in re.finditer(_ALONE.format(re.escape(figure)), text))
