"""What every step may read about a question: its fixed context, and how it is understood so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rag_engine.answer import Turn
from rag_engine.answering.matcher import Match
from rag_engine.answering.planner import Plan
from rag_engine.answering.trace import Trace
from rag_engine.knowledge.scope import Scope
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.search import SearchContext
from rag_engine.settings import EngineSettings, Layer
from rag_engine.store.database import Database


@dataclass(frozen=True)
class Inquiry:
    """What stays the same from the first step to the last. Steps add to its trace, and change nothing else."""

    settings: EngineSettings
    db: Database
    search_context: SearchContext
    question: str
    """With the hint at its end, if one was given."""
    without_hint: str | None = None
    """The question alone, if a hint was given."""
    history: Sequence[Turn] = ()
    on_text: Callable[[str], None] | None = None
    reuse: bool = True
    """Whether to heed what reviewers have verified or rejected."""
    trace: Trace = field(default_factory=Trace)


@dataclass(frozen=True, repr=False)
class Interpretation:
    """What the question is taken to mean. It travels in the events, and a step that learns more sends on a copy."""

    query: Query
    scope: Scope
    layer: Layer
    preamble: str = ""
    """Tells the reader which day's documents the answer is from."""
    dated_question: str = ""
    """The question with its date, once the date has left the query."""
    plan: Plan | None = None
    """None without a key, before planning, and if the planner failed."""
    match: Match | None = None
    """The verified answer to this question or a close one."""
