"""One call that routes, screens, resolves and plans a question."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel

from rag_engine.answer import Turn, Usage
from rag_engine.language.dates import today
from rag_engine.language.text import shorten
from rag_engine.models.claude import AnyCase, Claude, read_prompt
from rag_engine.settings import EngineSettings, Layer

_MAX_SUB_QUESTIONS = 5
_MAX_SEARCHES = 3
_PROMPT = read_prompt(__file__, "planner.txt")
_ABOUT_VOUCH = read_prompt(__file__, "planner_about_vouch.txt")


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
    searches: list[str]
    intent: str
    entities: list[str]
    complexity: Annotated[Literal["simple", "complex"], AnyCase]
    filters: list[Filter]
    sub_questions: list[SubQuestion]
    reply: str
    as_of: str = ""
    layer: Annotated[Layer, AnyCase] = "local"


async def make_plan(
    settings: EngineSettings,
    claude: Claude,
    usage: Usage,
    question: str,
    history: Sequence[Turn],
    tags: dict[str, list[str]],
) -> Plan:
    earlier = [_earlier_turn(turn) for turn in history]
    given = {"today": str(today()), "conversation": earlier, "tags": tags, "message": question}
    plan = await claude.judge(usage, f"{_PROMPT}\n\n{_about_vouch(settings)}", given, Plan)
    plan.searches = list(dict.fromkeys(filter(None, map(str.strip, plan.searches))))[:_MAX_SEARCHES]
    parts = sorted((part for part in plan.sub_questions if part.question.strip()), key=lambda part: part.priority)
    plan.sub_questions = parts[:_MAX_SUB_QUESTIONS]
    plan.filters = [wanted for wanted in plan.filters if wanted.value in tags.get(wanted.key, [])]
    plan.standalone = plan.standalone.strip()
    if not history or not plan.standalone:
        plan.standalone = question
    return plan


def _earlier_turn(turn: Turn) -> dict[str, str]:
    """With what a follow-up was taken to mean, so that a chain outlives the turn that named its subject."""
    shown = {"question": shorten(turn.question, 500), "answer": shorten(turn.answer, 600)}
    if turn.standalone != turn.question:
        shown["understood_as"] = shorten(turn.standalone, 500)
    return shown


def _about_vouch(settings: EngineSettings) -> str:
    days = settings.privacy.retention_days
    facts = [
        f"The model that writes its answers is {settings.claude.writer_model}.",
        f"It erases conversations after {days} days." if days else "It keeps conversations until someone erases them.",
        "It can search the web, and says when it has." if settings.searches_web else "It does not search the web.",
    ]
    if settings.answers.review_mode == "strict":
        facts.append("Here, every new answer is a draft until a person approves it.")
    if settings.answers.review_mode == "off":
        facts.append("Here, drafts are turned off, so an unsure answer only carries a caution.")
    return "\n- ".join([_ABOUT_VOUCH, *facts])
