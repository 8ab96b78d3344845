"""Set-up: the glossary, topics and help channels."""

import pytest

from bot.chat.features.topics.store import list_topics
from tests.bot.chat.scenery import LEAVE


async def test_the_glossary_is_added_to_edited_imported_and_searched(chat, sign_in):
    await chat.restart(reviewers=chat.ana.id)
    console = await sign_in()
    page = await console.get("/console/setup/glossary?term=flex+days&meaning=PTO")
    refused = await page.press("Add", meaning="Flex day")
    assert "two different terms" in refused.error and refused.value("meaning") == "Flex day"
    page = await page.press("Add")
    assert "flex days, PTO, paid time off" in page.notice and page.value("term") != "PTO"
    page = await (await page.follow("Edit")).press("Save", text="flex days\r\nme <b>time</b>")
    assert page.texts("//tbody//li") == ["flex days", "me <b>time</b>"]

    assert "Save it as CSV" in (await page.press("Import", file=("terms.xlsx", b"PK\x03\x04"))).error
    rows = "".join(f"team{n:02},crew{n:02}\n" for n in range(60))
    page = await page.press("Import", file=("terms.csv", f"{rows}alone".encode()))
    assert "Imported 60 groups" in page.notice and "only “alone”" in page.notice
    assert "team59" not in page.text and "team59" in (await page.follow("Next")).text
    page = await page.press("Search", q="Crew07")
    assert page.texts("//tbody//li") == ["team07", "crew07"]
    assert "None of your entries" in (await page.press("Remove")).text

    reviewer = await sign_in(chat.ana)
    page = await reviewer.get("/console/setup/glossary?show=built-in&q=payslip")
    assert "pay stub" in page.text and not page.tree.xpath("//main//form[@method='post']")
    assert "managed by admins" in (await reviewer.get("/console/setup/topics")).text


async def test_a_topic_gets_its_owners_by_name_in_a_browser(chat, browse):
    group = chat.group("finance", chat.ben)
    page = await browse("/console/setup/topics", chat.admin)
    await page.get_by_role("link", name="Add a topic").click()
    await page.get_by_label("Plain names").fill("Pay")
    await page.get_by_label("More owners").fill("ana@example.com, Zed")
    await page.get_by_role("button", name="Save").click()
    assert "nobody called “Zed”" in await page.get_by_role("alert").inner_text()
    await page.get_by_label("More owners").fill("ana@example.com, @finance")
    await page.get_by_role("button", name="Save").click()
    await page.get_by_role("cell", name="Ana, finance").wait_for()
    [added] = await list_topics(chat.db)

    await page.get_by_role("link", name="Edit").click()
    await page.get_by_label("Plain names").fill("Payroll")
    await page.get_by_role("checkbox", name="Ana").uncheck()
    await page.get_by_role("button", name="Save").click()
    await page.get_by_text("Saved the topic Payroll.").wait_for()
    assert [(one.id, one.owners) for one in await list_topics(chat.db)] == [(added.id, (f"group:{group.id}",))]


async def test_a_sensitive_topic_shows_in_a_trial_and_no_topic_replaces_another(chat, sign_in):
    console = await sign_in()
    form = await console.get("/console/setup/topics/new")
    assert "Name at least one owner, who" in (await form.press("Save", name="Harassment")).error
    page = await form.press("Save", name="Harassment", sensitive="on", reply="Call 555 0100.")
    assert "already a topic called Harassment" in (await form.press("Save", name="harassment", more="Ben")).error
    assert "Call 555 0100." in (await console.get("/console/try?q=my manager is harassing me")).text
    assert "No topics yet" in (await (await page.follow("Edit")).press("Remove")).text


@pytest.mark.parametrize("platform", ["slack-socket", "teams"])
async def test_a_help_channel_is_switched_unless_the_setting_decides(chat, handbook, sign_in):
    secret = chat.channel("secret", chat.ben, kind="private")
    await chat.mention("help")  # Teams tells of a channel only with a message.
    page = await (await sign_in(chat.admin)).get("/console/setup/channels")
    assert secret.name not in page.text
    page = await page.press("Turn on", within="General (Acme)" if chat.platform == "teams" else "#general")
    [reply] = await chat.say(LEAVE)
    assert "without a mention" in page.notice and "25 days" in reply.text

    await chat.restart(channels={chat.listed(chat.general): {"listen": False}})
    console = await sign_in()
    assert "When mentioned Fixed by the server's settings" in (await console.get("/console/setup/channels")).text
    refused = await console.post("/console/setup/channels/switch", channel=page.value("channel"), listen="on")
    assert "VOUCH_CHANNELS decides" in refused.error and await chat.say(LEAVE) == []
