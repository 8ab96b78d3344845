"""The small model says whether the passages are enough to answer from, and what to search for if they are not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel

from rag_engine.answer import Usage
from rag_engine.answering.confidence import DELIVER
from rag_engine.answering.ground.check import as_asked
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.search import Evidence
from rag_engine.answering.write import Verdict
from rag_engine.language.dates import today
from rag_engine.models.claude import AnyCase, Claude, numbered, read_prompt
from rag_engine.passage import Passage

GRADER_PROMPT = read_prompt(__file__, "grader.txt")


class Grade(BaseModel):
    verdict: Annotated[Verdict, AnyCase]
    useful: list[int]
    next_search: str


@dataclass(frozen=True, repr=False)
class Graded:
    verdict: Verdict | None
    """None if the grader was skipped or failed."""
    passages: list[Passage]
    """Those to write from. There are none if they were insufficient."""
    next_search: str = ""
    """Empty if there is to be no further search."""


async def grade_evidence(
    inquiry: Inquiry, claude: Claude, meaning: Interpretation, evidence: Evidence, retries: Sequence[str]
) -> Graded:
    """`retries` are the searches that the grader has asked for so far."""
    trace, passages = inquiry.trace, evidence.passages
    searches = meaning.plan.searches if meaning.plan else []
    # The local score is about one search. It says nothing of a second question, or of what the grader found missing.
    if evidence.confidence >= DELIVER and len(searches) <= 1 and not retries:
        return Graded(None, passages)
    trace.note_shown(passages)
    tried = list(dict.fromkeys([meaning.query.text, *searches, *retries]))
    question = as_asked(inquiry, meaning.query)
    reply = await trace.attempt("grade", grade(claude, trace.usage, question, passages, tried))
    if not reply:
        return Graded(None, passages)
    trace.note("grade", reply.verdict)
    useful = [passage for number, passage in enumerate(passages, 1) if number in reply.useful] or passages
    trace.note_found(passages, "no_answer")  # Those that go to the writer get another reason there.
    if reply.verdict == "sufficient":
        return Graded(reply.verdict, useful)
    next_search = reply.next_search.strip()
    if next_search in tried or len(retries) >= inquiry.settings.answers.rewrites:
        next_search = ""
    return Graded(reply.verdict, useful if reply.verdict == "partial" else [], next_search)


async def grade(
    claude: Claude, usage: Usage, question: str, passages: Sequence[Passage], tried: Sequence[str] = ()
) -> Grade:
    return await claude.judge(usage, GRADER_PROMPT, given_to_grader(question, passages, tried), Grade)


def given_to_grader(question: str, passages: Sequence[Passage], tried: Sequence[str]) -> dict[str, Any]:
    return {"today": str(today()), "question": question, "tried": list(tried), "passages": numbered(passages)}
