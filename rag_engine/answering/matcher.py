"""The small model says whether a reviewer has already answered the question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel

from rag_engine.answer import Usage
from rag_engine.knowledge.verified import Verified
from rag_engine.language.text import shorten
from rag_engine.models.claude import AnyCase, Claude, SampleCall, read_prompt

_PROMPT = read_prompt(__file__, "matcher.txt")


class Likeness(BaseModel):
    verdict: Annotated[Literal["same", "close", "different"], AnyCase]
    number: int


@dataclass(frozen=True)
class Match:
    verified: Verified
    same: bool
    """False if its question is merely close."""


SAMPLE_MATCH = SampleCall(
    "matcher",
    _PROMPT,
    {
        "message": "Hi, how early can I come in?",
        "question": "How early can I come in?",
        "candidates": [{"number": 1, "question": "When does the office open?", "answer": "At nine."}],
    },
    Likeness,
)


async def choose_match(
    claude: Claude, usage: Usage, message: str, question: str, candidates: Sequence[Verified]
) -> Match | None:
    numbered = [
        {"number": number, "question": shorten(verified.question, 1000), "answer": shorten(verified.text, 1500)}
        for number, verified in enumerate(candidates, 1)
    ]
    given = {"message": message, "question": question, "candidates": numbered}
    likeness = await claude.judge(usage, _PROMPT, given, Likeness)
    if likeness.verdict == "different" or not 1 <= likeness.number <= len(candidates):
        return None
    return Match(candidates[likeness.number - 1], same=likeness.verdict == "same")
