"""The overview and the questions."""

from bot.chat.features import insight
from rag_engine.answer import Usage
from rag_engine.knowledge import set_feedback
from tests.support.questions import PARKING, SPECTACLES, asked, person

MARKUP = '<img src="x"> Who orders {{ 7 * 7 }} chairs & desks?'


async def workers_catch_up(chat):
    for chore in insight.FEATURE.chores:
        await chore.run(chat.services)


async def test_the_overview_goes_from_a_checklist_to_figures_and_what_needs_attention(chat, sign_in):
    console, library = await sign_in(), chat.library
    page = await console.get("/console/")
    assert "1 of 3 done" in page.text and "People can ask in Slack" in page.text and "answers by quoting" in page.text
    assert page.texts("//ol//a") == ["Upload files", "Add a source"]

    board = chat.channel("board", chat.ben, kind="private")
    await library.add("plan.md", "# Zanzibar merger\n\nThe Zanzibar merger closes in May.", f"channel:{board.id}")
    secret = await library.answered("When does the Zanzibar merger close?")
    await asked(library, "Long ago?", days_ago=40)
    await asked(library, PARKING[0], status="answered", usage=Usage(input_tokens=100_000, output_tokens=10_000))
    await asked(library, "May I work from Spain?", status="needs_review", by=2)
    await asked(library, MARKUP, by=2)
    await asked(library, "Is my divorce covered?", by=3, private=True)
    async with library.db.transaction() as connection:
        await set_feedback(connection, secret.id, person(1), helpful=False, given=True)
    assert "still sorting 5 questions" in (await console.get("/console/questions")).text
    await workers_catch_up(chat)

    page = await console.get("/console/?days=nonsense")
    assert page.texts("//dl/div") == [
        "Questions 5 +400% From 3 people in chat",
        "Answered at once 40% +40 points 2, of which 0 verified",
        "Rated helpful 0% 0 up, 1 down",
        "Estimated cost $0.30 $0.06 a question",
    ]
    assert page.texts("//a[@href='/console/reviews'][ancestor::main]") == ["1 open review"]
    assert "Zanzibar merger 1 thumb down" in page.text and "Long ago" not in page.text
    assert MARKUP in page.text and "divorce" not in page.html and not page.tree.xpath("//main//img")
    assert "Long ago" in (await console.get("/console/questions?days=90&show=unanswered")).text
    assert "Zanzibar" in (await console.get("/console/questions")).text

    admin = await sign_in(chat.admin)
    for path in ("/console/", "/console/questions"):
        page = await admin.get(path)
        assert MARKUP in page.text and "Zanzibar" not in page.html


async def test_a_gap_leads_to_the_glossary_or_to_writing_an_answer(chat, browse):
    await chat.library.add("office.md", SPECTACLES)
    for question in ("Do you pay for eyeglasses?", *PARKING):
        await asked(chat.library, question)
    await workers_catch_up(chat)
    page = await browse("/console/")
    await page.get_by_role("link", name="All unanswered topics").click()
    await page.get_by_text("Also asked as").click()
    assert await page.get_by_text(PARKING[0]).is_visible()
    await page.get_by_role("link", name="Write an answer").first.click()
    assert await page.locator("[name=question]").input_value() == PARKING[1]
    await page.go_back()
    await page.get_by_role("link", name="Add to the glossary").click()
    assert await page.locator("[name=term]").first.input_value() == "eyeglasses"
    assert await page.locator("[name=meaning]").first.input_value() == "spectacles"
