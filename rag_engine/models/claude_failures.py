"""Why a call to Claude failed, and what an admin can do about it."""

from typing import TYPE_CHECKING

from rag_engine.language.text import clean, shorten

if TYPE_CHECKING:
    from anthropic import APIError

_LONGEST_MESSAGE = 400
_SPEND_LIMIT = "Raise the spend limit in Anthropic's console, or wait until it resets."
_RATE_LIMIT = "The account is over its rate limit. Try again in a minute, or ask Anthropic for a higher one."
_CREDIT = "Buy credit, or mend the payment details, in Anthropic's console."
_DISABLED = "Anthropic has disabled the organisation. Contact its support, or use another organisation's key."
_CUSTOMER_KEY = "Anthropic cannot use the organisation's own encryption key. Ask whoever manages that key."
_DOWN = "The server is down or overloaded. Try again later."

# "{}" stands for the setting that names the model.
_BY_CODE = {
    "enforced_spend_limit_reached": "The account has reached its tier's monthly spend limit. Ask for a higher tier.",
    "contract_spend_limit_reached": "The account has reached its contract's spend limit. Ask Anthropic to raise it.",
    "organization_on_hold": _DISABLED,
    "claude_code_key_creator_not_member": "The key's maker has left the organisation. Make a new ANTHROPIC_API_KEY.",
    "inference_geo_required": "Give the key's workspace a default inference geo in Anthropic's console.",
    "ip_not_in_allowed_range": "Add this machine's address to the organisation's IP allowlist at Anthropic.",
    "cmek_key_disabled": _CUSTOMER_KEY,
    "cmek_key_network_blocked": _CUSTOMER_KEY,
    "cmek_not_approved": _CUSTOMER_KEY,
}
# These 400s have no code. If their wording changes, they fall to the cure for any 400, which blames nothing.
_BY_WORDS = {
    "credit balance": _CREDIT,
    "usage limits": _SPEND_LIMIT,
    "organization has been disabled": _DISABLED,
    "retention": "This model needs data retention. Turn that on in Anthropic's console, or set {} to another model.",
    "web search": "Allow web search in Anthropic's console, or set VOUCH_WEB_SEARCH=false.",
    "context size": "Start the server with a larger --ctx-size, or lower VOUCH_TOP_K.",
    "prompt is too long": "Lower VOUCH_TOP_K, or set {} to a model with a larger context.",
}
_BY_STATUS = {
    400: "The server does not take this request. Act on its message, or set {} to a current model.",
    401: "Copy ANTHROPIC_API_KEY again from Anthropic's console, or make a new key.",
    402: _CREDIT,
    403: "Check that ANTHROPIC_API_KEY may use this model from this network and country, or set {} to another.",
    404: "Correct ANTHROPIC_BASE_URL. It is the server's address alone, with no /v1.",
    413: "The request is too large. Lower VOUCH_TOP_K.",
}


class ModelError(Exception):
    """Claude gave no usable reply. The whole message is for admins, and only `cause` is for chat."""

    def __init__(self, cause: str, cure: str = "", report: str = "") -> None:
        self.cause = cause
        self.cure = cure
        self.detail = f"{cause} ({report})" if report else cause
        super().__init__(f"{self.detail}. {cure}" if cure else self.detail)


class Declined(ModelError):
    """Claude is up, and will not take this request."""


class ServiceError(ModelError):
    """The server gave an error, or no reply."""


def explain(error: "APIError", model_setting: str, api_key: str) -> ServiceError:
    import anthropic
    import httpx2

    if not isinstance(error, anthropic.APIStatusError):
        # It tells a bad certificate from an unknown host. Other causes can quote a header, and so the key.
        why = str(error.__cause__) if isinstance(error.__cause__, httpx2.ConnectError) else ""
        return ServiceError(type(error).__name__, "Check the network, any proxy, and ANTHROPIC_BASE_URL.", why)
    said = str(error.api_message or error.message)
    cure = _cure(error.status_code, error.error_code, said.casefold(), "retry-after" in error.response.headers)
    # A gateway may repeat the key that it was sent.
    shown = shorten(" ".join(clean(said).replace(api_key, "[key]").split()), _LONGEST_MESSAGE)
    facts = [f"HTTP {error.status_code}", error.error_code, f"“{shown}”", error.request_id]
    return ServiceError(type(error).__name__, cure.format(model_setting), ", ".join(filter(None, facts)))


def _cure(status: int, code: str | None, said: str, may_retry: bool) -> str:
    if code in _BY_CODE:
        return _BY_CODE[code]
    if status == 400:
        return next((cure for words, cure in _BY_WORDS.items() if words in said), _BY_STATUS[400])
    if status == 404 and "model" in said:
        return "Set {} to the id of a model that the key can use."
    if status == 429:
        return _RATE_LIMIT if may_retry else _SPEND_LIMIT
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if 408 < status < 500:
        return _BY_STATUS[400]
    return _DOWN
