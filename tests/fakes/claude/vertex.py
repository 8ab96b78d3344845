"""Vertex AI's rawPredict, and the token endpoint that a made-up service account signs in at."""

import json
from functools import cache

import jwt
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.fakes.claude.cloud import FakeCloud, without_version
from tests.fakes.claude.models import MODELS
from tests.fakes.claude.request import require

PROJECT, REGION, TOKEN = "acme-vouch", "europe-west1", "made-up-google-token"
STATUSES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}


@cache
def _private_key():
    return rsa.generate_private_key(65537, 2048)


class FakeVertex(FakeCloud):
    key_is_active = True

    def __init__(self, folder):
        super().__init__()
        self.key_file = folder / "service-account.json"

    def routes(self):
        model = "/v1/projects/{project}/locations/{region}/publishers/anthropic/models/{model}"
        return [
            web.post(model + ":{action:rawPredict|streamRawPredict}", self._on_message),
            web.post("/token", self._on_token),
            web.post("/{elsewhere:.*}", self._on_wrong_path),
        ]

    def env(self):
        self.write_key()
        return {
            "VOUCH_CLAUDE_PROVIDER": "vertex",
            "ANTHROPIC_VERTEX_BASE_URL": f"{self.url}/v1",
            "CLOUD_ML_REGION": REGION,
            "GOOGLE_APPLICATION_CREDENTIALS": str(self.key_file),
        }

    def write_key(self, project=PROJECT):
        pem = _private_key().private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        account = {"type": "service_account", "client_email": "vouch@acme.example", "project_id": project}
        self.key_file.write_text(json.dumps(account | {"private_key": pem.decode(), "token_uri": f"{self.url}/token"}))

    async def _on_token(self, http):
        assertion = (await http.post())["assertion"]
        claims = jwt.decode(assertion, _private_key().public_key(), ["RS256"], options={"verify_aud": False})
        if not self.key_is_active or claims["scope"] != "https://www.googleapis.com/auth/cloud-platform":
            return web.json_response({"error": "invalid_grant", "error_description": "Invalid JWT."}, status=400)
        return web.json_response({"access_token": TOKEN, "expires_in": 3600, "token_type": "Bearer"})

    async def _unwrap(self, http):
        path = http.match_info
        require(http.headers.get("Authorization") == f"Bearer {TOKEN}", "Invalid authentication credentials.", 401)
        self.signed_in_with.add("token")
        require(path["project"] == PROJECT, f"Permission denied on resource project {path['project']}.", 403)
        is_offered = path["model"] in MODELS and path["region"] == REGION
        require(is_offered, f"Publisher Model `{path['model']}` was not found.", 404)
        body = without_version(await http.json())
        require(bool(body.get("stream")) == (path["action"] == "streamRawPredict"), "stream: does not fit the method")
        return body | {"model": path["model"]}

    def _error(self, status, message, code=None, retry_after=None):
        if status not in STATUSES:  # The model's own server sends these.
            return super()._error(status, message, code, retry_after)
        body = {"error": {"code": status, "message": message, "status": STATUSES[status]}}
        return web.json_response([body] if status == 429 else body, status=status)
