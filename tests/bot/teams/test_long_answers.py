"""A streamed answer ends as one checked message, however long it is and whatever Teams refuses."""

import math

import pytest

from bot.chat.features.reviews import phrases
from tests.bot.chat.scenery import HANDBOOK, LEAVE, WHY, time_passes
from tests.fakes.claude import cite, say, slow
from tests.fakes.claude.roles import STRICTER, WRITER, agreeable

RULE = "正社員の年次有給休暇は一年に25日で、取得するときは前もって上長に申請し、承認を受けてから休みます。"
QUESTION = "正社員の年次有給休暇は一年に何日ですか?"


@pytest.mark.parametrize("where", ["personal chat", "channel"])
async def test_a_long_japanese_answer_ends_as_one_cited_message_with_its_buttons(claude, chat, teams, where):
    await chat.library.add("休暇.md", f"# 休暇規程\n\n## 年次有給休暇\n\n{RULE}")
    agreeable(claude).on(WRITER, slow(say(*[cite(RULE, "25日")] * 80), gap=0.006))
    [reply] = await (chat.dm if where == "personal chat" else chat.mention)(QUESTION)
    [answer] = reply.showing
    assert answer.text.count(RULE) == 80 and len(answer.text) > 4000 and "この回答の理由" in reply.buttons
    if where == "personal chat":
        assert answer.label["citation"][0]["appearance"]["name"] == "休暇規程 › 年次有給休暇"
    else:
        assert answer.card["references"][0]["title"] == "休暇規程 › 年次有給休暇"
    assert await chat.library.column("SELECT status FROM answers") == ["answered"] and not chat.is_working()
    previews = [preview for message in teams.messages for preview in message.streamed]
    assert any(RULE in preview for preview in previews) == (where == "personal chat")
    assert not any(message.stream == "open" and not message.deleted for message in teams.messages)


async def test_an_answer_of_several_cited_sentences_ends_the_stream_that_showed_it(claude, chat, teams, handbook):
    staff, contractors = cite("Employees get 25 days.\n\n", "25 days"), cite("Contractors get 10 days. ", "10 days")
    claude.on(WRITER, slow(say(staff, contractors, cite("Both are counted for each year.", "25 days")), gap=0.15))
    [reply] = await chat.dm(LEAVE)
    [answer] = reply.messages
    assert any("25 days. [1]" in preview for preview in answer.streamed) and "10 days. [2]" in answer.text
    claude.on(WRITER, say(cite("Employees get 28 days.", "28 days")))
    await chat.library.add("leave.md", HANDBOOK.replace("25 days", "28 days"))
    await time_passes(chat)
    assert "25 days" in answer.text and phrases.OUTDATED in answer.text
    assert not any(message.deleted for message in teams.messages)


async def test_a_preview_that_cannot_be_edited_is_replaced_by_the_checked_answer(claude, chat, teams, handbook):
    claude.on(WRITER, slow(say(cite("Employees get 99 days of annual leave a year, and more", "25 days")), gap=0.2))
    claude.on(STRICTER, say(cite("Staff get 25 days of annual leave a year.", "25 days")))
    teams.fail("update", 400, times=math.inf)
    [reply] = await chat.dm(LEAVE)
    assert "25 days" in reply.text and "99" not in reply.text and WHY in reply.buttons and teams.called("update")


async def test_a_draft_that_cannot_be_edited_is_replaced_by_the_revision(chat, teams, handbook):
    await chat.restart(review_mode="strict")
    [draft] = await chat.mention(LEAVE)
    teams.fail("update", 403, times=math.inf)
    teams.fail("send", 502)
    [revised] = await chat.click(draft, "Revise", entering="Five weeks.")
    assert draft.showing == [] and "Five weeks." in revised.text and "Revised by" in revised.text


async def test_an_answer_that_a_moderator_deleted_is_not_brought_back_to_be_marked_as_outdated(chat, handbook):
    [reply] = await chat.mention(LEAVE)
    for message in reply.messages:
        message.deleted = True
    await chat.library.add("leave.md", HANDBOOK.replace("25 days", "28 days"))
    [correction] = await time_passes(chat)
    assert "28 days" in correction.text


async def test_a_part_that_cannot_be_deleted_loses_its_words_and_buttons(chat, teams, handbook):
    await chat.restart(review_mode="strict")
    [draft] = await chat.mention(LEAVE)
    teams.fail("update", 403)
    teams.fail("delete", 403)
    [revised] = await chat.click(draft, "Revise", entering="Five weeks.")
    assert (draft.text, draft.buttons) == ("…", []) and "Five weeks." in revised.text
