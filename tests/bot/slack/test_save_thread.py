from rag_engine.audience import Viewer
from rag_engine.knowledge.documents import document_text, list_documents
from tests.bot.chat.scenery import CODE
from tests.bot.slack.driver import MANIFEST

[SHORTCUT] = [shortcut["callback_id"] for shortcut in MANIFEST["features"]["shortcuts"]]


async def test_a_thread_is_saved_for_its_channel_and_saving_again_updates_it(chat, slack):
    root = await slack.say(f"Parking *news* for <@{chat.ben.id}> & co")
    [answer] = await chat.mention("What is the wifi password?", thread=root)
    for number in range(16):  # More than a page of replies.
        slack.add_message(chat.general, chat.ben, f"Noted {number}.", [], thread_ts=root.ts)
    [receipt] = await chat.after(slack.shortcut(SHORTCUT, root))
    assert "Added Thread: Parking" in receipt.text and "its channel" in receipt.text and receipt.only_for is chat.ana

    last = await slack.say("The code for the parking garage is 4711.", user=chat.ben, thread=root)
    [receipt] = await chat.after(slack.shortcut(SHORTCUT, last, user=chat.ben))
    assert "Updated" in receipt.text
    [document] = await list_documents(chat.db, Viewer.everything())
    text = await document_text(chat.db, Viewer.everything(), document.id)
    assert (
        text.startswith(f"{document.title}\n\nAna (") and "Parking *news* for @Ben & co" in text and "Noted 15." in text
    )
    assert answer.text[:30] not in text and document.audience.endswith(chat.general.id)
    [reply] = await chat.mention(CODE)
    assert "4711" in reply.text and f"/archives/{chat.general.id}/p{root.ts.replace('.', '')}" in str(reply.blocks)


async def test_saving_where_vouch_is_not_a_member_says_to_invite_it(chat, slack):
    channel = chat.channel("elsewhere", chat.ana)
    channel.members.discard(slack.bot)
    [reply] = await chat.after(slack.shortcut(SHORTCUT, await slack.say("Lunch is at noon.", channel=channel)))
    assert "/invite @Vouch" in reply.text and await chat.db.all("SELECT id FROM documents") == []
    assert len(slack.refusals) == 1 and "not_in_channel" in str(slack.refusals.pop())
