"""Lets the small model gather evidence with tools, within a limit of rounds, tokens and time."""

import asyncio
from typing import TYPE_CHECKING, Any

from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.research.memory import Memory
from rag_engine.answering.research.tools import Tool, ToolContext, definitions, toolbox, use
from rag_engine.answering.search import Evidence
from rag_engine.models.claude import Claude, as_data, read_prompt
from rag_engine.models.claude_failures import ModelError
from rag_engine.retrieval.sections import readable_tags

if TYPE_CHECKING:
    from anthropic.types import ToolUseBlock

RESEARCHER_PROMPT = read_prompt(__file__, "researcher.txt")
MAX_ROUNDS = 5
_CALLS_A_ROUND = 6


async def research(inquiry: Inquiry, claude: Claude, meaning: Interpretation, first: Evidence) -> Memory:
    """Whatever ends the loop, what it has gathered by then is kept."""
    plan = meaning.plan
    assert plan, "only a plan sends a question to research"
    questions = [meaning.query.text, *(part.question for part in plan.sub_questions)]
    context = ToolContext(inquiry, claude, meaning, Memory(questions, first.tags))
    found = context.remember_search(first)
    try:
        async with asyncio.timeout(inquiry.settings.answers.agent_seconds):
            searches = [context.search(part.question) for part in plan.sub_questions if not part.needs_earlier]
            for evidence in await asyncio.gather(*searches):
                found += [passage for passage in context.remember_search(evidence) if passage not in found]
            task = {
                "question": questions[0],
                "intent": plan.intent,
                "entities": plan.entities,
                "sub_questions": dict(enumerate(questions[1:], 1)),
                "tags": await readable_tags(inquiry.db, meaning.scope.viewer),
                "passages": found,
            }
            inquiry.trace.note("research", await _rounds(context, task))
    except TimeoutError:
        inquiry.trace.note("research", "stopped at the deadline")
    except ModelError as error:
        inquiry.trace.note_failure("research", error)
    return context.memory


async def _rounds(context: ToolContext, task: dict[str, Any]) -> str:
    settings = context.inquiry.settings
    usage = context.inquiry.trace.usage
    tools = toolbox(settings)
    # Thinking blocks are signed against all that precedes them, so the system prompt and tools never change.
    fixed: dict[str, Any] = {"system": RESEARCHER_PROMPT, "tools": definitions(tools)}
    messages: list[Any] = [{"role": "user", "content": as_data(task)}]
    for _ in range(MAX_ROUNDS):
        if usage.input_tokens + usage.output_tokens >= settings.answers.agent_tokens:
            return "stopped at the token budget"
        message = await context.claude.think(usage, messages=messages, **fixed)
        calls = [block for block in message.content if block.type == "tool_use"]
        results = await asyncio.gather(*(_result(context, tools, call, n) for n, call in enumerate(calls)))
        if not calls or context.memory.chosen is not None:
            return "finished"
        messages += [message.to_param(), {"role": "user", "content": results}]
    return f"stopped after {MAX_ROUNDS} rounds"


async def _result(
    context: ToolContext, tools: dict[str, type[Tool]], call: "ToolUseBlock", position: int
) -> dict[str, Any]:
    if position < _CALLS_A_ROUND:
        result, failed = await use(context, tools.get(call.name), call.input)
    else:
        result, failed = f"At most {_CALLS_A_ROUND} calls are run in a round.", True
    detail = call.name if call.name in tools else "unknown"
    if failed:
        detail += " failed"
    context.inquiry.trace.note("tool", detail)
    return {"type": "tool_result", "tool_use_id": call.id, "content": as_data(result), "is_error": failed}
