import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from bot.chat.features.console import NOT_ALLOWED
from bot.console.markdown import to_html
from bot.settings import load_settings
from rag_engine.errors import VouchError
from tests.bot.console.client import Client

CHANGES = "/console/setup/changes"


@pytest.fixture
async def stranger(chat):
    client = Client(chat.url)
    yield client
    await client.session.close()


async def test_the_terminals_link_survives_previews_and_signs_in_once(chat, vouch_here, stranger):
    url = vouch_here("console", "--json").json["url"]
    assert url.startswith(f"{chat.url}/console/")
    assert "Set-Cookie" not in (await stranger.get(url)).headers
    assert (await stranger.get(CHANGES)).status == 401
    assert (await stranger.request("POST", url, headers={"Origin": "https://elsewhere.example"})).status == 403

    tries = await asyncio.gather(*(stranger.request("POST", url, allow_redirects=False) for _ in range(2)))
    assert sorted(one.status for one in tries) == [303, 403]
    cookie = next(one.headers["Set-Cookie"] for one in tries if one.status == 303)
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and url.rpartition("/")[2] not in cookie
    page = await stranger.get(CHANGES)
    assert page.status == 200 and "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "used or has expired" in (await stranger.get(url)).text

    assert vouch_here("console", "--sign-out-all", "--json").json == {"ended": 1}
    assert (await stranger.get(CHANGES)).status == 401


async def test_links_and_sessions_expire_and_can_be_ended(chat, sign_in, link_for, stranger):
    console, link = await sign_in(), await link_for()
    await chat.db.execute("UPDATE console_sessions SET expires_at = expires_at - interval '10 minutes'")
    assert (await stranger.request("POST", link)).status == 403
    assert (await console.get(CHANGES)).status == 200
    await chat.db.execute("UPDATE console_sessions SET expires_at = expires_at - interval '12 hours'")
    assert (await console.get(CHANGES)).status == 401

    console = await sign_in()
    await (await console.get(CHANGES)).press("Sign out")
    assert await chat.db.all("SELECT FROM console_sessions") == []


@pytest.mark.parametrize("platform", ["slack-socket", "teams"])
async def test_chat_lets_in_those_with_a_role_for_as_long_as_they_have_it(chat, sign_in):
    await chat.restart(reviewers=f"{chat.listed(chat.ana)},{chat.listed(chat.guest)}")
    for person in (chat.ben, chat.guest):
        [refusal] = await chat.dm("console", user=person)
        assert NOT_ALLOWED in refusal.text
    [*_, reply] = await chat.mention("console")
    assert "/console/enter/" in reply.text and reply.channel != chat.general
    assert "/console/enter/" not in str(await chat.db.all("SELECT * FROM outbox"))

    console = await sign_in(chat.ana)
    page = await console.get(CHANGES)
    assert page.status == 200 and chat.ana.name.title() in page.html
    await chat.dm("console sign out")
    assert (await console.get(CHANGES)).status == 401

    console = await sign_in(chat.ana)
    await chat.restart(reviewers=chat.listed(chat.ben))
    assert (await console.get(chat.url + CHANGES)).status == 401


def test_the_public_address_is_an_origin():
    assert (
        load_settings(public_url="https://Vouch.example.com/console/").console.public_url == "https://vouch.example.com"
    )
    with pytest.raises(VouchError, match=r"VOUCH_PUBLIC_URL.*no path"):
        load_settings(public_url="example.com/vouch")


PIECES = ["<script>", "<img src=x onerror=y>", "[a](", "![a](", "javascript:x", "/console/leave", "https://a.example"]
PIECES += [")", '"', "'", "\n", "\n\n", "|a|b|\n|:-:|--:|\n", "```", "<", ">", "*", "[a]: ", "[a]", " onclick=x "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_markdown_runs_nothing_and_loads_nothing(text):
    for element in html.fromstring(f"<div>{to_html(text)}</div>").iter():
        assert element.tag not in ("script", "img")
        assert set(element.attrib) <= {"href", "rel", "target", "title", "class"}
        assert element.get("href", "https://").startswith("https://")
