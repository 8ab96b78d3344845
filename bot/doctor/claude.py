"""The key and both models, by each kind of call that Vouch makes. The calls hold none of the company's text."""

from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from bot.doctor.finding import Finding
from bot.settings import Settings
from rag_engine.answer import Usage
from rag_engine.answering.grade import GRADER_PROMPT, Grade
from rag_engine.answering.ground.checker import tells_true_from_false
from rag_engine.answering.ground.claims import cited_passages
from rag_engine.answering.planner import make_plan
from rag_engine.answering.research.loop import RESEARCHER_PROMPT
from rag_engine.answering.research.tools import definitions, toolbox
from rag_engine.answering.rewrite import REWRITER_PROMPT, NewQuery
from rag_engine.answering.search_web import WEB_PROMPT, WEB_TOOL
from rag_engine.answering.write import Brief, write
from rag_engine.knowledge.graph.extraction import EXTRACTOR_PROMPT, Findings
from rag_engine.models.claude import Claude, as_data, numbered
from rag_engine.models.claude_failures import Declined, ModelError, ServiceError
from rag_engine.passage import Passage
from rag_engine.quiz.examiner import EXAMINER_PROMPT, MARKER_PROMPT, Mark, Paper

_QUESTION = "When does the office open?"
_PASSAGE = Passage(
    id=1,
    document_id=UUID(int=0),
    version_id=1,
    source="office.md",
    url=None,
    title="Office",
    headings=(),
    page=None,
    text="The office opens at nine.",
)
_STATEMENTS = [{"title": _PASSAGE.title, "statements": [{"number": 1, "text": _PASSAGE.text}]}]
# The planner and the checker have checks of their own. A test fails if the source has a schema that is not tried.
_SCHEMAS: dict[str, tuple[str, dict[str, Any], type[BaseModel]]] = {
    "grader": (GRADER_PROMPT, {"question": _QUESTION, "passages": numbered([_PASSAGE])}, Grade),
    "rewriter": (
        REWRITER_PROMPT,
        {"question": _QUESTION, "tried": [_QUESTION], "keywords": [], "missing": "The hour."},
        NewQuery,
    ),
    "extractor": (EXTRACTOR_PROMPT, {"passages": numbered([_PASSAGE])}, Findings),
    "examiner": (EXAMINER_PROMPT, {"topic": "office", "passages": _STATEMENTS, "missed": [], "known": []}, Paper),
    "marker": (
        MARKER_PROMPT,
        {"question": _QUESTION, "expected": "nine", "evidence": _PASSAGE.text, "reply": "At nine."},
        Mark,
    ),
}
_PLAIN = "If ANTHROPIC_BASE_URL is a local server, set VOUCH_CITATION_MODE=plain. Otherwise set {} to a current model."
_DECLINED = "A harmless request can trip a safety filter. Run this again, and if it repeats set {} to another model."
_TOO_WEAK = "The server works, but its model does not follow Vouch's instructions. Set {} to a stronger model."

Probe = Callable[[Claude], Awaitable[str]]
"""Makes its calls and says what the model did, or raises `ModelError`."""


async def check(settings: Settings) -> AsyncIterator[Finding]:
    if not (key := settings.claude.api_key):
        for name in ("claude-writer", "claude-planner"):
            yield Finding(name, "skipped", "ANTHROPIC_API_KEY is not set, so Vouch answers by quoting.")
        return
    of_writer: dict[str, Probe] = {"writer": _writer, "streaming": _streaming}
    if settings.answers.web_search:
        of_writer["web"] = _web
    of_planner: dict[str, Probe] = {"planner": _planner, "checker": _checker, "schemas": _schemas}
    of_planner["tools"] = partial(_tools, settings)
    claude = Claude(settings.claude, key.get_secret_value())
    try:
        async for finding in _try(claude, settings.claude.writer_model, "VOUCH_WRITER_MODEL", of_writer):
            yield finding
        async for finding in _try(claude, settings.claude.planner_model, "VOUCH_PLANNER_MODEL", of_planner):
            yield finding
    finally:
        await claude.close()


async def _try(claude: Claude, model: str, setting: str, probes: dict[str, Probe]) -> AsyncIterator[Finding]:
    """If the server refuses a model's first probe, the others would only repeat its error."""
    first = next(iter(probes))
    refused = False
    default_cure = _TOO_WEAK if claude.settings.citation_mode == "plain" else _PLAIN
    for name, probe in probes.items():
        if refused:
            yield Finding(f"claude-{name}", "skipped", f"It needs claude-{first} to pass.")
            continue
        try:
            yield Finding(f"claude-{name}", "ok", f"{model} {await probe(claude)}.")
        except ModelError as error:
            refused = name == first and isinstance(error, ServiceError)
            detail = f"The call to {model} failed: {error.detail}."
            cure = _DECLINED.format(setting) if isinstance(error, Declined) else error.cure
            yield Finding(f"claude-{name}", "failed", detail, cure or default_cure.format(setting))


async def _writer(claude: Claude) -> str:
    if not cited_passages(await write(claude, Usage(), Brief(_QUESTION, [_PASSAGE])) or []):
        raise ModelError("the reply cites nothing")
    return "wrote a cited answer"


async def _streaming(claude: Claude) -> str:
    await write(claude, Usage(), Brief(_QUESTION, [_PASSAGE]), on_text=lambda _: None)
    return "streamed a reply to its end"


async def _web(claude: Claude) -> str:
    """Offering the tool is enough to be refused, and a search would be billed."""
    turn = {"role": "user", "content": "This is a test. Do not search."}
    await claude.send(Usage(), model=claude.settings.writer_model, system=WEB_PROMPT, tools=[WEB_TOOL], messages=[turn])
    return "accepts the web search tool"


async def _planner(claude: Claude) -> str:
    await make_plan(claude, Usage(), _QUESTION, (), {})
    return "planned a question"


async def _checker(claude: Claude) -> str:
    if not await tells_true_from_false(claude, Usage()):
        raise ModelError("it did not tell a false claim from a true one")
    return "told a false claim from a true one"


async def _schemas(claude: Claude) -> str:
    for role, (prompt, given, shape) in _SCHEMAS.items():
        try:
            await claude.judge(Usage(), prompt, given, shape)
        except ModelError as error:
            raise ModelError(f"as the {role}, {error.detail}", error.cure) from None
    return f"kept to the schemas of the {', '.join(_SCHEMAS)}"


async def _tools(settings: Settings, claude: Claude) -> str:
    """Two rounds, because the second sends back the model's own turn with its thinking."""
    fixed: dict[str, Any] = {"system": RESEARCHER_PROMPT, "tools": definitions(toolbox(settings))}
    messages: list[Any] = [{"role": "user", "content": as_data({"question": _QUESTION, "passages": []})}]
    message = await claude.think(Usage(), messages=messages, **fixed)
    calls = [block for block in message.content if block.type == "tool_use"]
    if not calls:
        raise ModelError("the reply calls no tool")
    results = [{"type": "tool_result", "tool_use_id": call.id, "content": _PASSAGE.text} for call in calls]
    await claude.think(Usage(), messages=[*messages, message.to_param(), {"role": "user", "content": results}], **fixed)
    return "called a tool and took its result"
