"""The credential and both models, by each kind of call that Vouch makes."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from bot.chat.features import FEATURES
from bot.doctor.finding import Finding
from bot.settings import Settings
from rag_engine.answering import probes
from rag_engine.models import Claude, Declined, ModelError, ServiceError

NOT_CONFIGURED = "ANTHROPIC_API_KEY is not set and VOUCH_CLAUDE_PROVIDER names no cloud, so Vouch answers by quoting."
_DECLINED = "A harmless request can trip a safety filter. Run this again, and if it repeats set {} to another model."
_TOO_WEAK = "The server works, but its model does not follow Vouch's instructions. Set {} to a stronger model."

Probe = Callable[[Claude], Awaitable[str]]
"""Makes its calls and says what the model did, or raises `ModelError`."""


async def check(settings: Settings) -> AsyncIterator[Finding]:
    if not settings.claude.is_configured:
        for name in ("claude-writer", "claude-planner"):
            yield Finding(name, "skipped", NOT_CONFIGURED)
        return
    of_writer: dict[str, Probe] = {"writer": probes.try_writer, "streaming": probes.try_streaming}
    if settings.searches_web:
        of_writer["web"] = probes.try_web
    of_planner: dict[str, Probe] = {"planner": partial(probes.try_planner, settings), "checker": probes.try_checker}
    sample_calls = [call for feature in FEATURES.all for call in feature.sample_calls]
    of_planner["schemas"] = partial(probes.try_schemas, sample_calls)
    of_planner["tools"] = partial(probes.try_tools, settings)
    claude = await asyncio.to_thread(Claude, settings.claude)
    try:
        async for finding in _try(claude, settings.claude.writer_model, "VOUCH_WRITER_MODEL", of_writer):
            yield finding
        if settings.answers.web_search and not settings.searches_web:
            detail = f"{claude.provider.name} has no web search, so Vouch does not search the web."
            yield Finding("claude-web", "warning", detail, "Set VOUCH_WEB_SEARCH=false.")
        async for finding in _try(claude, settings.claude.planner_model, "VOUCH_PLANNER_MODEL", of_planner):
            yield finding
    finally:
        await claude.close()


async def _try(claude: Claude, model: str, setting: str, named: dict[str, Probe]) -> AsyncIterator[Finding]:
    """If the server refuses a model's first probe, the others would only repeat its error."""
    first = next(iter(named))
    refused = False
    default_cure = _TOO_WEAK if claude.settings.citation_mode == "plain" else claude.provider.cure_for_missing_feature
    for name, probe in named.items():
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
