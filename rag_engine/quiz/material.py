"""The statements that a quiz may ask about, and how the learner did on each before."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import readable, units
from rag_engine.language.terms import coverage, jaccard, terms
from rag_engine.language.text import normalise
from rag_engine.passage import Passage
from rag_engine.quiz.records import Attempt

_PASSAGES = 12
_LONGEST = 400
# The cross-encoder's verdicts on a passage that lacks the topic's words. It gives about -11 to what is unrelated.
_ABOUT, _RELATED = 0, -6
_SAME_STATEMENT = 0.5
_PREAMBLE = re.compile(r"(?i)^(?:me\s+)?(?:on|about)\s+")
_GENERIC = frozenset(terms("policy rules process procedure guide guidelines basics company"))


@dataclass(eq=False)
class Statement:
    passage: Passage
    quote: str
    text: str
    last: Attempt | None = None

    @property
    def missed(self) -> bool:
        return bool(self.last and self.last.missed)


def subject_of(topic: str) -> set[str]:
    words = set(terms(topic)) or set(terms(topic.upper()))  # "it" is the topic "IT".
    return words - _GENERIC or words


async def passages_about(engine: Engine, topic: str, viewer: Viewer) -> list[Passage]:
    """Search always finds something, so this keeps only what has the topic's words, or means the same."""
    topic = _PREAMBLE.sub("", topic)
    subject = dict.fromkeys(subject_of(topic), 1.0)
    if not terms(topic):
        topic = topic.upper()
    hits = await engine.search(topic, viewer, _PASSAGES, layer="local")

    def judged_above(logit: float) -> list[Passage]:
        return [hit.passage for hit in hits if hit.logit is not None and hit.logit > logit]

    clear = judged_above(_ABOUT)
    found = [hit.passage for hit in hits if hit.passage in clear or coverage(subject, hit.passage.labelled_text) > 0.5]
    return found or judged_above(_RELATED)


def statements_in(passages: Sequence[Passage], attempts: Sequence[Attempt]) -> list[Statement]:
    found: dict[str, Statement] = {}  # Passages overlap, and documents repeat each other.
    for passage in passages:
        cut = units(passage.text)
        headers = {unit.header for unit in cut}
        for unit in cut:
            text = without_targets(readable(unit)).removeprefix("- ")
            if unit.text not in headers and len(text) <= _LONGEST and not text.endswith(("?", "？", ":")):
                found.setdefault(normalise(text), Statement(passage, unit.text, text))
    for attempt in attempts:
        if statement := found.get(normalise(attempt.statement)) or _rewritten(attempt, list(found.values())):
            statement.last = attempt
    return list(found.values())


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
