"""Keeps other sites from using, framing or reading a person's session."""

import hmac
from urllib.parse import urlsplit

from aiohttp import web

COOKIE = "vouch_session"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers["Cache-Control"] = "no-cache" if isinstance(response, web.FileResponse) else "no-store"


def csrf_token(session_token: str) -> str:
    return hmac.new(session_token.encode(), b"form", "sha256").hexdigest()


def has_csrf_token(session_token: str, given: str) -> bool:
    return hmac.compare_digest(csrf_token(session_token).encode(), given.encode())


def is_from_another_site(request: web.Request, public_url: str | None) -> bool:
    """Browsers send the first header only to HTTPS and localhost. A client that sends neither is no browser."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    if origin := request.headers.get("Origin"):
        return origin.partition("://")[2] not in (request.host, public_url and urlsplit(public_url).netloc)
    return False
