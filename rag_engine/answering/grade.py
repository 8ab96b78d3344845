"""The small model says whether the passages are enough to answer from."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel

from rag_engine.answer import Usage
from rag_engine.models.claude import AnyCase, Claude, numbered, read_prompt
from rag_engine.passage import Passage

GRADER_PROMPT = read_prompt(__file__, "grader.txt")


class Grade(BaseModel):
    verdict: Annotated[Literal["sufficient", "insufficient"], AnyCase]
    useful: list[int]
    missing: str


async def grade(claude: Claude, usage: Usage, question: str, passages: Sequence[Passage]) -> Grade:
    return await claude.judge(usage, GRADER_PROMPT, {"question": question, "passages": numbered(passages)}, Grade)
