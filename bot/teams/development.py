"""The guards of development mode, which takes requests without a token."""

from ipaddress import ip_address

from aiohttp import web
from yarl import URL

TENANT = "development"
"""Keeps the people and places of this mode apart from real ones, so that no bearer can go to an address from it."""

# A proxy or a tunnel connects from loopback too, and so does a web page in the developer's browser.
_RELAYED = ("forwarded", "x-forwarded-", "x-real-ip", "x-original-", "via", "cf-connecting-ip", "origin")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_local_url(url: str) -> bool:
    try:
        return URL(url).scheme in ("http", "https") and is_loopback(URL(url).host)
    except ValueError:
        return False


def is_local_request(request: web.Request) -> bool:
    relayed = any(name.lower().startswith(_RELAYED) for name in request.headers)
    return is_loopback(request.remote) and is_local_url(f"http://{request.host}") and not relayed
