import pytest

from tests.bot.chat.scenery import LEAVE, WHY
from tests.fakes.claude import cite, error_mid_stream, say, slow
from tests.roles import STRICTER, WRITER

WORDS = "Employees get 25 days of annual leave a year, says <!channel> and @here in the policy"


@pytest.fixture
def overrides(claude):
    claude.on(WRITER, slow(say(cite(WORDS, "25 days")), gap=0.05))
    return {"disclaimer": "Not legal advice."}


async def test_an_answer_streams_into_its_thread_and_ends_as_the_checked_text(chat, slack, handbook):
    [reply] = await chat.mention(LEAVE)
    assert len(slack.called("chat.startStream")) == 1 and not slack.called("chat.postMessage")
    assert reply.stream == "closed" and "25 days" in reply.text and "[1] Leave policy" in reply.text
    assert "Not legal advice." in reply.text and not reply.pings


async def test_a_direct_message_grows_by_edits(chat, slack, handbook):
    [reply] = await chat.dm(LEAVE)
    assert len(reply.versions) > 1 and "25 days" in reply.text and "…" not in reply.text


async def test_under_a_rate_limit_the_answer_is_posted_plainly(chat, slack, handbook):
    slack.fail("chat.startStream", 429, retry_after=30)
    [reply] = await chat.mention(LEAVE)
    assert "25 days" in reply.text and len(slack.called("chat.postMessage")) == 1


async def test_a_stream_whose_start_was_not_confirmed_is_found_and_finished(chat, slack, handbook):
    slack.fail("chat.startStream", "drop")
    [reply] = await chat.mention(LEAVE)
    assert reply.stream == "closed" and "[1] Leave policy" in reply.text


async def test_a_streamed_mistake_is_replaced(claude, chat, handbook):
    claude.on(WRITER, slow(say(cite("Employees get 99 days of annual leave a year.", "25 days")), gap=0.05))
    claude.on(STRICTER, say(cite("Employees get 25 days.", "25 days")))
    [reply] = await chat.mention(LEAVE)
    assert reply.stream == "closed" and "25 days" in reply.text and "99" not in reply.text


async def test_a_stream_that_breaks_off_ends_as_a_quote(claude, chat, handbook):
    claude.on(WRITER, error_mid_stream(say(cite(WORDS, "25 days"))))
    [reply] = await chat.mention(LEAVE)
    assert "Claude is unavailable" in reply.text and "25 days" in reply.text


async def test_a_draft_is_not_streamed(chat, slack, handbook):
    await chat.restart(review_mode="strict")
    [draft] = await chat.mention(LEAVE)
    assert "Approve" in draft.buttons and not slack.called("chat.startStream")


async def test_anyone_who_sees_an_answer_may_ask_why(chat, handbook):
    [reply] = await chat.mention(LEAVE)
    [told] = await chat.click(reply, WHY, user=chat.ben)
    for expected in ("Confidence", "search", "ground", "Leave policy", "Time", "Model calls: 3", "tokens"):
        assert expected in told.text
