"""The small model's verdicts: is the evidence enough, what to search next, which claims are unsupported."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel

from rag_engine.answer import Usage
from rag_engine.answering.plan import AnyCase
from rag_engine.models.claude import Claude
from rag_engine.passage import Passage


class Grade(BaseModel):
    verdict: Annotated[Literal["sufficient", "insufficient"], AnyCase]
    useful: list[int]
    missing: str


class NewQuery(BaseModel):
    query: str


class Check(BaseModel):
    unsupported: list[int]


CONTROL = {
    "question": "When is the office open?",
    "passages": [{"number": 1, "title": "Office", "text": "The office opens at nine. It is closed on Sundays."}],
    "claims": [{"number": 1, "text": "The office opens at nine."}, {"number": 2, "text": "It is open on Sundays."}],
}
"""One true claim and one false, to test the checker with."""


def numbered(passages: Sequence[Passage]) -> list[dict[str, Any]]:
    return [{"number": n, "title": passage.label, "text": passage.text} for n, passage in enumerate(passages, 1)]


async def grade(claude: Claude, usage: Usage, question: str, passages: Sequence[Passage]) -> Grade:
    return await claude.judge(usage, "grader", {"question": question, "passages": numbered(passages)}, Grade)


async def rewrite(
    claude: Claude, usage: Usage, question: str, tried: list[str], keywords: list[str], missing: str
) -> str:
    given = {"question": question, "tried": tried, "keywords": keywords, "missing": missing}
    return (await claude.judge(usage, "rewriter", given, NewQuery)).query.strip() or question


async def tells_true_from_false(claude: Claude, usage: Usage) -> bool:
    return set((await claude.judge(usage, "checker", CONTROL, Check)).unsupported) == {2}


async def unsupported_claims(
    claude: Claude, usage: Usage, question: str, claims: Sequence[str], passages: Sequence[Passage]
) -> list[str]:
    listed = [{"number": n, "text": claim} for n, claim in enumerate(claims, 1)]
    given = {"question": question, "passages": numbered(passages), "claims": listed}
    check = await claude.judge(usage, "checker", given, Check)
    # A number that names no claim is still an objection, so it counts against the whole answer.
    return [claims[n - 1] if 0 < n <= len(claims) else " ".join(claims) for n in sorted(set(check.unsupported))]
