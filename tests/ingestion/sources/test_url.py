"""Every connection here is to a loopback server that the test started."""

import asyncio
import gzip
from contextlib import AsyncExitStack

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from ingestion.sources import url
from rag_engine.errors import VouchError

FORM = "<form><input name=user><input type=password><button>Sign in</button></form>"


@pytest.fixture
async def serve():
    """Start a server that gives one reply to everything, and keeps the requests."""
    async with AsyncExitStack() as stack:

        async def start(hang=False, **reply):
            async def handle(request):
                server.requests.append(request)
                if hang:
                    await asyncio.Event().wait()
                return web.Response(**reply)

            server = await stack.enter_async_context(RawTestServer(handle))
            server.requests = []
            server.link = f"http://127.0.0.1:{server.port}"
            return server

        yield start


async def fetch(link, allowed=None, timeout=30):
    return await url.fetch(link, max_bytes=10_000, timeout=timeout, allowed_private_hosts=allowed)


async def test_a_link_gives_its_document(serve):
    site = await serve(text="25 days")
    raw = await fetch(f"{site.link}/hr/leave%20policy.md?v=2#days")
    assert raw.source == raw.url == f"{site.link}/hr/leave%20policy.md?v=2"
    assert (raw.name, raw.data, raw.media_type) == ("leave policy.md", b"25 days", "text/plain; charset=utf-8")


@pytest.mark.parametrize(("header", "year"), [("Mon, 06 May 2024 12:00:00 GMT", 2024), ("yesterday", None)])
async def test_the_server_may_date_the_file(serve, header, year):
    site = await serve(text="25 days", headers={"Last-Modified": header})
    modified = (await fetch(site.link)).modified
    assert (modified and modified.year) == year


@pytest.mark.parametrize(
    ("offer", "name"),
    [
        ('filename="../../leave.md"', "leave.md"),
        ("filename=leave policy.md", "leave policy.md"),
        ("filename*=UTF-8''cong%C3%A9.md; filename=conge.md", "congé.md"),
    ],
)
async def test_the_server_may_name_the_file(serve, offer, name):
    site = await serve(text="25 days", headers={"Content-Disposition": f"attachment; {offer}"})
    assert (await fetch(site.link)).name == name


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_chat_reaches_a_private_host_only_when_it_is_listed(serve, host):
    site = await serve(text="25 days")
    link = f"http://{host}:{site.port}/"
    with pytest.raises(VouchError, match="VOUCH_ALLOWED_PRIVATE_HOSTS"):
        await fetch(link, frozenset())
    assert not site.requests
    assert (await fetch(link, frozenset({host.upper()}))).data == b"25 days"


async def test_a_listed_host_cannot_redirect_to_an_unlisted_one(serve):
    inner = await serve(text="salaries")
    outer = await serve(status=302, headers={"Location": inner.link})
    with pytest.raises(VouchError, match="VOUCH_ALLOWED_PRIVATE_HOSTS"):
        await fetch(f"http://localhost:{outer.port}/", frozenset({"localhost"}))
    assert outer.requests and not inner.requests


async def test_a_password_goes_to_its_own_site_and_nowhere_else(serve):
    other = await serve(text="25 days")
    site = await serve(status=302, headers={"Location": other.link})
    raw = await fetch(f"http://ada:hunter2@127.0.0.1:{site.port}/a")
    assert "Authorization" in site.requests[0].headers and "Authorization" not in other.requests[0].headers
    assert raw.source == f"{site.link}/a" and "hunter2" not in repr(raw)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"status": 404}, "not found"),
        ({"status": 503}, "HTTP 503"),
        ({"status": 401}, "sign-in.*public link"),
        ({"status": 302, "headers": {"Location": "/login?next=/a"}}, "sign-in"),
        ({"text": f"<h1>Acme</h1>{FORM}", "content_type": "text/html"}, "sign-in"),
        ({"status": 302, "headers": {"Location": "/again"}}, "redirects too many times"),
        ({"status": 302, "headers": {"Location": "file:///leave.md"}}, "http or https"),
        ({"body": b"x" * 10_001}, "too large"),
        ({"body": gzip.compress(b"x" * 1_000_000), "headers": {"Content-Encoding": "gzip"}}, "too large"),
        ({"body": b"not gzip", "headers": {"Content-Encoding": "gzip"}}, "broken"),
    ],
)
async def test_a_failed_download_says_why_without_the_password(serve, reply, cause):
    site = await serve(**reply)
    with pytest.raises(VouchError, match=cause) as failure:
        await fetch(f"http://ada:hunter2@127.0.0.1:{site.port}/a?api_key=hunter2")
    assert "hunter2" not in str(failure.value)


async def test_a_server_that_never_answers_is_given_up_on(serve):
    site = await serve(hang=True)
    with pytest.raises(VouchError, match="timed out"):
        await fetch(site.link, timeout=0.1)


@pytest.mark.parametrize("link", ["leave.md", "http://", "http://[", "file:///leave.md"])
async def test_what_is_not_a_web_link_is_refused(link):
    with pytest.raises(VouchError, match="link"):
        await fetch(link)


@pytest.mark.parametrize(
    "page",
    [
        "<title>How to log in</title><p>Enter your password, then press Sign in.",
        FORM + "<p>" + "To log in, open the portal and enter your password. " * 20,
        f"<header>{FORM}</header><p>Staff get 25 days.",
    ],
    ids=range(3),
)
async def test_an_article_is_not_taken_for_a_sign_in_page(serve, page):
    site = await serve(text=page, content_type="text/html")
    assert (await fetch(f"{site.link}/help/login")).data == page.encode()
