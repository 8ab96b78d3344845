"""Claude on Microsoft Foundry, where a model is called by the name of its deployment."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from rag_engine.models.claude_failures import ServiceError, SetupError
from rag_engine.models.providers.provider import Client, ErrorReply, Provider, revealed

if TYPE_CHECKING:
    from anthropic import APIStatusError

_SCOPE = "https://ai.azure.com/.default"
_SIGN_IN = "Set ANTHROPIC_FOUNDRY_API_KEY, give this machine a managed identity, or run `az login`."
_NO_CREDENTIAL = "Set ANTHROPIC_FOUNDRY_API_KEY, or run `pip install 'vouchbot[foundry]'` to sign in with Entra ID."
_BAD_KEY = "Copy ANTHROPIC_FOUNDRY_API_KEY again from the Foundry portal, and check that it is this resource's key."
_NO_ROLE = "Give the identity the role Cognitive Services User on the Foundry resource."
_BY_STATUS = {
    403: "Check that the resource's network rules let this machine in, and that it allows this kind of sign-in.",
    404: "Check ANTHROPIC_FOUNDRY_RESOURCE. If ANTHROPIC_FOUNDRY_BASE_URL is set, it must end in /anthropic.",
    429: "The deployment is over its rate limit. Try again in a minute, or raise its quota in the Foundry portal.",
}


class Foundry(Provider):
    name = "Microsoft Foundry"
    address_setting = "ANTHROPIC_FOUNDRY_RESOURCE or ANTHROPIC_FOUNDRY_BASE_URL"

    def explain_library_error(self, error: Exception) -> ServiceError | None:
        if self.settings.foundry_key:  # Azure's packages may not be installed.
            return None
        from azure.core.exceptions import AzureError

        return self._not_signed_in(error, _SIGN_IN) if isinstance(error, AzureError) else None

    def _client(self) -> Client:
        from anthropic import AsyncAnthropicFoundry

        resource, address = self.settings.foundry_resource, self.settings.foundry_url
        if not (resource or address):
            raise SetupError("no Foundry resource is set", "Set ANTHROPIC_FOUNDRY_RESOURCE to the resource's name.")
        address = address or f"https://{resource}.services.ai.azure.com/anthropic/"
        return AsyncAnthropicFoundry(base_url=address, max_retries=0, **self._credential())

    def _credential(self) -> dict[str, Any]:
        if self.settings.foundry_key:
            return {"api_key": revealed(self.settings.foundry_key)}
        try:
            from azure.identity import DefaultAzureCredential, get_bearer_token_provider
        except ImportError:
            raise SetupError("no Foundry key is set", _NO_CREDENTIAL) from None
        try:
            get_token = get_bearer_token_provider(DefaultAzureCredential(), _SCOPE)
        except ValueError as error:  # One of Azure's own variables is wrong.
            raise self._not_signed_in(error, _SIGN_IN) from None
        return {"azure_ad_token_provider": partial(asyncio.to_thread, get_token)}

    def _read(self, error: "APIStatusError") -> ErrorReply:
        reply = super()._read(error)
        reply = replace(reply, request_id=reply.request_id or error.response.headers.get("apim-request-id"))
        match error.body:
            case {"error": {"code": str(code)}}:
                return replace(reply, code=code)
        return reply

    def _cure(self, reply: ErrorReply) -> str | None:
        if reply.code == "DeploymentNotFound":
            return "Deploy the model in the Foundry portal, and set {} to the deployment's name."
        if reply.status in (401, 403) and reply.says("principal"):
            return _NO_ROLE
        if reply.status == 401:
            return _BAD_KEY if self.settings.foundry_key else _NO_ROLE
        return _BY_STATUS.get(reply.status)
