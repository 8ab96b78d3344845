"""What Slack sends, and when Vouch acknowledges it."""

import asyncio
import time

import aiohttp
import psycopg
import pytest

from rag_engine.errors import VouchError
from rag_engine.store.jobs import Jobs
from tests.bot.chat.scenery import LEAVE, WHY, both_transports
from tests.fakes.slack.workspace import OTHER_TEAM

over_http = pytest.mark.parametrize("platform", ["slack-http"])


@both_transports
async def test_a_mention_sent_twice_retried_edited_and_previewed_gets_one_reply(chat, slack, handbook):
    message = await slack.mention(LEAVE)
    acks = [*message.acks, *await slack.redeliver(message)]
    await chat.settle()
    acks += [*await slack.edit(message, f"{LEAVE} Thanks!"), *await slack.link_preview(message)]
    acks += await slack.redeliver(message, retry=2)
    await chat.settle()
    assert [ack.status for ack in acks] == [200] * 9
    assert len(slack.posts()) == 1 and message.reactions == {}


async def test_a_preview_or_a_deletion_in_a_direct_message_gets_no_reply(chat, slack):
    message = await slack.dm("help")
    await chat.settle()
    assert await chat.after(slack.link_preview(message)) == []
    assert await chat.after(slack.delete(message)) == []


@both_transports
async def test_an_event_is_not_acknowledged_until_it_is_stored(chat, slack, handbook):
    async def waits_for_the_table():
        return await chat.db.all("SELECT pid FROM pg_locks WHERE relation = 'inbox'::regclass AND NOT granted")

    async with chat.db.transaction() as connection:
        await connection.execute("LOCK TABLE inbox")
        sending = asyncio.create_task(slack.dm(LEAVE))
        await slack.until(waits_for_the_table)
        assert not sending.done()
    assert (await sending).ack.status == 200
    assert len(await chat.db.all("SELECT key FROM inbox")) == 1


@both_transports
async def test_an_event_that_cannot_be_stored_is_left_for_slack_to_retry(chat, slack, handbook, monkeypatch):
    async def lost(*arguments):
        raise psycopg.OperationalError("the connection is lost")

    with monkeypatch.context() as patch:
        patch.setattr(Jobs, "enqueue_all", lost)
        patch.setattr(slack, "ack_timeout", 0.5 if chat.transport == "socket" else slack.ack_timeout)
        message = await slack.dm(LEAVE)
    assert message.ack.status == (None if chat.transport == "socket" else 500)
    assert await chat.db.all("SELECT key FROM inbox") == []
    [reply] = await chat.after(slack.redeliver(message))
    assert "25 days" in reply.text


@over_http
async def test_forged_stale_and_foreign_requests_are_turned_away(chat, slack):
    for how, status in (({"bad_signature": True}, 401), ({"stale": True}, 401), ({"team": OTHER_TEAM}, 403)):
        assert (await slack.dm(LEAVE, **how)).ack.status == status
        assert (await slack.command("/vouch docs", **how)).status == status
    assert await chat.db.all("SELECT key FROM inbox") == []


async def test_another_workspace_is_ignored_on_the_socket_too(chat, slack, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(slack, "ack_timeout", 0.3)
        await slack.dm("help", team=OTHER_TEAM)
    await chat.dm("help", user=chat.ben)
    assert [reply.channel for reply in slack.posts()] == [chat.dm_channel(chat.ben)]


@both_transports
async def test_a_colleague_in_a_sibling_workspace_of_the_grid_is_answered(chat, slack, handbook):
    slack.enterprise = "E0GRID00000"
    await chat.restart()
    [reply] = await chat.after(slack.mention(LEAVE, sibling=OTHER_TEAM))
    [why] = await chat.after(slack.click(reply, WHY, sibling=OTHER_TEAM))
    [listing] = await chat.after(slack.command("/vouch docs", sibling=OTHER_TEAM))
    assert "25 days" in reply.text and "Confidence" in why.text and "Leave policy" in listing.text


@over_http
async def test_an_event_for_a_sibling_workspaces_own_installation_is_turned_away(chat, slack):
    slack.enterprise = "E0GRID00000"
    await chat.restart()
    assert (await slack.dm(LEAVE, team=OTHER_TEAM)).ack.status == 403


@over_http
async def test_a_malformed_request_is_the_senders_fault(chat):
    now = str(int(time.time()))
    for body, timestamp in (("{", now), ("[]", now), (b"\xff", now), ('{"event": 1, "team": 1}', now), ("{}", "noon")):
        headers = {"Content-Type": "application/json", "X-Slack-Request-Timestamp": timestamp}
        headers["X-Slack-Signature"] = "v0=0"
        async with aiohttp.request("POST", f"{chat.url}/slack/events", data=body, headers=headers) as response:
            assert response.status in (400, 401), body


@over_http
async def test_slack_can_verify_the_request_url(slack):
    ack = await slack.deliver("events_api", {"type": "url_verification", "challenge": "abc"})
    assert ack.body == {"challenge": "abc"}


async def test_socket_mode_opens_no_route_and_survives_a_refresh(chat, slack):
    async with aiohttp.request("POST", f"{chat.url}/slack/events", json={}) as response:
        assert response.status == 404
    await slack.until(lambda: slack.sockets)
    await slack.refresh_socket()
    assert len(await chat.dm("help")) == 1


@pytest.mark.parametrize("setting", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
async def test_a_wrong_token_stops_the_start_and_is_named(chat, slack, monkeypatch, setting):
    monkeypatch.setenv(setting, "x-wrong")
    with pytest.raises(VouchError, match=f"Slack refused {setting}"):
        await chat.restart()
    assert slack.refusals.pop().error == "invalid_auth"


async def test_thumbs_count_in_any_skin_tone_and_other_reactions_do_not(chat, slack, handbook):
    async def feedback():
        await chat.settle()
        return sorted(row["helpful"] for row in await chat.db.all("SELECT helpful FROM feedback"))

    [reply] = await chat.mention(LEAVE)
    await slack.react(reply, "+1::skin-tone-4")
    await slack.react(reply, "thumbsdown::skin-tone-2", user=chat.ben)
    await slack.react(reply, "tada", user=chat.admin)
    await slack.react(slack.messages[0], "+1", user=chat.admin)
    assert await feedback() == [False, True]
    await slack.unreact(reply, "+1::skin-tone-4")
    assert await feedback() == [False]


async def test_a_typing_indicator_that_slack_will_not_remove_yet_goes_later(chat, slack, handbook):
    slack.fail("reactions.remove", 429)
    message = await slack.dm(LEAVE)
    await slack.until(lambda: slack.posts() and len(slack.called("reactions.remove")) == 2 and not message.reactions)
    assert "25 days" in slack.posts()[0].text
