"""The small model says which claims their passages do not support."""

from collections.abc import Sequence

from pydantic import BaseModel

from rag_engine.answer import Usage
from rag_engine.models.claude import Claude, numbered, read_prompt
from rag_engine.passage import Passage

_PROMPT = read_prompt(__file__, "checker.txt")
_ONE_TRUE_ONE_FALSE = {
    "question": "When is the office open?",
    "passages": [{"number": 1, "title": "Office", "text": "The office opens at nine. It is closed on Sundays."}],
    "claims": [{"number": 1, "text": "The office opens at nine."}, {"number": 2, "text": "It is open on Sundays."}],
}


class Check(BaseModel):
    unsupported: list[int]


async def tells_true_from_false(claude: Claude, usage: Usage) -> bool:
    check = await claude.judge(usage, _PROMPT, _ONE_TRUE_ONE_FALSE, Check)
    return set(check.unsupported) == {2}


async def unsupported_claims(
    claude: Claude, usage: Usage, question: str, claims: Sequence[str], passages: Sequence[Passage]
) -> list[str]:
    listed = [{"number": number, "text": claim} for number, claim in enumerate(claims, 1)]
    given = {"question": question, "passages": numbered(passages), "claims": listed}
    check = await claude.judge(usage, _PROMPT, given, Check)
    by_number = dict(enumerate(claims, 1))
    # A number that names no claim is still an objection, so it counts against the whole answer.
    return [by_number.get(number, " ".join(claims)) for number in sorted(set(check.unsupported))]
