"""What the workflow's steps send each other. Each event is taken by one step.

LlamaIndex takes the `repr` of every field at every step, so the large dataclasses have `repr=False`.
"""

from collections.abc import Sequence

from workflows.events import Event, StartEvent

from rag_engine.answer import Answer, Draft, Status, Verification
from rag_engine.answering.grade import Graded
from rag_engine.answering.ground.claims import Claim
from rag_engine.answering.inquiry import Interpretation
from rag_engine.answering.quote import QuoteReason
from rag_engine.answering.research.memory import Memory
from rag_engine.answering.search import Evidence
from rag_engine.answering.write import Brief
from rag_engine.knowledge.scope import Scope
from rag_engine.language.change_questions import ChangeQuestion


class Understand(StartEvent):
    scope: Scope


class _Understood(Event):
    meaning: Interpretation


class _Searched(_Understood):
    evidence: Evidence


class Compare(_Understood):
    asked: ChangeQuestion


class Recall(_Understood):
    pass


class Search(_Understood):
    pass


class MakePlan(_Understood):
    pass


class RecallRephrased(_Searched):
    pass


class Route(_Searched):
    pass


class Grade(_Searched):
    tried: tuple[str, ...] = ()
    """The searches that the grader has asked for."""


class Rewrite(_Searched):
    tried: tuple[str, ...]
    graded: Graded


class Research(_Searched):
    pass


class Survey(_Searched):
    pass


class SearchWeb(_Searched):
    pass


class Write(_Searched):
    brief: Brief
    memory: Memory | None = None

    @property
    def web_answers(self) -> list[Draft]:
        return self.memory.web_answers if self.memory else []


class Ground(Event):
    attempt: Write
    claims: list[Claim]


class Quote(_Searched):
    reason: QuoteReason = "quoting"
    ceiling: float = 1
    """The most that its confidence can be."""
    further: Sequence[Evidence] = ()
    """For the message's further questions."""


class SmallTalk(_Understood):
    pass


class GiveUp(_Searched):
    pass


class Refuse(_Understood):
    pass


class Decide(_Understood):
    draft: Draft
    confidence: float
    status: Status | None = None
    """None leaves it to the confidence."""
    verification: Verification | None = None
    written: bool = False
    """Claude wrote it, so its confidence does not rest on the local models."""


class CheckRejections(_Understood):
    answer: Answer
    written: bool


class Caution(Event):
    answer: Answer
