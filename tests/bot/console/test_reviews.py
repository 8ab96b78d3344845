"""The Reviews page. Ben reviews, and every searched answer is a draft."""

import asyncio

import pytest
from playwright.async_api import expect

from bot.chat.features.reviews import phrases
from bot.chat.features.reviews.backlog import count_open_reviews
from bot.chat.features.reviews.groups import group_reviews
from bot.chat.features.topics.store import checked_topic, save_topic
from rag_engine.audience import Viewer
from tests.bot.chat.scenery import CODE, LEAVE, PARKING, time_passes

REVIEWS = "/console/reviews"
QUESTIONS = "//a[@class='question']"
REWORDED = "how many days of annual leave does an employee get"
CONTRACTORS = "How many days of annual leave do contractors get?"


@pytest.fixture
async def reviewers(chat, handbook):
    await chat.restart(review_mode="strict", reviewers=chat.listed(chat.ben))


async def ask(chat, question, **options):
    """The reply in the asker's thread."""
    return next(reply for reply in await chat.mention(question, **options) if reply.thread_ts)


async def test_a_reviewer_clears_the_queue_by_keyboard_and_the_askers_are_answered(chat, reviewers, browse):
    await chat.library.add("parking.md", PARKING)
    contractors, code = await ask(chat, CONTRACTORS), await ask(chat, CODE)
    leave = [await ask(chat, LEAVE), await ask(chat, REWORDED, user=chat.admin)]
    page = await browse(REVIEWS, chat.ben)

    async def press(key, then):
        async with page.expect_navigation():
            await page.keyboard.press(key)
        await expect(page.locator("main")).to_contain_text(then)

    await press("j", "Asked 2 times")
    await expect(page.locator(".evidence mark").first).to_contain_text("Employees get 25 days")
    await press("a", CONTRACTORS)
    await press("j", CODE)
    await press("x", CONTRACTORS)
    await page.keyboard.press("r")
    await page.keyboard.press("Control+a")
    await page.keyboard.type("Ten, as a rule.")
    await page.get_by_label("Source").select_option(label="Leave policy")
    await page.get_by_label("Your answer").focus()
    await press("Control+Enter", "Nothing waits for you")
    await expect(page.get_by_role("status")).to_contain_text("It cites Leave policy.")

    await chat.settle()
    assert all(
        chat.named(chat.ben) in one.text or chat.ben.name.lower() in one.text.lower() for one in [code, leave[0]]
    )
    assert "Approved by" in leave[0].text and "Rejected by" in code.text and "Ten, as a rule." in contractors.text
    assert sorted(await chat.library.column("SELECT state FROM reviews")) == [
        "approved",
        "approved",
        "rejected",
        "revised",
    ]
    assert await chat.library.column("SELECT question FROM verified ORDER BY verified_at") == [LEAVE, CONTRACTORS]


async def test_the_same_question_is_one_row_and_rows_are_decided_in_bulk(chat, handbook, sign_in):
    await chat.library.add("parking.md", PARKING)
    for question in (CODE, CONTRACTORS, LEAVE, REWORDED, LEAVE.upper()):
        await chat.library.answered(question, review_mode="strict")
    await group_reviews(chat.services)
    assert await count_open_reviews(chat.services, None, Viewer.everything()) == 3
    console = await sign_in()
    page = await console.get(REVIEWS)
    assert page.texts(QUESTIONS) == [LEAVE, CODE, CONTRACTORS] and "Asked 3 times" in page.text
    leave, code, contractors = page.tree.xpath("//input[@name='review']/@value")
    assert "Tick the questions" in (await page.press("Approve selected")).error

    rejected = await page.press("Reject selected", review=[leave])
    assert rejected.notice == "Rejected 1 question." and rejected.texts(QUESTIONS) == [CODE, CONTRACTORS]
    await chat.library.add("parking.md", PARKING.replace("4711", "1234"))
    after = await page.press("Approve selected", review=[leave, code, contractors])
    assert "Approved 1 question." in after.notice and f"Rejected by {phrases.TERMINAL_USER}" in after.notice
    assert "answering it again" in after.notice and "4711" not in str(await chat.db.all("SELECT text FROM verified"))
    assert "Rejected a draft" in (await console.get("/console/setup/changes")).text


async def test_of_two_who_decide_at_once_one_is_told_and_keeps_their_text(chat, reviewers, sign_in):
    await ask(chat, LEAVE)
    consoles = [await sign_in(chat.ben), await sign_in()]
    pages = [await (await console.get(REVIEWS)).follow(LEAVE) for console in consoles]
    refused = await pages[0].press("Send answer", text="Five <b>weeks</b>.", title="Unheard-of")
    assert "no document “Unheard-of”" in refused.error and refused.value("text") == "Five <b>weeks</b>."

    texts = ["Five weeks.", "Twenty-five days."]
    tries = [page.press("Send answer", text=text, source="none") for page, text in zip(pages, texts, strict=True)]
    results = await asyncio.gather(*tries)
    [lost] = [number for number, page in enumerate(results) if page.error]
    winner = [chat.ben.name, phrases.TERMINAL_USER][1 - lost]
    assert f"revised by {winner}".lower() in results[lost].error.lower() and "not saved" in results[lost].error
    assert results[lost].value("text") == texts[lost] and texts[1 - lost] in results[lost].text
    assert await chat.library.column("SELECT text FROM verified") == [texts[1 - lost]]

    decided = await results[1 - lost].follow("Your last decision")
    assert (await decided.press("Change source", title="leave.md")).notice == "It cites Leave policy."
    await chat.library.remove("leave.md")
    gone = await pages[0].press("Send answer", text="My long text.")
    assert "This review is gone" in gone.error and "My long text." in gone.text


async def test_each_person_gets_only_what_chat_would_show_them(chat, handbook, sign_in):
    sales = chat.channel("sales", chat.ana, chat.ben)
    channels = {chat.listed(sales): {"reviewers": [chat.listed(chat.ana)]}}
    await chat.restart(review_mode="strict", reviewers=chat.listed(chat.ben), channels=channels)
    await ask(chat, LEAVE)
    await ask(chat, CONTRACTORS, channel=sales, user=chat.ben)
    [private] = await chat.dm("How long is my annual leave?")
    ana, ben, admin, terminal = [await sign_in(person) for person in (chat.ana, chat.ben, chat.admin, None)]
    listed = [(await console.get(REVIEWS)).texts(QUESTIONS) for console in (ana, ben, admin, terminal)]
    assert listed == [[CONTRACTORS], [LEAVE], [], [LEAVE, CONTRACTORS]]
    _, in_sales, in_private = await chat.library.column("SELECT id FROM answers ORDER BY created_at")
    for console, answer in [(ben, in_sales), (admin, in_sales), (ben, in_private), (terminal, in_private)]:
        assert (await console.get(f"{REVIEWS}/{answer}")).status == 404
        assert (await console.post(f"{REVIEWS}/{answer}/decide", choice="approve")).status == 404
        assert (await console.post(f"{REVIEWS}/decide", choice="approve", review=str(answer))).status == 422
    page = await terminal.get(REVIEWS)
    [key] = page.tree.xpath("//option[contains(., 'sales')]/@value")
    assert (await page.press("Show", channel=key)).texts(QUESTIONS) == [CONTRACTORS]

    await chat.click(private, "Ask an expert", entering="Is it 25?")
    page = await ben.get(f"{REVIEWS}/{in_private}")
    assert "Is it 25?" in page.text and "In private" in page.text and private.channel.id not in page.html
    assert (await page.press("Send answer", text="Five weeks.", share="on")).error == phrases.WORD_THE_QUESTION
    await chat.after(page.press("Send answer", text="Five weeks.", share="on", question="How long is the holiday?"))
    assert "Five weeks." in private.text
    assert await chat.library.column("SELECT question FROM verified") == ["How long is the holiday?"]


async def test_an_owner_who_may_not_read_the_evidence_answers_the_question_alone_even_late(chat, reviewers, sign_in):
    async with chat.db.transaction() as connection:
        await save_topic(connection, checked_topic("Parking", "The parking garage", [chat.listed(chat.admin)]))
    await chat.library.add("garage.md", PARKING.replace("# Parking", "# Secret plans"), f"user:{chat.ana.id}")
    [draft] = await chat.dm(CODE)
    await chat.click(draft, "Ask an expert", entering="")
    await ask(chat, LEAVE)
    owner, ben = await sign_in(chat.admin), await sign_in(chat.ben)
    assert (await ben.get(REVIEWS)).texts(QUESTIONS) == [LEAVE]
    page = await (await sign_in()).get(REVIEWS)
    [topic] = page.tree.xpath("//option[.='Parking']/@value")
    assert (await page.press("Show", topic=topic)).texts(QUESTIONS) == [CODE]

    await chat.db.execute("UPDATE reviews SET referred_at = now() - interval '73 hours'")
    await time_passes(chat)
    expired = await (await owner.get(REVIEWS)).follow("Expired")
    page = await expired.follow(CODE)
    decide = f"{page.url.partition('?')[0]}/decide"
    assert (await owner.post(decide, choice="approve")).error == phrases.ONLY_ANSWER
    assert (await owner.post(decide, choice="revise", text="No.", title="Secret")).error == phrases.ONLY_ANSWER
    after = await page.press("Send answer", text="The code for the parking garage is at the front desk.")
    decided = await after.follow("Your last decision")
    assert not any(secret in one.html for one in (expired, page, after, decided) for secret in ("4711", "Secret"))
    await chat.settle()
    assert "front desk" in draft.text and "Revised by" in decided.text
