"""One call that routes, screens, resolves and plans a question."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel

from rag_engine.answer import Turn, Usage
from rag_engine.language.dates import today
from rag_engine.language.text import shorten
from rag_engine.models.claude import AnyCase, Claude, read_prompt
from rag_engine.settings import Layer

_MAX_SUB_QUESTIONS = 5
_PROMPT = read_prompt(__file__, "planner.txt")


class Filter(BaseModel):
    key: str
    value: str


class SubQuestion(BaseModel):
    question: str
    priority: int
    needs_earlier: bool


class Plan(BaseModel):
    route: Annotated[Literal["documents", "web", "chitchat", "harmful"], AnyCase]
    standalone: str
    intent: str
    keywords: list[str]
    entities: list[str]
    complexity: Annotated[Literal["simple", "complex"], AnyCase]
    filters: list[Filter]
    sub_questions: list[SubQuestion]
    reply: str
    as_of: str = ""
    layer: Annotated[Layer, AnyCase] = "local"


async def make_plan(
    claude: Claude, usage: Usage, question: str, history: Sequence[Turn], tags: dict[str, list[str]]
) -> Plan:
    earlier = [{"question": shorten(turn.question, 500), "answer": shorten(turn.answer, 600)} for turn in history]
    given = {"today": str(today()), "conversation": earlier, "tags": tags, "message": question}
    plan = await claude.judge(usage, _PROMPT, given, Plan)
    parts = sorted((part for part in plan.sub_questions if part.question.strip()), key=lambda part: part.priority)
    plan.sub_questions = parts[:_MAX_SUB_QUESTIONS]
    plan.filters = [wanted for wanted in plan.filters if wanted.value in tags.get(wanted.key, [])]
    plan.standalone = plan.standalone.strip()
    if not history or not plan.standalone:
        plan.standalone = question
    return plan
