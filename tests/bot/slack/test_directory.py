"""How Vouch learns from Slack who can read a conversation."""

import pytest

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
