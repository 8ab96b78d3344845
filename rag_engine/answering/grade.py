"""The small model says whether the passages are enough to answer from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel

from rag_engine.answer import Usage
from rag_engine.answering.confidence import DELIVER
from rag_engine.answering.search import Evidence
from rag_engine.answering.trace import Trace
from rag_engine.models.claude import AnyCase, Claude, numbered, read_prompt
from rag_engine.passage import Passage
from rag_engine.retrieval.query import Query

GRADER_PROMPT = read_prompt(__file__, "grader.txt")


class Grade(BaseModel):
    verdict: Annotated[Literal["sufficient", "insufficient"], AnyCase]
    useful: list[int]
    missing: str


@dataclass(frozen=True)
class Insufficient:
    missing: str


async def useful_passages(
    trace: Trace, claude: Claude, query: Query, evidence: Evidence, rewritten: bool
) -> list[Passage] | Insufficient:
    """All of the passages, if the evidence is clear-cut or the grader fails."""
    passages = evidence.passages
    # A rewritten query can match a passage well and still miss the question, so its evidence is never clear-cut.
    if evidence.confidence >= DELIVER and not rewritten:
        return passages
    trace.note_shown(passages)
    graded = await trace.attempt("grade", grade(claude, trace.usage, query.text, passages))
    if not graded:
        return passages
    trace.note("grade", graded.verdict)
    if graded.verdict == "insufficient":
        return Insufficient(graded.missing)
    return [passage for number, passage in enumerate(passages, 1) if number in graded.useful] or passages


async def grade(claude: Claude, usage: Usage, question: str, passages: Sequence[Passage]) -> Grade:
    return await claude.judge(usage, GRADER_PROMPT, {"question": question, "passages": numbered(passages)}, Grade)
