"""The statements that a quiz may ask about, and how the learner did on each before."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import readable, units
from rag_engine.language.terms import coverage, jaccard, terms
from rag_engine.language.text import normalise
from rag_engine.passage import Passage, breadcrumb
from rag_engine.quiz.blanks import Blank, blanks
from rag_engine.quiz.records import Attempt
from rag_engine.quiz.worth import Worth, household_words, states_a_fact, worth
from rag_engine.retrieval.subjects import names_the_library

_PASSAGES = 30
_LONGEST = 400
# The cross-encoder's verdicts on a passage that lacks the topic's words. It gives about -11 to what is unrelated.
_ABOUT, _RELATED = 0, -6
_SAME_STATEMENT = 0.5
_PREAMBLE = re.compile(r"(?i)^(?:me\s+)?(?:on|about)\s+")
_LIST_MARK = re.compile(r"^(?:-|\d+[.)]) ")
_GENERIC = frozenset(terms("policy rules process procedure guide guidelines basics company"))


@dataclass(eq=False)
class Statement:
    passage: Passage
    quote: str
    text: str
    blanks: dict[Blank, Worth] = field(default_factory=dict)
    """The questions that it gives with no model, the best first."""
    last: Attempt | None = None

    @property
    def missed(self) -> bool:
        return bool(self.last and self.last.missed)


class Material(NamedTuple):
    passages: list[Passage]
    background: list[Passage]
    """A wider sample of the library, which shows what goes without saying there."""


def subject_of(topic: str) -> set[str]:
    if names_the_library(topic):
        return set()
    words = set(terms(topic)) or set(terms(topic.upper()))  # "it" is the topic "IT".
    return words - _GENERIC or words


async def material_about(engine: Engine, topic: str, viewer: Viewer) -> Material:
    """Search always finds something, so this keeps only what has the topic's words, or means the same."""
    topic = _PREAMBLE.sub("", topic)
    if names_the_library(topic):
        sample = [hit.passage for hit in await engine.search(topic, viewer, _PASSAGES, layer="global")]
        return Material(sample, sample)
    subject = dict.fromkeys(subject_of(topic), 1.0)
    if not terms(topic):
        topic = topic.upper()
    hits = await engine.search(topic, viewer, _PASSAGES, layer="local")

    def judged_above(logit: float) -> list[Passage]:
        return [hit.passage for hit in hits if hit.logit is not None and hit.logit > logit]

    clear = judged_above(_ABOUT)
    found = [hit.passage for hit in hits if hit.passage in clear or coverage(subject, hit.passage.labelled_text) > 0.5]
    return Material(found or judged_above(_RELATED), [hit.passage for hit in hits])


def statements_in(material: Material, attempts: Sequence[Attempt], subject: set[str]) -> list[Statement]:
    found: dict[str, Statement] = {}  # Passages overlap, and documents repeat each other.
    for passage in material.passages:
        cut = units(passage.text)
        headers = {unit.header for unit in cut}
        for unit in cut:
            text = _LIST_MARK.sub("", without_targets(readable(unit)))
            if unit.text in headers or len(text) > _LONGEST or text.endswith(("?", "？", ":")):
                continue
            if states_a_fact(unit, passage):
                found.setdefault(normalise(text), Statement(passage, unit.text, text))
    household = household_words(material.background)
    for each in found.values():
        each.blanks = _blanks_worth_asking(each, subject, household)
    for attempt in attempts:
        if statement := found.get(normalise(attempt.statement)) or _rewritten(attempt, list(found.values())):
            statement.last = attempt
    return list(found.values())


def _blanks_worth_asking(statement: Statement, subject: set[str], household: set[str]) -> dict[Blank, Worth]:
    """The topic itself is never the answer."""
    found = {}
    label = breadcrumb(statement.passage.title, statement.passage.headings[-2:])
    for blank in blanks(statement.text, label):
        value = worth(blank, statement.quote, household)
        if value is not None and not subject.issuperset(terms(blank.answer)):
            found[blank] = value
    return dict(sorted(found.items(), key=lambda pair: pair[1]))


def _rewritten(attempt: Attempt, statements: Sequence[Statement]) -> Statement | None:
    """What took the place of the statement when its document changed."""
    before = set(terms(attempt.statement))

    def likeness(statement: Statement) -> float:
        return jaccard(before, set(terms(statement.text)))

    nearby = [
        statement
        for statement in statements
        if (statement.passage.document_id, statement.passage.headings) == (attempt.document_id, attempt.headings)
        and statement.passage.version_id != attempt.version_id
    ]
    best = max(nearby, key=likeness, default=None)
    if best and likeness(best) >= _SAME_STATEMENT:
        return best
    return None
