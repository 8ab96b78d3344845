"""A question as search takes it, and the rules that tell a follow-up from a new question."""

import re
from dataclasses import dataclass

from rag_engine.retrieval.terms import terms
from rag_engine.text import shorten

_CONTEXT_WEIGHT = 0.5
_CONTEXT_CHARACTERS = 300
_ELLIPTICAL = re.compile(
    r"(?i)^\W*(?:(?:ok|okay|thanks|so|then)\W+)?"
    r"(?:(?:and|or|but|also|what about|how about|what if|same for|even|und|et|y)\b|那|还有|그럼|그러면|では|じゃあ)"
    r"|呢[?？]?$"
)
_POINTS_BACK = re.compile(
    r"\b(?:[Ii]t|[Ii]ts|[Tt]hat|[Tt]his|[Tt]hose|[Tt]hese|[Tt]hey|them|their|he|she|his|her|one)\b"
)


@dataclass(frozen=True)
class Query:
    question: str
    context: str = ""
    """The earlier question that a follow-up leans on."""

    @property
    def text(self) -> str:
        return f"{self.context} {self.question}".strip()

    @property
    def boosts(self) -> dict[str, float]:
        """The terms to search for. What the follow-up adds counts for more than what it inherits."""
        return dict.fromkeys(terms(self.context), _CONTEXT_WEIGHT) | dict.fromkeys(terms(self.question), 1.0)


def is_elliptical(question: str) -> bool:
    """Whether it opens as the continuation of another question: "and for contractors?"."""
    return bool(_ELLIPTICAL.search(question))


def in_context(question: str, previous: str | None) -> Query:
    """The question, tied to the one before it if it cannot stand alone."""
    own = len(set(terms(question)))
    leans = (is_elliptical(question) and own <= 6) or (_POINTS_BACK.search(question) and own <= 3) or own == 0
    return Query(question, shorten(previous, _CONTEXT_CHARACTERS) if previous and leans else "")
