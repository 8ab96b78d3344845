"""Bedrock's runtime endpoint: InvokeModel, Signature Version 4 or an API key, and AWS's binary event stream."""

import base64
import hashlib
import hmac
import json
import re
import struct
import zlib
from urllib.parse import quote

from aiohttp import web

from tests.fakes.claude import stream
from tests.fakes.claude.cloud import FakeCloud, without_version
from tests.fakes.claude.models import MODELS
from tests.fakes.claude.request import require

REGION = "eu-west-1"
TOKEN = "made-up-bedrock-key"
ACCESS_KEY = {
    "AWS_ACCESS_KEY_ID": "MADEUPKEYID",
    "AWS_SECRET_ACCESS_KEY": "made-up-secret",
    "AWS_SESSION_TOKEN": "made-up-session",
}
ERRORS = {
    400: "ValidationException",
    403: "AccessDeniedException",
    404: "UnknownOperationException",
    429: "ThrottlingException",
}
SIGNED = re.compile(r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)")


class FakeBedrock(FakeCloud):
    corrupts_streams = False

    def routes(self):
        return [
            web.post("/model/{model}/{action:invoke|invoke-with-response-stream}", self._on_message),
            web.post("/{elsewhere:.*}", self._on_wrong_path),
        ]

    def env(self):
        chosen = {"VOUCH_CLAUDE_PROVIDER": "bedrock", "ANTHROPIC_BEDROCK_BASE_URL": self.url, "AWS_REGION": REGION}
        return chosen | ACCESS_KEY

    async def _unwrap(self, http):
        if http.headers.get("Authorization", "").startswith("Bearer"):
            require(http.headers["Authorization"] == f"Bearer {TOKEN}", "Authentication failed", 403)
            self.signed_in_with.add("key")
        else:
            _check_signature(http, await http.read())
            self.signed_in_with.add("signature")
        body = without_version(await http.json())
        require("stream" not in body, "stream: Extra inputs are not permitted")
        searches = any(tool.get("type", "").startswith("web_search") for tool in body.get("tools", []))
        require(not searches, "tools: the tool type web_search is not supported")
        profile, _, model = http.match_info["model"].partition("anthropic.")
        require(model in MODELS, "The provided model identifier is invalid.")
        require(profile in ("global.", "eu."), "Retry your request with the ID or ARN of an inference profile.")
        return body | {"model": model, "stream": http.match_info["action"] != "invoke"}

    def _headers(self):
        return {"x-amzn-RequestId": f"aws-{len(self.requests):06}"}

    def _error(self, status, message, code=None, retry_after=None):
        kind = code or ERRORS.get(status, "ServiceUnavailableException")
        headers = self._headers() | {"x-amzn-ErrorType": f"{kind}:http://internal.example/bedrock/"}
        return web.json_response({"message": message}, status=status, headers=headers)

    async def _stream(self, http, request, reply, message):
        events = [event for event in stream.events(message) if event["type"] != "ping"]
        frames = [_chunk(event) for event in (stream.first_half(events) if reply.breaks else events)]
        if reply.breaks == "error":
            kind = {":message-type": "exception", ":exception-type": "throttlingException"}
            frames.append(_frame(kind, {"message": "Too many tokens"}))
        if self.corrupts_streams:
            frames[-1] = frames[-1][:-4] + bytes(4)
        return web.Response(
            body=b"".join(frames), content_type="application/vnd.amazon.eventstream", headers=self._headers()
        )


def _check_signature(http, body):
    """Worked out here and not with botocore, which made it."""
    signed = SIGNED.fullmatch(http.headers.get("Authorization", ""))
    require(signed, "Missing Authentication Token", 403)
    key_id, scope, names, signature = signed.groups()
    known = (ACCESS_KEY["AWS_ACCESS_KEY_ID"], ACCESS_KEY["AWS_SESSION_TOKEN"])
    given = (key_id, http.headers.get("X-Amz-Security-Token"))
    require(given == known, "The security token included in the request is invalid.", 403)
    moment = http.headers["X-Amz-Date"]
    require(
        scope == f"{moment[:8]}/{REGION}/bedrock/aws4_request", "Credential should be scoped to a valid region", 403
    )
    headers = "".join(f"{name}:{' '.join(http.headers[name].split())}\n" for name in names.split(";"))
    canonical = "\n".join(["POST", quote(http.raw_path), "", headers, names, hashlib.sha256(body).hexdigest()])
    text = "\n".join(["AWS4-HMAC-SHA256", moment, scope, hashlib.sha256(canonical.encode()).hexdigest()])
    key = f"AWS4{ACCESS_KEY['AWS_SECRET_ACCESS_KEY']}".encode()
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    mismatch = f"The signature does not match.\n\nThe Canonical String for this request should have been\n{canonical}"
    require(key.hex() == signature, mismatch, 403)


def _chunk(event):
    payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    return _frame({":message-type": "event", ":event-type": "chunk"}, payload)


def _frame(headers, payload):
    """Two lengths and their checksum, the headers (7 marks a string), the payload, and a checksum of it all."""
    packed = b"".join(
        struct.pack("B", len(name)) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in (headers | {":content-type": "application/json"}).items()
    )
    body = json.dumps(payload).encode()
    lengths = struct.pack(">II", 16 + len(packed) + len(body), len(packed))
    frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + packed + body
    return frame + struct.pack(">I", zlib.crc32(frame))
