"""The small model says which claims do not follow from their passages and why, and whether the question is answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel

from rag_engine.answer import Usage
from rag_engine.answering.ground.claims import Claim, quoted
from rag_engine.answering.ground.facts import evidence_for, invention, unfounded
from rag_engine.language.dates import today
from rag_engine.language.text import shorten
from rag_engine.models.claude import AnyCase, Claude, numbered, read_prompt
from rag_engine.passage import Passage

_PROMPT = read_prompt(__file__, "checker.txt")
_ONE_TRUE_ONE_FALSE = {
    "question": "When is the office open?",
    "passages": [{"number": 1, "title": "Office", "text": "The office opens at nine. It is closed on Sundays."}],
    "claims": [{"number": 1, "text": "The office opens at nine."}, {"number": 2, "text": "It is open on Sundays."}],
}
_REASON_CHARACTERS = 300


class Reason(BaseModel):
    claim: int
    reason: str


class CheckerReply(BaseModel):
    derived: list[Reason]
    unsupported: list[Reason]
    answers: Annotated[Literal["fully", "partly"], AnyCase]


@dataclass(frozen=True)
class Check:
    flaws: list[str]
    """What is wrong with the answer, each in a sentence that names the claim."""
    complete: bool = False
    """Whether the answer settles all that was asked."""


async def tells_true_from_false(claude: Claude, usage: Usage) -> bool:
    reply = await claude.judge(usage, _PROMPT, _ONE_TRUE_ONE_FALSE, CheckerReply)
    return {objection.claim for objection in reply.unsupported} == {2}


async def check_claims(
    claude: Claude, usage: Usage, question: str, claims: Sequence[Claim], passages: Sequence[Passage]
) -> Check:
    stated = dict(enumerate((claim for claim in claims if any(map(str.isalnum, claim.text))), 1))
    listed = [_listed(number, claim, passages) for number, claim in stated.items()]
    given = {"today": str(today()), "question": question, "passages": numbered(passages), "claims": listed}
    reply = await claude.judge(usage, _PROMPT, given, CheckerReply)

    # A number that names no claim is still an objection, so it counts against the whole answer.
    whole_answer = Claim("".join(claim.text for claim in claims))
    flaws = {}
    for objection in reply.unsupported:
        claim = stated.get(objection.claim, whole_answer)
        flaws[objection.claim] = f"{quoted(claim)}: {shorten(objection.reason, _REASON_CHARACTERS)}"
    # Silence does not pass a figure from nowhere. The checker has to show how it follows.
    derived = {working.claim for working in reply.derived if working.reason.strip()}
    for number, claim in stated.items():
        if number not in derived and (flaw := invention(claim, passages, question)):
            flaws.setdefault(number, flaw)
    return Check([flaws[number] for number in sorted(flaws)], complete=reply.answers == "fully")


def _listed(number: int, claim: Claim, passages: Sequence[Passage]) -> dict[str, Any]:
    listed: dict[str, Any] = {"number": number, "text": claim.text.strip()}
    if figures := unfounded(claim.text, evidence_for(claim, passages)):
        listed["figures_not_in_passages"] = figures
    return listed
