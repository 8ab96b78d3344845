"""Lets the small model gather evidence with tools, within a limit of rounds, tokens and time."""

import asyncio
from typing import TYPE_CHECKING, Any

from rag_engine.answering.inquiry import Evidence, Inquiry
from rag_engine.answering.planner import Plan
from rag_engine.answering.research.tools import Bench, Memory, Tool, definitions, toolbox, use
from rag_engine.models.claude import Claude, as_data, read_prompt
from rag_engine.models.claude_failures import ModelError
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.sections import readable_tags

if TYPE_CHECKING:
    from anthropic.types import ToolUseBlock

RESEARCHER_PROMPT = read_prompt(__file__, "researcher.txt")
MAX_ROUNDS = 5
_CALLS_A_ROUND = 6


async def research(inquiry: Inquiry, claude: Claude, plan: Plan, first: Evidence) -> Memory:
    """Whatever ends the loop, what it has gathered by then is kept."""
    questions = [inquiry.query.text, *(part.question for part in plan.sub_questions)]
    bench = Bench(inquiry, claude, Memory(questions, first.tags))
    found = bench.remember_search(first)
    try:
        async with asyncio.timeout(inquiry.settings.answers.agent_seconds):
            independent = [Query(part.question) for part in plan.sub_questions if not part.needs_earlier]
            for evidence in await asyncio.gather(
                *(inquiry.gather(query, first.tags, bench.layer) for query in independent)
            ):
                found += [passage for passage in bench.remember_search(evidence) if passage not in found]
            task = {
                "question": questions[0],
                "intent": plan.intent,
                "entities": plan.entities,
                "sub_questions": dict(enumerate(questions[1:], 1)),
                "tags": await readable_tags(inquiry.db, inquiry.scope.viewer),
                "passages": found,
            }
            inquiry.note("research", await _rounds(bench, task))
    except TimeoutError:
        inquiry.note("research", "stopped at the deadline")
    except ModelError as error:
        inquiry.failed("research", error)
    return bench.memory


async def _rounds(bench: Bench, task: dict[str, Any]) -> str:
    settings, usage = bench.inquiry.settings, bench.inquiry.usage
    tools = toolbox(settings)
    # Thinking blocks are signed against all that precedes them, so the system prompt and tools never change.
    fixed: dict[str, Any] = {"system": RESEARCHER_PROMPT, "tools": definitions(tools)}
    messages: list[Any] = [{"role": "user", "content": as_data(task)}]
    for _ in range(MAX_ROUNDS):
        if usage.input_tokens + usage.output_tokens >= settings.answers.agent_tokens:
            return "stopped at the token budget"
        message = await bench.claude.think(usage, messages=messages, **fixed)
        calls = [block for block in message.content if block.type == "tool_use"]
        results = await asyncio.gather(*(_result(bench, tools, call, n) for n, call in enumerate(calls)))
        if not calls or bench.memory.chosen is not None:
            return "finished"
        messages += [message.to_param(), {"role": "user", "content": results}]
    return f"stopped after {MAX_ROUNDS} rounds"


async def _result(bench: Bench, tools: dict[str, type[Tool]], call: "ToolUseBlock", position: int) -> dict[str, Any]:
    if position < _CALLS_A_ROUND:
        result, failed = await use(bench, tools.get(call.name), call.input)
    else:
        result, failed = f"At most {_CALLS_A_ROUND} calls are run in a round.", True
    bench.inquiry.note("tool", (call.name if call.name in tools else "unknown") + (" failed" if failed else ""))
    return {"type": "tool_result", "tool_use_id": call.id, "content": as_data(result), "is_error": failed}
