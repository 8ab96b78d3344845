"""The sentences, list items and table rows of a passage, each of which can be contradicted on its own."""

import re
from dataclasses import dataclass

from rag_engine.language.effective_dates import effective_date
from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import Unit, lead_ins, readable, units
from rag_engine.passage import Passage

_MIN_CHARACTERS, _MAX_CHARACTERS = 10, 600
_LETTERHEAD = re.compile(r"(?i)\W*(?:date|(?:last )?(?:updated|reviewed|revised)|version|author|from|to|cc)\W*:")
_BULLET = re.compile(r"^(?:-|\d{1,9}[.)]) ")


@dataclass(frozen=True)
class Claim:
    """A text for a judge, from a document or from anywhere else."""

    text: str
    label: str = ""
    """What says what it is about: its title and headings, or the question that it answers."""


@dataclass(frozen=True)
class Statement:
    passage: Passage
    unit: Unit

    @property
    def text(self) -> str:
        return without_targets(readable(self.unit))

    @property
    def statement(self) -> str:
        """As people are shown it: a list item comes with the words that announce it."""
        in_context = self.claim_in_context
        return self.text if in_context == self.claim else in_context.text

    @property
    def start(self) -> int:
        return plain_start(self.passage, self.unit)

    @property
    def claim(self) -> Claim:
        return Claim(_BULLET.sub("", self.text), self.passage.label)

    @property
    def claim_in_context(self) -> Claim:
        """A list item may say nothing without the sentence that announces it."""
        above = [without_targets(unit.text) for unit in lead_ins(self.passage.text, self.unit)[-1:]]
        announcing = [_BULLET.sub("", text) for text in above if text.endswith((":", "："))]
        return Claim(" ".join([*announcing, self.claim.text]), self.passage.label)


Pair = tuple[Statement, Statement]
"""The new statement, and the one that it contradicts."""


def plain_start(passage: Passage, unit: Unit) -> int:
    """Where it begins in the passage without its targets, which is the text that the passage's hash stands for."""
    return len(without_targets(passage.text[: unit.start]))


def statements_in(passage: Passage) -> list[Statement]:
    """All but a table's header, which is read with each of its rows."""
    found = units(passage.text)
    headers = {unit.header for unit in found}
    return [Statement(passage, unit) for unit in found if unit.text not in headers]


def rules_in(passage: Passage) -> list[Statement]:
    """Those that can be true or false: no question, no lead-in to a list, and no run of text too long to be one."""
    return [
        one
        for one in statements_in(passage)
        if _MIN_CHARACTERS <= len(text := one.text) <= _MAX_CHARACTERS
        and not text.endswith(("?", "？", ":", "："))
        and not _is_about_its_document(text)
    ]


def _is_about_its_document(text: str) -> bool:
    dated = effective_date(text)
    return bool(_LETTERHEAD.match(text) or (dated and dated.of_the_document))
