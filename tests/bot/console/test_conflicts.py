"""Choosing between two statements in the console."""

import asyncio

import pytest

from rag_engine.audience import Viewer
from rag_engine.knowledge.conflicts import count_open_conflicts, list_conflicts
from tests.support.conflicts import ByWords, dispute, keep, still_open

RULE = "You can carry over a maximum of {} annual leave hours."
REPEAT = "There is a 240 hour limit on the hours that you can carry over."


@pytest.fixture
async def ana(chat, sign_in):
    """A reviewer who is no admin."""
    await chat.restart(reviewers=chat.listed(chat.ana))
    return await sign_in(chat.ana)


@pytest.fixture
async def conflict(chat):
    await chat.library.add("leave.md", f"# Leave\n\n{RULE.format(240)}\n\n## Use or lose\n\n{REPEAT}")
    await chat.library.add("memo.md", f"# Memo\n\n{RULE.format(300)}")
    return await dispute(chat.library, RULE.format(300), RULE.format(240), ByWords("240"))


async def test_a_conflict_is_decided_and_undone_by_keyboard(chat, conflict, browse):
    page = await browse("/console/conflicts")

    async def press(key):
        async with page.expect_navigation():
            await page.keyboard.press(key)

    await press("j")
    assert await page.locator("mark").all_inner_texts() == ["240", "300"]
    assert REPEAT in await page.locator(".consequence").last.inner_text()
    await press("2")
    assert await page.inner_text(".won h2") == "Memo"
    assert all("240" not in passage.text for passage in await chat.library.search("carry over hours"))
    await press("u")
    assert await page.inner_text("h1") == "Which one holds?"


async def test_two_who_choose_get_one_choice_and_nobody_goes_beyond_their_rights(chat, conflict, ana, sign_in):
    address = f"/console/conflicts/{conflict}"
    admin, terminal = await sign_in(chat.admin), await sign_in()
    hers = await ana.get(address)
    assert "Only an admin" in hers.text and not hers.texts("//main//button")
    assert "Only an admin" in (await ana.post(f"{address}/choose", keep="new")).error

    one, other = await admin.get(address), await terminal.get(address)
    pages = await asyncio.gather(one.press("Both hold"), other.press("Both hold"))
    [late] = [page for page in pages if page.error]
    assert "your choice was not saved" in late.error and "Both statements hold" in late.text
    assert await chat.library.column("SELECT choices FROM conflicts") == [1]

    reopened = await (await admin.get("/console/conflicts?state=decided")).press("Undo")
    await reopened.press("This one holds", within="Added later")
    assert "another has been made since" in (await late.press("Undo")).error

    await chat.library.add("note.md", f"# Note\n\n{RULE.format(999)}", f"user:{chat.ben.id}")
    private = await dispute(chat.library, RULE.format(999), RULE.format(300))
    listing = await admin.get("/console/conflicts")
    assert "Open 0 Decided 1" in listing.text and "Next conflict" not in (await admin.get(address)).text
    assert (await admin.get(f"/console/conflicts/{private}")).status == 404
    assert (await admin.post(f"/console/conflicts/{private}/choose", keep="both")).status == 404
    assert "999" in (await (await terminal.get(address)).follow("Next conflict")).text


async def test_the_list_leaves_out_what_an_edit_or_another_choice_has_settled(library):
    async def listed():
        found = await list_conflicts(library.db, Viewer.everything(), decided=False, limit=9, offset=0)
        assert found == (await still_open(library))[::-1]
        assert await count_open_conflicts(library.db, Viewer.everything()) == len(found)
        return [conflict.id for conflict in found]

    for hours in (100, 200, 300, 400):
        await library.add(f"{hours}.md", f"# Policy {hours}\n\n{RULE.format(hours)}")
    pairs = [(200, 100), (300, 100), (400, 300)]
    first, second, third = [await dispute(library, RULE.format(new), RULE.format(old)) for new, old in pairs]
    assert await listed() == [third, second, first]
    await keep(library, first, "new")
    assert await listed() == [third]
    await library.add("400.md", "# Policy 400\n\nAsk your manager.")
    assert await listed() == []
