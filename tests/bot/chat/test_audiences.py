from importlib import import_module

import pytest

from bot.chat import phrases
from bot.chat.features.ask import phrases as ask_phrases
from bot.chat.features.reviews import phrases as review_phrases
from tests.bot.chat.scenery import CODE, LEAVE, PARKING, add_to


@pytest.fixture
def overrides():
    return {"allowed_private_hosts": "127.0.0.1"}


async def test_a_channels_document_is_read_there_and_in_its_members_direct_messages(chat):
    facilities = chat.channel("facilities", chat.ana, chat.admin, kind="private")
    await add_to(chat, facilities, chat.admin)
    [there], [member] = await chat.mention(CODE, channel=facilities), await chat.dm(CODE)
    assert "4711" in there.text and "4711" in member.text
    elsewhere = [
        *await chat.mention(CODE),
        *await chat.dm(CODE, user=chat.ben),
        *await chat.command("docs", user=chat.ben),
    ]
    assert len(elsewhere) == 3
    assert not any("4711" in reply.text or "Parking" in reply.text for reply in elsewhere)


async def test_a_guest_reads_only_the_channel_that_they_ask_in(chat, handbook):
    visitors = chat.channel("visitors", chat.ana, chat.guest)
    await add_to(chat, visitors)
    [allowed] = await chat.mention(CODE, user=chat.guest, channel=visitors)
    assert "4711" in allowed.text
    for [reply] in (
        await chat.dm(LEAVE, user=chat.guest),
        await chat.mention(LEAVE, user=chat.guest, channel=visitors),
        await chat.command("docs", user=chat.guest, channel=visitors),
    ):
        assert "25 days" not in reply.text and "Leave policy" not in reply.text
        assert "Answer me privately" not in reply.buttons


@pytest.mark.parametrize("outsider", ["guest", "stranger"])
async def test_in_front_of_an_outsider_a_member_is_offered_a_private_answer(chat, handbook, outsider):
    outsider = getattr(chat, outsider)
    [reply] = await chat.mention(LEAVE, channel=chat.channel("project", chat.ana, outsider))
    assert ask_phrases.LIMITED in reply.text
    [told] = await chat.click(reply, "Answer me privately", user=outsider)
    if chat.platform == "teams" and outsider is chat.stranger:  # A bot cannot write to another tenant's people.
        assert told.text == phrases.NO_PRIVATE_ROUTE
    else:
        assert told.only_for is outsider and told.text == review_phrases.ONLY_ASKER
    [private] = await chat.click(reply, "Answer me privately")
    assert "25 days" in private.text and private.channel is chat.dm_channel(chat.ana)
    assert "25 days" not in reply.text and "Leave policy" not in reply.text


async def test_a_personal_document_stays_out_of_channels(chat):
    await chat.upload("parking.md", PARKING)
    [reply] = await chat.mention(CODE)
    assert "4711" not in reply.text
    [private] = await chat.click(reply, "Answer me privately")
    assert "4711" in private.text


async def test_someone_who_leaves_a_channel_loses_its_documents_once_the_cache_expires(chat, monkeypatch):
    directory = import_module(f"bot.{chat.platform}.directory")
    assert directory.MEMBERSHIP_SECONDS < 60
    monkeypatch.setattr(directory, "MEMBERSHIP_SECONDS", 0)
    await chat.restart()
    facilities = chat.channel("facilities", chat.ana, chat.admin, kind="private")
    await add_to(chat, facilities, chat.admin)
    [before] = await chat.dm(CODE)
    facilities.members.remove(chat.ana)
    [after] = await chat.dm(CODE)
    assert "4711" in before.text and "4711" not in after.text
