"""What the endpoint takes, and what it turns away."""

import asyncio
import time
from copy import deepcopy

import aiohttp
import pytest

from bot.app import running
from bot.chat.queue import inbox
from bot.settings import load_settings
from rag_engine.errors import VouchError
from tests.bot.chat.scenery import LEAVE
from tests.fakes.teams import FakeTeams
from tests.fakes.teams.identity import APP, FOREIGN, PASSWORD, TENANT


def question(teams, **fields):
    return teams.activity("message", teams.ana, teams.dm_channel(teams.ana), text="help") | fields


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


async def test_every_bad_token_gets_401_and_nothing_is_stored(chat, teams):
    sign, here = teams.identity.sign, teams.service_url
    tokens = [
        "",
        "not.a.token",
        "eyJhbGciOiJub25lIiwia2lkIjoiZmlyc3QifQ.e30.",  # Unsigned.
        sign(here, exp=int(time.time()) - 301),
        sign(here, exp=None),
        sign(here, nbf=int(time.time()) + 900),
        sign(here, key="second"),
        *(sign(here, kid=f"unknown-{n}") for n in range(5)),
        sign(here, iss="https://example.com"),
        sign(here, aud=FOREIGN),
        sign(here, serviceurl=None),
    ]
    for headers in ({}, {"Authorization": "Basic abc"}, *map(bearer, tokens)):
        assert await teams.deliver(question(teams), headers) == (401, None)
    assert teams.identity.key_fetches == 2
    assert await chat.db.all("SELECT key FROM inbox UNION SELECT id FROM teams_places") == []
    assert await teams.deliver(question(teams), bearer(sign(here, exp=int(time.time()) - 60))) == (200, None)


async def test_another_tenant_channel_or_service_is_refused_and_bad_bodies_get_400(chat, teams):
    foreign = question(teams, channelData={"tenant": {"id": FOREIGN}})
    hosted_there = deepcopy(question(teams))
    hosted_there["conversation"]["tenantId"] = FOREIGN
    async with FakeTeams() as elsewhere:
        for activity, status in (
            (foreign, 403),
            (hosted_there, 403),
            (question(teams, channelData=None), 403),
            (question(teams, channelId="webchat"), 403),
            (question(teams, channelId="slack"), 401),
            (question(teams, serviceUrl=elsewhere.service_url), 401),
            ([], 400),
            (question(teams, text=["x"]), 400),
            (question(teams, timestamp="noon"), 400),
        ):
            assert await teams.deliver(activity) == (status, None)
        await chat.settle()
    assert elsewhere.calls == [] and teams.messages == []


async def test_a_new_signing_key_works_at_once_and_a_slow_fetch_blocks_nothing(chat, teams):
    assert len(await chat.dm("help")) == 1
    retired, teams.identity.key = teams.identity.sign(teams.service_url), "second"
    teams.keys_gate.clear()
    waiting = asyncio.create_task(teams.deliver(question(teams)))
    while len(teams.called("keys")) < 2:
        await asyncio.sleep(0.01)
    assert await teams.deliver(question(teams), bearer(retired)) == (200, None) and not waiting.done()
    teams.keys_gate.set()
    assert await waiting == (200, None)
    assert await teams.deliver(question(teams), bearer(retired)) == (401, None)


async def test_what_cannot_be_checked_or_stored_is_left_for_teams_to_resend(chat, teams, monkeypatch):
    async def broken(*arguments):
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(inbox, "accept", broken)
        assert await teams.deliver(question(teams)) == (503, None)
    teams.identity.key = "second"
    teams.fail("keys", 500)
    assert await teams.deliver(question(teams)) == (503, None)


async def test_an_activity_resent_during_a_slow_answer_or_edited_gets_one_reply(chat, teams, handbook, monkeypatch):
    ask, may_answer = chat.services.engine.ask, asyncio.Event()

    async def held(*arguments, **options):
        await may_answer.wait()
        return await ask(*arguments, **options)

    async def resend(text):
        sent = (await teams.mention(text)).activity
        for again in (sent, sent, sent | {"type": "messageUpdate"}):
            assert await teams.deliver(again) == (200, None)
        may_answer.set()

    monkeypatch.setattr(chat.services.engine, "ask", held)
    [reply] = await chat.after(resend(LEAVE))
    pointer, listing = await chat.after(resend("docs"))
    assert "25 days" in reply.text and "Leave policy" in listing.text and "Leave policy" not in pointer.text


async def test_a_made_up_click_does_nothing_and_shows_nothing(chat, teams, handbook):
    [secret] = await chat.dm(LEAVE)
    [public] = await chat.mention("help")
    data = secret.messages[-1].card["actions"][-1]["data"]

    async def click(action):
        return await teams.invoke(public.messages[0], "adaptiveCard/action", {"action": action}, user=chat.ben)

    [told] = await chat.after(click({"verb": "why", "data": data}))
    assert told.only_for is chat.ben and "no longer available" in told.text
    for action in ({"verb": "publish", "data": data}, {"verb": "why"}, None):
        status, reply = await click(action)
        assert (status, reply["statusCode"]) == (200, 400)
    assert (await teams.invoke(public.messages[0], "task/fetch", {}))[0] == 501


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"MICROSOFT_APP_ID": APP, "MICROSOFT_APP_PASSWORD": PASSWORD}, "needs MICROSOFT_APP_TENANT_ID"),
        ({"MICROSOFT_APP_TENANT_ID": TENANT, "MICROSOFT_APP_PASSWORD": PASSWORD}, "needs MICROSOFT_APP_ID"),
        ({"MICROSOFT_APP_TENANT_ID": "acme.onmicrosoft.com"}, "MICROSOFT_APP_TENANT_ID: This must be a GUID"),
        ({"MICROSOFT_APP_ID": APP, "VOUCH_TEAMS_DEVELOPMENT": "true"}, "turns authentication off"),
        ({"MICROSOFT_LOGIN_URL": "http://login.example.com"}, "MICROSOFT_LOGIN_URL"),
    ],
)
def test_incomplete_settings_are_refused_by_name(monkeypatch, given, named):
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(VouchError, match=named) as refusal:
        load_settings()
    assert PASSWORD not in str(refusal.value)


async def test_a_wrong_password_stops_the_start_and_is_named(database_url, monkeypatch):
    async with FakeTeams() as teams:
        for name, value in (teams.env() | {"MICROSOFT_APP_PASSWORD": "wrong"}).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(VouchError, match="MICROSOFT_APP_PASSWORD"):
            async with running(load_settings(), None):
                pass


async def test_development_mode_needs_no_token_and_serves_only_this_machine(chat, teams, handbook, monkeypatch):
    for name in teams.env():
        monkeypatch.delenv(name)
    teams.needs_bearer = False
    await chat.restart(teams_development=True)
    [reply] = await chat.mention(LEAVE)
    [why] = await chat.click(reply, "Why this answer?")
    assert "25 days" in reply.text and why.only_for is chat.ana
    for header in ("X-Forwarded-For", "Forwarded", "Via", "Origin", "Host"):
        assert await teams.deliver(question(teams), {header: "tunnel.example.com"}) == (401, None)
    # A reaction, because it causes no reply whatever the guard does.
    remote = question(teams, type="messageReaction", serviceUrl="https://teams.invalid/")
    assert await teams.deliver(remote) == (401, None)
    monkeypatch.setattr(aiohttp.web.Request, "remote", "192.0.2.7")
    assert await teams.deliver(question(teams)) == (401, None)
    with pytest.raises(VouchError, match=r"--host 127\.0\.0\.1"):
        await running(chat.services.settings, ("192.0.2.7", 0)).__aenter__()
