"""The key and both model ids, by the calls that a question makes. They hold none of the company's text."""

from collections.abc import AsyncIterator
from uuid import UUID

from bot.doctor.finding import Finding
from bot.settings import Settings
from rag_engine.answer import Usage
from rag_engine.grounding.claims import cited_passages
from rag_engine.llm.claude import Claude, ModelError
from rag_engine.llm.planner import make_plan
from rag_engine.llm.writer import Brief, write
from rag_engine.retrieval.passage import Passage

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
_PLAIN = "If ANTHROPIC_BASE_URL is a local server, set VOUCH_CITATION_MODE=plain. Otherwise set {} to a current model."
# By how a `ModelError` begins.
_FIXES = {
    "AuthenticationError": "Copy ANTHROPIC_API_KEY again from Anthropic's console, or make a new key.",
    "PermissionDeniedError": "Let ANTHROPIC_API_KEY use this model, or set {} to another.",
    "NotFoundError": "Set {} to the id of a model that the key can use. ANTHROPIC_BASE_URL, if set, has no /v1.",
    "RateLimitError": "Check the account's rate and spend limits.",
    "BadRequestError": f"Check the account's credit. {_PLAIN}",
    "timed out": "Check the network and ANTHROPIC_BASE_URL, or raise VOUCH_MODEL_TIMEOUT.",
    "the reply": _PLAIN,
    "stopped with": _PLAIN,
    "": "Check the network, ANTHROPIC_BASE_URL and the account's billing. If Claude is down, try again later.",
}


async def check(settings: Settings) -> AsyncIterator[Finding]:
    if not (key := settings.anthropic_api_key):
        for name in ("claude-writer", "claude-planner"):
            yield Finding(name, "skipped", "ANTHROPIC_API_KEY is not set, so Vouch answers by quoting.")
        return
    claude = Claude(settings, key.get_secret_value())
    try:
        yield await _writer(claude, settings.writer_model)
        yield await _planner(claude, settings.planner_model)
    finally:
        await claude.close()


async def _writer(claude: Claude, model: str) -> Finding:
    try:
        if not cited_passages(await write(claude, Usage(), Brief(_QUESTION, [_PASSAGE])) or []):
            raise ModelError("the reply cites nothing")
    except ModelError as error:
        return _failure("claude-writer", "VOUCH_WRITER_MODEL", model, error)
    return Finding("claude-writer", "ok", f"{model} wrote a cited answer.")


async def _planner(claude: Claude, model: str) -> Finding:
    try:
        await make_plan(claude, Usage(), _QUESTION, (), {})
    except ModelError as error:
        return _failure("claude-planner", "VOUCH_PLANNER_MODEL", model, error)
    return Finding("claude-planner", "ok", f"{model} planned a question.")


def _failure(name: str, setting: str, model: str, error: ModelError) -> Finding:
    cause = str(error).partition(" (check ")[0]  # That hint cannot tell which of the two models it was.
    fix = next(fix for start, fix in _FIXES.items() if cause.startswith(start))
    return Finding(name, "failed", f"The call to {model} failed: {cause}.", fix.format(setting))
