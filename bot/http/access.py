"""Bearer tokens, and the replies to those who lack one."""

import hmac

from aiohttp import web
from pydantic import SecretStr


def error_reply(status: int, message: str) -> web.Response:
    response = web.json_response({"error": message}, status=status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def require_token(request: web.Request, token: SecretStr, setting: str) -> web.Response | None:
    """The refusal, unless the request has that token."""
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    expected = token.get_secret_value().encode()
    if scheme.lower() == "bearer" and hmac.compare_digest(given.encode(errors="replace"), expected):
        return None
    return error_reply(401, f"Send the header Authorization: Bearer {setting}.")


def require_api_token(request: web.Request, token: SecretStr | None) -> web.Response | None:
    if not token:
        return error_reply(404, "The API is off. Set VOUCH_API_TOKEN to turn it on.")
    return require_token(request, token, "VOUCH_API_TOKEN")
