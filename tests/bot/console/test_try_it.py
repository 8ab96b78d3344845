"""Try it: asking as an employee would, seeing why, and mending the answer."""

import pytest

from rag_engine import observers
from tests.bot.chat.scenery import CODE, HANDBOOK, LEAVE, PARKING

pytestmark = pytest.mark.usefixtures("handbook")
OLD = "# Old handbook\n\nEmployees get 20 days of annual leave a year."


async def test_a_wrong_answer_is_mended_on_the_spot_in_a_browser(chat, browse):
    await chat.library.add("old.md", OLD)
    page = await browse("/console/try")
    await page.get_by_label("Question").fill("How many zorbs do employees get?")
    await page.keyboard.press("Enter")
    await page.get_by_text("Teach Vouch a word").click()
    await page.get_by_label("People say").fill("zorbs")
    await page.get_by_label("The documents say").fill("annual leave")
    await page.get_by_role("button", name="Add and ask again").click()
    await page.locator("#why").get_by_text("How many annual leave").wait_for()

    page.on("dialog", lambda dialog: dialog.accept())
    await page.locator("article", has_text="Old handbook").get_by_role("button", name="Hide").click()
    await page.locator("#adjusted").wait_for()
    answer = await page.locator("#answer").inner_text()
    assert "25 days" in answer and "20 days" not in answer
    await page.get_by_role("button", name="Stop hiding").click()
    await page.locator("article", has_text="Old handbook").get_by_role("button", name="Prefer").click()
    await page.locator("#used article", has_text="Preferred").get_by_text("20 days").wait_for()

    await page.get_by_text("Write the right answer").click()
    await page.get_by_label("People get these very words").fill("Employees get 25 days, whatever you call them.")
    await page.get_by_role("button", name="Save and ask again").click()
    await page.locator("#answer", has_text="Verified answer").get_by_text("whatever you call them").wait_for()


async def test_a_trial_has_a_channels_documents_and_settings_and_leaves_no_trace(chat, sign_in, monkeypatch):
    garage = chat.channel("garage", chat.ana, kind="private")
    board = chat.channel("board", chat.ben, kind="private")
    await chat.library.add("parking.md", PARKING, f"channel:{garage.id}")
    await chat.library.add("board.md", "# Board\n\nThe code for the board's garage is 9090.", f"channel:{board.id}")
    await chat.restart(reviewers=chat.ana.id, channels={garage.id: {"review_mode": "strict", "listen": True}})
    console = await sign_in(chat.ana)
    sent = len(chat.slack.messages)
    monkeypatch.setattr(observers, "as_request", None)  # Through which a question is counted and logged.

    page = await console.get("/console/try", params={"q": CODE})
    assert "No answer found" in page.text and "4711" not in page.text and "board" not in page.text.lower()
    [key] = page.tree.xpath("//option[contains(., '#garage')]/@value")
    page = await page.press("Ask", **{"in": key})
    assert "4711" in page.text and "Draft that needs a review" in page.text and "unless it is mentioned" in page.text
    assert "I searched the documents for" in page.text and not page.tree.xpath("//button[.='Hide']")
    refused = await page.press("Ask", **{"in": key.replace(garage.id, board.id)})
    assert "not both in that channel" in refused.error and "9090" not in refused.text
    assert "too long" in (await page.press("Ask", q="Où? " * 1000)).error
    await chat.settle()
    assert await chat.library.column("SELECT id FROM answers") == [] and len(chat.slack.messages) == sent

    page = await page.press("Save and ask again", text="Ask at the front desk.")
    assert "Verified answer" in page.text and "front desk" in page.text
    assert "front desk" not in (await console.get("/console/try", params={"q": CODE})).text


async def test_only_the_sessions_own_form_spends_tokens(claude, chat, sign_in):
    await chat.restart()  # With the key.
    console, other = await sign_in(), await sign_in()
    calls = len(claude.requests)
    page = await console.get("/console/try", params={"q": LEAVE})
    assert page.value("q") == LEAVE and "Press Ask" in page.text and len(claude.requests) == calls
    page = await page.press("Ask")
    assert "25 days" in page.text and "I wrote an answer from the passages." in page.text
    assert await chat.library.column("SELECT tokens > 0 FROM spending") == [True]
    calls = len(claude.requests)
    assert "Press Ask" in (await other.get(page.url)).text
    assert "Press Ask" in (await console.get(page.url.replace("employees", "contractors"))).text
    assert len(claude.requests) == calls


async def test_a_verified_answer_is_written_by_reviewers_and_never_replaced_unseen(chat, sign_in):
    await chat.restart(reviewers=chat.ana.id)
    ana, terminal, admin = await sign_in(chat.ana), await sign_in(), await sign_in(chat.admin)
    assert "A reviewer can write the right answer" in (await admin.get("/console/try", params={"q": LEAVE})).text
    refused = await admin.post("/console/try/verified", question=LEAVE, text="None.", audience="company")
    assert refused.status == 422 and await chat.library.column("SELECT id FROM verified") == []

    stale = await ana.get("/console/try", params={"q": LEAVE})
    page = await terminal.get("/console/try", params={"q": LEAVE})
    await page.press("Save and ask again", text="Employees get 25 days of annual leave a year.")
    refused = await stale.press("Save and ask again", text="Employees get 25 days a year, <b>paid</b>.")
    assert "save again to replace it" in refused.error and "Verified by a reviewer at the terminal" in refused.text
    page = await refused.press("Save and ask again")
    assert "25 days a year, <b>paid</b>." in page.texts("//*[@id='answer']")[0] and "Verified by Ana" in page.text
    changes = await chat.library.column("SELECT action FROM audit_log WHERE action LIKE '%%verified%%' ORDER BY id")
    assert changes == ["Wrote a verified answer", "Edited a verified answer"]

    await chat.library.add("leave.md", HANDBOOK.replace("25", "28"))
    page = await ana.get("/console/try", params={"q": LEAVE})
    assert "28 days" in page.texts("//*[@id='answer']")[0] and "suspended and so was not given" in page.text
