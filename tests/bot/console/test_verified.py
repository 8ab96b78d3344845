"""Writing, importing and looking after verified answers in the console."""

import pytest

from bot.chat.features.privacy import forget_person
from bot.chat.features.reviews import phrases
from bot.chat.features.reviews.writing import Change, Entry, Writer
from rag_engine.audience import Identity, Viewer, parse_audience
from rag_engine.errors import VouchError
from rag_engine.knowledge import Upkeep, list_verified

SPACES = "How many spaces does the garage have?"
GARAGE = "The garage has {} parking spaces."
SITE = f"# Site\n\nWe own the roof. {GARAGE}"
SHEET = """Question;Answer;Wordings;Expires;Audience;Notes
Where is the café?;<b>Upstairs</b>;Is there a canteen?;01/02/2099;;
Is there a gym?;;;;;
What is my bonus?;None.;;;user:U012AB3CD;
"""


@pytest.fixture
async def ana(chat, sign_in):
    """A reviewer who is no admin."""
    await chat.restart(reviewers=chat.listed(chat.ana))
    return await sign_in(chat.ana)


async def write(chat, question, text, audience="company", **more):
    writer = await Writer.start(chat.services, Viewer.everything())
    change = await writer.prepare(Entry(question, text, audience=parse_audience(audience), **{"source": ""} | more))
    async with chat.db.transaction() as connection:
        return f"/console/verified/{(await change.apply(connection, None)).id}"


async def test_an_answer_is_written_with_the_proposed_source_and_mended_when_that_changes(chat, browse):
    await chat.library.add("site.md", SITE.format(42))
    page = await browse("/console/verified")
    await page.keyboard.press("n")
    await page.fill("[name=question]", SPACES)
    await page.fill("[name=text]", GARAGE.format(42))
    await page.get_by_role("button", name="Show what it would cite").click()
    assert GARAGE.format(42) in await page.inner_text("#proposal")
    assert await chat.library.column("SELECT id FROM verified") == []
    await page.get_by_role("button", name="Save and verify").click()
    assert await page.inner_text("[role=status]") == "Saved and verified."

    await chat.library.add("site.md", SITE.format(60))
    await page.goto("/console/verified?state=suspended")
    await page.get_by_role("link", name=SPACES).click()
    assert (await page.inner_text("del"), await page.inner_text("ins")) == ("42", "60")
    await page.wait_for_load_state()
    await page.keyboard.press("e")
    await page.fill("[name=text]", GARAGE.format(60))
    await page.keyboard.press("Control+Enter")
    await page.wait_for_selector("[role=status]")
    answer = await chat.library.ask(SPACES)
    assert (answer.status, answer.text, answer.citations[0].quote) == ("verified", *[GARAGE.format(60)] * 2)


async def test_nobody_overwrites_an_edit_that_they_have_not_seen(chat, ana, sign_in):
    address = await write(chat, SPACES, "It has 42.")
    terminal = await sign_in()
    hers, theirs = await ana.get(address), await terminal.get(address)
    await theirs.press("Save and verify", text="It has 50.", source="none")
    for button in ("Retire", "Set the owner"):
        assert (await hers.press(button)).error == phrases.CHANGED_MEANWHILE
    refused = await hers.press("Save and verify", text="It has 60.", source="none")
    assert (refused.texts("//del"), refused.texts("//ins"), refused.value("text")) == (["50"], ["60"], "It has 60.")
    assert "It has 60." in (await refused.press("Save and verify")).texts("//*[@class='prose']")

    form = await terminal.get("/console/verified/new", params={"question": SPACES.lower()})
    twice = await form.press("Save and verify", text="It has 70.", source="none")
    assert "has a verified answer already" in twice.error and twice.texts("//del") == ["60"]
    assert (await twice.press("Replace the answer")).url.endswith(address)

    [verified] = await list_verified(chat.db, Viewer.everything())
    prepared = await Change.edit(chat.services, verified, upkeep=Upkeep(wordings=["How big is the garage?"]))
    await (await ana.get(address)).press("Set the owner", other_owner=chat.ben.id)
    with pytest.raises(VouchError, match="changed since you opened it"):
        async with chat.db.transaction() as connection:
            await prepared.apply(connection, None)


async def test_each_person_finds_what_they_may_read_and_changes_what_chat_would_let_them(chat, ana, sign_in):
    secret = await write(chat, "What is the bonus pool?", "It is 100% of a month.", f"user:{chat.ben.id}")
    address = await write(chat, SPACES, "It has 42.", upkeep=Upkeep(expires="2020-01-01", wordings=["Can I park?"]))
    admin, terminal = await sign_in(chat.admin), await sign_in()
    listing = await ana.get("/console/verified")
    assert "bonus" not in listing.text and "All 1 Suspended 1" in listing.text and "1 Jan 2020" in listing.text
    assert (await ana.get(secret)).status == (await ana.post(f"{secret}/retire")).status == 404
    for words, found in {"PARK can": [SPACES], "%": ["What is the bonus pool?"], "park bonus": []}.items():
        assert (await terminal.get("/console/verified", params={"q": words})).texts("//td/a") == found

    assert "Only its owner or a reviewer" in (await admin.get(address)).text
    assert "Only its owner or a reviewer" in (await admin.post(f"{address}/keep")).error
    for path in ("new", "imports"):
        assert (await admin.post(f"/console/verified/{path}")).error == phrases.ONLY_REVIEWERS_WRITE
    assert (
        await (await ana.get(address)).press("Set the owner", other_owner="U0NOBODY")
    ).error == phrases.UNKNOWN_OWNER
    assert chat.slack.refusals.pop().error == "user_not_found"
    owned = await (await ana.get(address)).press("Set the owner", other_owner=chat.admin.email)
    assert "Suspended" in owned.text
    kept = await (await admin.get(address)).press("Keep")
    assert "In use" in kept.text and "No date is set" in kept.text
    assert "The expiry is 'soon'" in (await kept.press("Save and verify", expires="soon")).error
    assert "has passed" in (await kept.press("Save and verify", expires="2020-01-01")).error
    assert "Kept a verified answer " + SPACES in (await ana.get("/console/setup/changes")).text
    await kept.press("Retire")
    assert (await ana.get("/console/verified?state=retired")).texts("//td/a") == [SPACES]


async def test_a_sheet_is_imported_in_the_background_and_each_row_has_its_outcome(chat, ana, sign_in):
    form = await ana.get("/console/verified/imports")

    async def outcome(text):
        started = await form.press("Import", sheet=("faq.csv", text.encode()), order="day", sources=None)
        await chat.settle()
        return await ana.get(started.url)

    assert "no header" in (await form.press("Import", sheet=("faq.csv", b"Who?,Ana\n"))).error
    assert (await form.press("Import", sheet=("faq.xlsx", b"PK\x03\x04 cut short"))).status == 422
    done = await outcome(SHEET)
    gym, bonus, cafe = done.texts("//tbody/tr")
    assert "no answer" in gym and phrases.FOR_THE_COMPANY_ONLY in bonus and cafe.endswith("Row 2 Added")
    assert "not read: Notes" in done.text and (await (await sign_in()).get(done.url)).status == 404
    answer = await done.follow("Where is the café?")
    assert "<b>Upstairs</b>" in answer.text and "1 Feb 2099" in answer.text and "Ana" in answer.text

    assert "1 updated" in (await outcome("Question,Answer\nWhere is the café?,Downstairs\n")).text
    assert (await chat.library.ask("Is there a canteen?")).text == "Downstairs"
    await forget_person(chat.services, Identity.from_setting(chat.ana.id))
    assert await chat.library.column("SELECT number FROM sheet_rows") == []
