import pytest

from bot.slack import api
from tests.bot.chat.scenery import LEAVE, WHY
from tests.fakes.claude import cite, error_mid_stream, say, slow
from tests.fakes.claude.roles import STRICTER, WRITER

WORDS = "Employees get 25 days of annual leave a year, says <!channel> and @here in the policy"
JAPANESE = "従業員には毎年、年次有給休暇が付与されます。申請は上司の承認を得てから行ってください。" * 60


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
    for expected in ("Confidence", "What I searched", "I checked each statement", "Leave policy"):
        assert expected in told.text


@pytest.mark.parametrize("where", ["mention", "dm"])
async def test_a_long_japanese_answer_ends_as_one_cited_message_with_its_button(claude, chat, handbook, where):
    claude.on(WRITER, slow(say(JAPANESE, cite("休暇は25日です。", "25 days")), gap=0.01))
    [reply] = await getattr(chat, where)(LEAVE)
    assert len(reply.versions) > 1 and JAPANESE in reply.text and "[1] Leave policy" in reply.text
    assert reply.buttons == ["Show source", WHY] and not reply.is_collapsed


@pytest.mark.parametrize("how", ["closed", "stopped_by_user"])
async def test_a_stream_that_was_closed_early_is_replaced_by_the_checked_answer(chat, slack, handbook, how):
    await slack.mention(LEAVE)
    [preview] = await slack.until(slack.posts)
    preview.stream = how
    await chat.settle()
    [reply] = slack.posts()
    assert "[1] Leave policy" in reply.text and WHY in reply.buttons and reply.thread_ts == preview.thread_ts
    assert "block_mismatch" in [refusal.error for refusal in slack.refusals]
    slack.refusals.clear()
    [told] = await chat.click(reply, WHY)
    assert "Confidence" in told.text


@pytest.mark.parametrize("where", ["mention", "dm"])
@pytest.mark.parametrize("how", ["cant_update_message", 429])
async def test_a_preview_that_cannot_be_edited_is_replaced_at_once(chat, slack, handbook, where, how):
    slack.fail("chat.update", how, times=9, retry_after=600)
    [reply] = await getattr(chat, where)(LEAVE)
    assert "[1] Leave policy" in reply.text and WHY in reply.buttons and slack.called("chat.delete")


async def test_previews_leave_slacks_allowance_of_edits_to_checked_answers(chat, slack, handbook, monkeypatch):
    monkeypatch.setattr(api, "PREVIEW_EDITS", 1)
    [first], [second] = await chat.dm(LEAVE), await chat.dm(LEAVE, user=chat.ben)
    assert len(first.versions) > 1 and len(second.versions) == 1 and "[1] Leave policy" in second.text


async def test_a_stream_under_a_deleted_question_does_not_stay_in_the_channel(claude, chat, slack, handbook):
    slack.outage = True
    await slack.delete(await slack.mention(LEAVE))
    slack.outage = False
    await chat.settle()
    assert slack.called("chat.startStream") and slack.posts(chat.general) == []
    [reply] = slack.dms()
    assert "[1] Leave policy" in reply.text
    indicators = {"assistant.threads.setStatus", "reactions.add", "reactions.remove"}
    assert {refusal.method for refusal in slack.refusals} <= indicators
    slack.refusals.clear()
