"""Calls to Claude that end in time, and either succeed or raise `ModelError`."""

import asyncio
from importlib import resources
from typing import TYPE_CHECKING, Any

from rag_engine.answer import Usage
from rag_engine.settings import EngineSettings

if TYPE_CHECKING:
    from anthropic.types import Message


class ModelError(Exception):
    """Claude gave no usable reply. The message holds no text of the request, so it may be logged."""


def prompt(role: str) -> str:
    return resources.files("rag_engine").joinpath(f"prompts/{role}.txt").read_text("utf-8").strip()


class Claude:
    def __init__(self, settings: EngineSettings, api_key: str) -> None:
        import anthropic  # Takes seconds, so only those who have a key pay for it.

        self.settings = settings
        self._client = anthropic.AsyncAnthropic(api_key=api_key, base_url=settings.anthropic_base_url)

    async def close(self) -> None:
        await self._client.close()

    async def send(self, usage: Usage, **request: Any) -> "Message":
        import anthropic

        usage.model_calls += 1
        try:
            # The SDK obeys any retry-after, however long.
            async with asyncio.timeout(self.settings.model_timeout):
                message: Message = await self._client.messages.create(**request)
        except (TimeoutError, anthropic.APIError) as error:
            raise ModelError(type(error).__name__) from error
        spent = message.usage
        usage.input_tokens += (
            spent.input_tokens + (spent.cache_creation_input_tokens or 0) + (spent.cache_read_input_tokens or 0)
        )
        usage.output_tokens += spent.output_tokens
        if message.stop_reason not in ("end_turn", "stop_sequence"):
            raise ModelError(f"stopped with {message.stop_reason}")
        return message
