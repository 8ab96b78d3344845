"""How Vouch learns from Slack who can read a conversation."""

import pytest

from bot.slack import directory, roster
from tests.bot.chat.scenery import LEAVE


@pytest.mark.parametrize("method", ["users.info", "conversations.info", "conversations.members"])
async def test_when_slack_will_not_say_who_is_there_nothing_internal_is_posted(chat, slack, handbook, method):
    slack.fail(method, "missing_scope", times=5)
    [reply] = await chat.mention(LEAVE)
    assert "could not find" in reply.text


async def test_a_rate_limited_lookup_delays_the_answer_and_does_not_narrow_it(chat, slack, handbook):
    slack.fail("conversations.members", 429, retry_after=0)
    [reply] = await chat.mention(LEAVE)
    assert "25 days" in reply.text


@pytest.mark.parametrize(("errors", "expected"), [(4, "25 days"), (5, "could not find")])
async def test_only_a_lookup_that_keeps_failing_narrows_the_audience(chat, slack, handbook, errors, expected):
    slack.fail("conversations.members", 500, times=errors)
    [reply] = await chat.mention(LEAVE)
    assert expected in reply.text


async def test_a_pending_invitation_to_another_company_already_counts(chat, handbook):
    chat.general.pending_shared = True
    [reply] = await chat.mention(LEAVE)
    assert "25 days" not in reply.text


async def test_one_guest_in_a_large_channel_is_noticed_without_asking_about_everyone(chat, slack, handbook):
    crowd = [slack.add_user(f"member{n}") for n in range(60)]
    staff, mixed = chat.channel("staff", chat.ana, *crowd), chat.channel("all", chat.ana, *crowd, chat.guest)
    slack.page_size = 25
    [inside], [outside] = await chat.mention(LEAVE, channel=staff), await chat.mention(LEAVE, channel=mixed)
    assert "25 days" in inside.text and "25 days" not in outside.text
    assert {call["user"] for call in slack.called("users.info")} == {chat.ana.id}


async def test_a_group_message_is_a_channel_and_not_a_private_conversation(chat, handbook):
    [colleagues] = await chat.mention(LEAVE, channel=chat.dm_channel(chat.ana, chat.ben))
    [with_guest] = await chat.mention(LEAVE, channel=chat.dm_channel(chat.ana, chat.guest))
    assert "25 days" in colleagues.text and "25 days" not in with_guest.text


async def test_the_list_of_users_goes_on_from_where_a_rate_limit_stopped_it(chat, slack, handbook):
    staff = chat.channel("staff", chat.ana, *(slack.add_user(f"member{n}") for n in range(60)))
    slack.page_size = 25
    for how in (None, 429, None, 503):
        slack.fail("users.list", how, retry_after=0)
    [reply] = await chat.mention(LEAVE, channel=staff)
    assert "25 days" in reply.text
    assert [call.get("cursor") for call in slack.called("users.list")] == [None, "at25", "at25", "at50", "at50"]


@pytest.mark.parametrize("size", [2, 60])
async def test_a_bystander_who_became_a_guest_counts_within_a_minute(chat, slack, handbook, monkeypatch, size):
    assert roster.SMALL_WORKSPACE_SECONDS < 60
    monkeypatch.setattr(directory, "MEMBERSHIP_SECONDS", 0)
    monkeypatch.setattr(roster, "SMALL_WORKSPACE_SECONDS", 0)
    await chat.restart()
    crowd = [slack.add_user(f"member{n}") for n in range(size)]
    staff = chat.channel("staff", chat.ana, *crowd)
    [before] = await chat.mention(LEAVE, channel=staff)
    crowd[0].kind = "guest"  # Slack sends no event to an app that was made from an older manifest.
    [after] = await chat.mention(LEAVE, channel=staff)
    assert "25 days" in before.text and "25 days" not in after.text


async def test_a_workspace_too_large_to_list_every_minute_learns_of_a_new_guest_at_once(chat, slack, handbook):
    crowd = [slack.add_user(f"member{n}") for n in range(roster.SMALL_WORKSPACE + 1)]
    staff, slack.page_size = chat.channel("staff", chat.ana, *crowd[:60]), 1000
    [before] = await chat.mention(LEAVE, channel=staff)
    await slack.change_role(crowd[0], "guest")
    [after] = await chat.mention(LEAVE, channel=staff)
    assert "25 days" in before.text and "25 days" not in after.text and len(slack.called("users.list")) == 3
