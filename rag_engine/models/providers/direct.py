"""Anthropic's own API, or a local server or gateway that speaks it."""

from rag_engine.models.providers.provider import Client, ErrorReply, Provider, revealed

_ADDRESS = "https://api.anthropic.com"
_SPEND_LIMIT = "Raise the spend limit in Anthropic's console, or wait until it resets."
_RATE_LIMIT = "The account is over its rate limit. Try again in a minute, or ask Anthropic for a higher one."
_CREDIT = "Buy credit, or mend the payment details, in Anthropic's console."
_DISABLED = "Anthropic has disabled the organisation. Contact its support, or use another organisation's key."
_CUSTOMER_KEY = "Anthropic cannot use the organisation's own encryption key. Ask whoever manages that key."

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
}
_BY_STATUS = {
    401: "Copy ANTHROPIC_API_KEY again from Anthropic's console, or make a new key.",
    402: _CREDIT,
    403: "Check that ANTHROPIC_API_KEY may use this model from this network and country, or set {} to another.",
    404: "Correct ANTHROPIC_BASE_URL. It is the server's address alone, with no /v1.",
}


class Direct(Provider):
    name = "Anthropic"
    address_setting = "ANTHROPIC_BASE_URL"
    caps_spending = True

    @property
    def cure_for_missing_feature(self) -> str:
        return (
            "If ANTHROPIC_BASE_URL is a local server, set VOUCH_CITATION_MODE=plain. "
            "Otherwise set {} to a current model."
        )

    def _client(self) -> Client:
        from anthropic import AsyncAnthropic

        address = self.settings.base_url or _ADDRESS
        return AsyncAnthropic(api_key=revealed(self.settings.api_key), base_url=address, max_retries=0)

    def _cure(self, reply: ErrorReply) -> str | None:
        if reply.code in _BY_CODE:
            return _BY_CODE[reply.code]
        if reply.status == 400:
            return next((cure for words, cure in _BY_WORDS.items() if reply.says(words)), None)
        if reply.status == 404 and reply.says("model"):
            return "Set {} to the id of a model that the key can use."
        if reply.status == 429:
            return _RATE_LIMIT if reply.has_retry_after else _SPEND_LIMIT
        return _BY_STATUS.get(reply.status)
