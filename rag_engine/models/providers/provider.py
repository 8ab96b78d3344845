"""What differs between those who serve Claude: how to connect, how they word an error, and what cures it."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from pydantic import SecretStr

from rag_engine.language.text import clean, shorten
from rag_engine.models.claude_failures import ServiceError, SetupError
from rag_engine.settings import ClaudeSettings

if TYPE_CHECKING:
    from anthropic import APIError, APIStatusError, AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex

Client: TypeAlias = "AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex"
_LONGEST_MESSAGE = 400
# In a cure, "{}" stands for the setting that names the model.
_BAD_REQUEST = "The server does not take this request. Act on its message, or set {} to a current model."
_PLAIN_MODE = "Set {} to a model that has them there, or set VOUCH_CITATION_MODE=plain."
_BY_WORDS = {
    "prompt is too long": "Lower VOUCH_TOP_K, or set {} to a model with a larger context.",
    "search_result": f"Citations were refused. {_PLAIN_MODE}",
    "config.format": f"Structured outputs were refused. {_PLAIN_MODE}",
    "web search": "Set VOUCH_WEB_SEARCH=false, or have web search allowed for the account.",
    "web_search": "Set VOUCH_WEB_SEARCH=false, or have web search allowed for the account.",
}


@dataclass(frozen=True)
class ErrorReply:
    status: int
    code: str | None
    message: str
    request_id: str | None
    has_retry_after: bool

    def says(self, *phrases: str) -> bool:
        return any(phrase in self.message.casefold() for phrase in phrases)


class Provider(ABC):
    name: ClassVar[str]
    address_setting: ClassVar[str]
    caps_spending: ClassVar[bool] = False
    """Whether a 429 without a retry-after is a spend cap. On a cloud it is a quota, which refills in seconds."""

    def __init__(self, settings: ClaudeSettings) -> None:
        self.settings = settings

    def connect(self) -> Client:
        """Blocks, and raises `SetupError` if a package, a setting or a credential is missing."""
        for field in ClaudeSettings.model_fields.values():
            # To Vouch an empty variable is unset, but the SDKs would take it for a value.
            if os.environ.get(variable := str(field.validation_alias)) == "":
                os.environ.pop(variable, None)
        try:
            return self._client()
        except SetupError:
            raise
        except Exception as error:
            if failure := self.explain_library_error(error):
                raise failure from None
            raise

    def explain(self, error: "APIError", model_setting: str) -> ServiceError:
        import anthropic
        import httpx2

        if not isinstance(error, anthropic.APIStatusError):
            # It tells a bad certificate from an unknown host. Other causes can quote a header, and so the key.
            why = str(error.__cause__) if isinstance(error.__cause__, httpx2.ConnectError) else error.message
            return ServiceError(type(error).__name__, f"Check the network, any proxy, and {self.address_setting}.", why)
        reply = self._read(error)
        cure = self._cure(reply) or _usual_cure(reply)
        facts = [f"HTTP {reply.status}", reply.code, f"“{self._shown(reply.message)}”", reply.request_id]
        return ServiceError(type(error).__name__, cure.replace("{}", model_setting), ", ".join(filter(None, facts)))

    def explain_library_error(self, error: Exception) -> ServiceError | None:
        """For what a cloud's own library raises, which the SDK lets through. None for any other error."""
        return None

    def broken_reply(self, cause: str) -> ServiceError:
        cure = f"Check that {self.address_setting} is a Messages API, and that no proxy cuts or holds back its replies."
        return ServiceError(cause, cure)

    @property
    def cure_for_missing_feature(self) -> str:
        """For a reply that came without citations, or ignored its schema."""
        return f"{self.name} may lack citations or structured outputs for this model. {_PLAIN_MODE}"

    @abstractmethod
    def _client(self) -> Client:
        """Without the SDK's retries, which obey any retry-after and miss errors in the middle of a stream."""

    @abstractmethod
    def _cure(self, reply: ErrorReply) -> str | None:
        """None leaves it to the cures that all providers share."""

    def _read(self, error: "APIStatusError") -> ErrorReply:
        message = str(error.api_message or error.message)
        has_retry_after = "retry-after" in error.response.headers
        return ErrorReply(error.status_code, error.error_code, message, error.request_id, has_retry_after)

    def _not_signed_in(self, error: Exception, cure: str) -> SetupError:
        said = error.args[0] if error.args and isinstance(error.args[0], str) else str(error)  # Google adds its cause.
        return SetupError(f"not signed in to {self.name}", cure, self._shown(said))

    def _shown(self, message: str) -> str:
        """One short line. A gateway may repeat the key that it was sent."""
        message = clean(message)
        for _, value in self.settings:
            if isinstance(value, SecretStr):
                message = message.replace(value.get_secret_value(), "[key]")
        return shorten(" ".join(message.split()), _LONGEST_MESSAGE)


def revealed(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def _usual_cure(reply: ErrorReply) -> str:
    if reply.status == 413:
        return "The request is too large. Lower VOUCH_TOP_K."
    if reply.status == 400:
        return next((cure for words, cure in _BY_WORDS.items() if reply.says(words)), _BAD_REQUEST)
    if 400 < reply.status < 500 and reply.status != 408:
        return _BAD_REQUEST
    return "The server is down or overloaded. Try again later."
