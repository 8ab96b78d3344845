"""Microsoft Foundry's Messages endpoint, and the endpoint from which App Service gives a managed identity its token."""

import time

from aiohttp import web

from tests.fakes.claude.cloud import FakeCloud
from tests.fakes.claude.request import require
from tests.fakes.claude.server import VERSIONS

KEY, TOKEN, IDENTITY_SECRET = "made-up-foundry-key", "made-up-entra-token", "made-up-identity-secret"
DEPLOYMENTS = {
    "claude-sonnet-5-6": "claude-sonnet-5-6",
    "claude-haiku-5-5": "claude-haiku-5-5",
    "answers": "claude-haiku-4-5",
}
NO_DEPLOYMENT = "The API deployment for this resource does not exist."


class FakeFoundry(FakeCloud):
    has_identity = True

    def routes(self):
        return [
            web.post("/anthropic/v1/messages", self._on_message),
            web.get("/identity", self._on_identity),
            web.post("/{elsewhere:.*}", self._on_wrong_path),
        ]

    def env(self):
        return {
            "VOUCH_CLAUDE_PROVIDER": "foundry",
            "ANTHROPIC_FOUNDRY_BASE_URL": f"{self.url}/anthropic",
            "ANTHROPIC_FOUNDRY_API_KEY": KEY,
        }

    def identity_env(self):
        """Azure's library then asks this server for a token, and tries nothing else."""
        return {
            "AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential",
            "IDENTITY_ENDPOINT": f"{self.url}/identity",
            "IDENTITY_HEADER": IDENTITY_SECRET,
        }

    async def _on_identity(self, http):
        asked = (http.headers.get("X-IDENTITY-HEADER"), http.query.get("resource"))
        if not self.has_identity or asked != (IDENTITY_SECRET, "https://ai.azure.com"):
            return web.json_response({"statusCode": 400, "message": "No managed identity was found."}, status=400)
        expiry = str(int(time.time()) + 3600)
        return web.json_response(
            {"access_token": TOKEN, "expires_on": expiry, "resource": asked[1], "token_type": "Bearer"}
        )

    async def _unwrap(self, http):
        has_token = http.headers.get("Authorization") == f"Bearer {TOKEN}"
        has_key = KEY in (http.headers.get("api-key"), http.headers.get("x-api-key"))
        require(has_token or has_key, "Access denied due to invalid subscription key or wrong API endpoint.", 401)
        self.signed_in_with.add("token" if has_token else "key")
        require(http.headers.get("anthropic-version") in VERSIONS, "anthropic-version: header is missing or unknown")
        body = await http.json()
        require(body.get("model") in DEPLOYMENTS, NO_DEPLOYMENT, 404)
        return body | {"model": DEPLOYMENTS[body["model"]]}

    def _error(self, status, message, code=None, retry_after=None):
        if status not in (401, 403, 404, 429):  # The model's own server sends these.
            return super()._error(status, message, code, retry_after)
        code = "DeploymentNotFound" if message == NO_DEPLOYMENT else code or str(status)
        headers = {"apim-request-id": f"azure-{len(self.requests):06}"}
        return web.json_response({"error": {"code": code, "message": message}}, status=status, headers=headers)
