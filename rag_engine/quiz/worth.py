"""Tells the statements and blanks that are worth knowing from a document's signposts, examples and history."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from uuid import UUID

from rag_engine.language.figures import currencies_in, dates_in
from rag_engine.language.inline_links import LINK, without_targets
from rag_engine.language.sentences import Unit
from rag_engine.language.terms import terms
from rag_engine.passage import Passage
from rag_engine.quiz.blanks import GAP, Blank
from rag_engine.quiz.figures import CLOCK, figures_of

_CONTENTS = re.compile(r"(?i)\btable of contents\b|^(?:contents|index|on this page|in this section)$|^目录$")
_EXAMPLE = re.compile(r"(?i)^\W*(?:for example|for instance|e\.g\.|(?:examples?|scenarios?|sample)\b)")
_POINTER = re.compile(
    r"(?i)^\W*(?:(?:please|also) )*(?:see|check out|consult the|take a look|click|refer to|read more|learn more)\b"
)
_LEANS_ON_ANOTHER = re.compile(r"(?i)^\W*(?:it|this|that|these|those|they|however|but|and|so|then|otherwise)\b")
_SENTENCE_END = re.compile(r"[.!。！।]\W*$")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_UNIT = re.compile(
    r"(?i)(?: ?\(\d+\))?[ -]?(?:%|percent|(?:\w+[ -]){0,2}?(?:minute|hour|day|night|week|month|year|mile|km|kilomet)|"
    r"[天日周月年元]|小时)"
)
_NUMBERED_THING = re.compile(r"\w [A-Z][A-Za-z]+ #?$|[#(]$")  # "the OWASP Top 10", "in Phase 2"
_EVERYWHERE = 3


class Worth(IntEnum):
    """The best first."""

    QUANTITY = 0
    """An amount, a limit or a deadline."""
    CONTACT = 1
    OTHER_FIGURE = 2
    NAME = 3
    FRAGMENT = 4
    """A quantity in a line that is no sentence, and so may not say what it is for."""


def states_a_fact(unit: Unit, passage: Passage) -> bool:
    """A list of links, a table of contents and a worked example state none."""
    names = [passage.title, *passage.headings]
    if any(_CONTENTS.search(name) for name in names[-2:]) or any(_EXAMPLE.match(name) for name in names[1:]):
        return False
    text = without_targets(unit.text)
    line = passage.text[: unit.end].rpartition("\n")[2]
    if _EXAMPLE.match(line) or _EXAMPLE.match(text) or _POINTER.match(text):
        return False
    return 2 * len(terms(LINK.sub(" ", unit.text))) >= len(terms(text))


def stands_alone(statement: str) -> bool:
    return not _LEANS_ON_ANOTHER.match(statement)


def household_words(passages: Sequence[Passage]) -> set[str]:
    """Words that many of the documents have. A blank for the company's own name would test nothing."""
    documents: dict[UUID, set[str]] = {}
    for passage in passages:
        documents.setdefault(passage.document_id, set()).update(terms(passage.labelled_text))
    counts = Counter(term for own in documents.values() for term in own)
    return {term for term, count in counts.items() if count >= _EVERYWHERE}


def worth(blank: Blank, quote: str, household: set[str]) -> Worth | None:
    """None if nobody needs to know it. `quote` is the statement as the document has it, with its links."""
    answer = blank.answer
    before, _, after = blank.text.rpartition(GAP)
    if "@" in answer or answer.startswith("#"):
        return Worth.CONTACT
    is_statement = bool(_SENTENCE_END.search(quote)) or quote.startswith("|") or ": " in quote
    if not figures_of(answer):
        names_a_page = any(answer in link["label"] for link in LINK.finditer(quote))
        is_step = quote[:1].isdigit()  # Its names are those of buttons and menus.
        if is_statement and not (names_a_page or is_step) and not household.issuperset(terms(answer)):
            return Worth.NAME
        return None
    quantity = Worth.QUANTITY if is_statement else Worth.FRAGMENT
    if currencies_in(f"{before[-4:]}{answer}{after[:8]}") or CLOCK.match(answer):
        return quantity
    if dates_in(answer) or _YEAR.fullmatch(answer):
        if not _YEAR.search(answer + after[:6]):
            return quantity  # It comes back every year.
        return Worth.NAME if is_statement and dates_in(answer) else None
    if _UNIT.match(after):
        return quantity
    if is_statement and not _NUMBERED_THING.search(before):
        return Worth.OTHER_FIGURE
    return None
