"""Calls to Claude that end in time, and either give a whole reply or raise `ModelError`."""

import asyncio
import json
import random
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from rag_engine.answer import Usage
from rag_engine.language.text import clean_all
from rag_engine.models.claude_failures import Declined, ModelError, ServiceError, SetupError
from rag_engine.models.providers import provider_for
from rag_engine.models.providers.provider import Client
from rag_engine.observers import observers
from rag_engine.passage import Passage
from rag_engine.settings import ClaudeSettings

if TYPE_CHECKING:
    from anthropic import APIError
    from anthropic.types import Message

Reply = TypeVar("Reply", bound=BaseModel)
Watcher = Callable[["Message"], None]
"""Shown the reply so far, as it grows."""
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
"""Marks an enum in a reply, whose case can drift."""
MAX_TOKENS = 8000  # Thinking spends these too.
BYTES_A_TOKEN = 3  # Errs on the high side for English.
_RETRIES = 2
_LONGEST_WAIT = 5  # Seconds. Quoting now serves the asker better than a longer retry-after.
_WHOLE = ("end_turn", "stop_sequence", "tool_use", "pause_turn")
_WITHOUT_EFFORT = re.compile(r"claude-3|haiku-4|sonnet-4(?!-6)|opus-4(?!-[5-9])")
_PAUSE = 30  # Seconds after a failed sign-in. A search for credentials is slow, and a question makes several calls.


class SampleCall(NamedTuple):
    """Arguments for `Claude.judge`, with which `vouch doctor` tries a schema. A test fails if a schema has none."""

    role: str
    prompt: str
    given: dict[str, Any]
    shape: type[BaseModel]


def read_prompt(beside: str, name: str) -> str:
    """A prompt is a text file beside the module that sends it. `beside` is that module's `__file__`."""
    return Path(beside).with_name(name).read_text("utf-8").strip()


def numbered(passages: Sequence[Passage]) -> list[dict[str, Any]]:
    listed = []
    for number, passage in enumerate(passages, 1):
        dated = {"dated": str(passage.dated)} if passage.dated else {}
        listed.append({"number": number, "title": passage.label, **dated, "text": passage.text})
    return listed


def as_data(value: Any) -> str:
    """People's and documents' text goes into a prompt as JSON strings, which it cannot break out of."""
    return json.dumps(value, ensure_ascii=False)


def estimated_tokens(text: str) -> int:
    return len(text.encode()) // BYTES_A_TOKEN + 1


def text_of(message: "Message") -> str:
    return "".join(block.text for block in message.content if block.type == "text")


class Claude:
    def __init__(self, settings: ClaudeSettings) -> None:
        """Blocks for seconds while the SDK is imported. If it cannot connect, each call fails as in an outage."""
        self.settings = settings
        self.provider = provider_for(settings)
        self.setup_error: SetupError | None = None
        """What was missing at the last try, if anything."""
        self._paused_until = 0.0
        self._client: Client | None = None
        try:
            self._client = self.provider.connect()
        except SetupError as error:
            self._pause(error)

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def judge(self, usage: Usage, system: str, given: dict[str, Any], shape: type[Reply]) -> Reply:
        """One structured call to the small model."""
        import anthropic

        schema = anthropic.transform_schema(shape)
        output = {"format": {"type": "json_schema", "schema": schema}}
        if self.settings.citation_mode == "plain":  # Such servers ignore the output format too.
            output = {}
            system = f"{system}\n\nReply with one JSON object that fits this schema: {as_data(schema)}"
        turn = {"role": "user", "content": as_data(given)}
        text = text_of(await self.think(usage, system=system, messages=[turn], output_config=output))
        within_braces = text[text.find("{") : text.rfind("}") + 1]
        try:
            return shape.model_validate(clean_all(json.loads(within_braces)))
        except (ValidationError, ValueError, RecursionError):
            raise ModelError("the reply is not the JSON that was asked for") from None

    async def think(self, usage: Usage, **request: Any) -> "Message":
        """A quick call to the small model."""
        seconds = self.settings.model_timeout / 3
        return await self.send(usage, seconds=seconds, model=self.settings.planner_model, **request)

    async def send(
        self, usage: Usage, *, seconds: float | None = None, watcher: Watcher | None = None, **request: Any
    ) -> "Message":
        output = request.pop("output_config", {})
        if "claude" in request["model"] and not _WITHOUT_EFFORT.search(request["model"]):
            output = output | {"effort": "low"}  # Someone is waiting in a chat.
        if output:
            request["output_config"] = output
        try:
            async with asyncio.timeout(seconds or self.settings.model_timeout):
                message = await self._with_retries(usage, watcher, {"max_tokens": MAX_TOKENS, **request})
        except TimeoutError:
            cure = f"Raise VOUCH_MODEL_TIMEOUT, or check the network and {self.provider.address_setting}."
            raise ModelError("timed out", cure) from None
        if message.stop_reason == "refusal":
            if message.stop_details and message.stop_details.category:
                raise Declined(f"Claude declined ({message.stop_details.category})")
            raise Declined("Claude declined")
        if message.stop_reason not in _WHOLE:
            raise ModelError(f"stopped with {message.stop_reason}")
        return message

    async def _with_retries(self, usage: Usage, watcher: Watcher | None, request: dict[str, Any]) -> "Message":
        import anthropic

        if (missing := self.setup_error) and time.monotonic() < self._paused_until:
            raise missing.with_traceback(None)
        self.setup_error = None
        usage.model_calls += 1
        for attempt in range(_RETRIES + 1):
            wait: float | None = 0.25 * 2**attempt * (1 + random.random())
            try:
                message = await self._once(watcher, request)
            except anthropic.APIError as error:
                failure = self.provider.explain(error, self._setting_for(request["model"]))
                wait = _wait_after(error, wait, caps_spending=self.provider.caps_spending)
            except Exception as error:
                failure = self._explain_unwrapped(error)
            else:
                _count(usage, request["model"], message)
                if message.stop_reason:
                    return message
                failure = self.provider.broken_reply("the stream ended early")
            if isinstance(failure, SetupError):
                self._pause(failure)
                break
            if wait is None or attempt == _RETRIES:
                break
            await asyncio.sleep(wait)
        raise failure

    def _explain_unwrapped(self, error: Exception) -> ServiceError:
        """The SDK lets these errors through. Any other is a fault of Vouch's, and is raised again."""
        import httpx2

        if isinstance(error, SetupError):
            return error
        if failure := self.provider.explain_library_error(error):
            return failure
        if isinstance(
            error, httpx2.HTTPError | ValueError | AssertionError | AttributeError | LookupError | RuntimeError
        ):
            return self.provider.broken_reply(f"a broken reply ({type(error).__name__})")
        raise error

    def _pause(self, error: SetupError) -> None:
        self.setup_error = error
        self._paused_until = time.monotonic() + _PAUSE

    def _setting_for(self, model: str) -> str:
        named = {"VOUCH_WRITER_MODEL": self.settings.writer_model, "VOUCH_PLANNER_MODEL": self.settings.planner_model}
        return " and ".join(setting for setting, value in named.items() if value == model)

    async def _once(self, watcher: Watcher | None, request: dict[str, Any]) -> "Message":
        self._client = self._client or await asyncio.to_thread(self.provider.connect)
        if not watcher:
            message: Message = await self._client.messages.create(**request)
            if not isinstance(message.content, list):
                raise ValueError("no content")
            return message
        async with self._client.messages.stream(**request) as stream:
            async for event in stream:
                if event.type == "text":
                    watcher(stream.current_message_snapshot)
            return await stream.get_final_message()


def _wait_after(error: "APIError", backoff: float | None, *, caps_spending: bool) -> float | None:
    """How long to wait before trying again, or None if that would not help."""
    status = getattr(error, "status_code", None)
    if status is None or status == 200:  # No connection, or an error in the middle of a stream.
        return backoff
    if status < 500 and status not in (408, 409, 429):
        return None
    try:
        asked = float(error.response.headers["retry-after"])  # type: ignore[attr-defined]
    except (KeyError, ValueError):
        if status == 429 and caps_spending:  # With no time to wait, it is a spend cap.
            return None
        return backoff
    return asked if 0 <= asked <= _LONGEST_WAIT else None


def _count(usage: Usage, model: str, message: "Message") -> None:
    if spent := message.usage:
        tokens = {
            "input": spent.input_tokens or 0,
            "cache_write": spent.cache_creation_input_tokens or 0,
            "cache_read": spent.cache_read_input_tokens or 0,
            "output": spent.output_tokens or 0,
        }
        usage.input_tokens += tokens["input"] + tokens["cache_write"] + tokens["cache_read"]
        usage.output_tokens += tokens["output"]
        for observer in tuple(observers):
            observer.spent(model, tokens)
