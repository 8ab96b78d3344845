"""The small model writes quiz questions, and marks the replies."""

from typing import Any

from pydantic import BaseModel

from rag_engine.answer import Usage
from rag_engine.models.claude import Claude, SampleCall, read_prompt

EXAMINER_PROMPT = read_prompt(__file__, "examiner.txt")
MARKER_PROMPT = read_prompt(__file__, "marker.txt")


class Written(BaseModel):
    statement: int
    question: str
    answer: str


class Paper(BaseModel):
    questions: list[Written]


class Mark(BaseModel):
    correct: bool
    comment: str


async def write_questions(
    claude: Claude, usage: Usage, topic: str, passages: list[dict[str, Any]], missed: list[int], known: list[int]
) -> list[Written]:
    given = {"topic": topic, "passages": passages, "missed": missed, "known": known}
    return (await claude.judge(usage, EXAMINER_PROMPT, given, Paper)).questions


async def mark_reply(claude: Claude, usage: Usage, question: str, expected: str, evidence: str, reply: str) -> Mark:
    given = {"question": question, "expected": expected, "evidence": evidence, "reply": reply}
    return await claude.judge(usage, MARKER_PROMPT, given, Mark)


_SAMPLE = "The office opens at nine."
_SAMPLE_PASSAGES = [{"title": "Office", "statements": [{"number": 1, "text": _SAMPLE}]}]
SAMPLE_CALLS = [
    SampleCall(
        "examiner", EXAMINER_PROMPT, {"topic": "office", "passages": _SAMPLE_PASSAGES, "missed": [], "known": []}, Paper
    ),
    SampleCall(
        "marker",
        MARKER_PROMPT,
        {"question": "When does the office open?", "expected": "nine", "evidence": _SAMPLE, "reply": "At nine."},
        Mark,
    ),
]
