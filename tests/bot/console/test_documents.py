import asyncio

from bot.chat.features.documents import phrases, receipts
from bot.chat.features.privacy import forget_person
from bot.console.reading import Highlighter, cells_of, pages_of
from ingestion.pipeline import Ingester
from rag_engine.audience import Identity
from tests.bot.chat.scenery import HANDBOOK, LEAVE, PARKING
from tests.bot.driver import until
from tests.fakes.website import Website, page
from tests.support.samples import draw_scan, pdf

DOCUMENTS, ADD = "/console/documents", "/console/documents/add"


async def finished(started):
    """The receipts, once the page has stopped refreshing itself."""
    assert not started.error

    async def is_finished():
        return "data-refresh" not in (await started.client.get(started.url)).html

    await until(is_finished)
    return await started.client.get(started.url)


async def add(console, **typed):
    return await finished(await (await console.get(ADD)).press("Add", **typed))


async def titles(console, **query):
    return [title.replace(" ", "") for title in (await console.get(DOCUMENTS, params=query)).texts("//tbody//td[1]/a")]


async def test_a_policy_is_uploaded_found_updated_and_removed_in_a_browser(chat, browse):
    def file(name, text):
        return {"name": name, "mimeType": "text/markdown", "buffer": text.encode()}

    browser = await browse(DOCUMENTS, chat.admin)
    await browser.get_by_role("link", name="Upload files").click()
    await browser.get_by_label("Files").set_input_files([file("leave.md", HANDBOOK), file("parking.md", PARKING)])
    await browser.get_by_label("The whole company").check()
    await browser.get_by_role("button", name="Add", exact=True).click()
    await browser.get_by_text("Added: 2").wait_for()

    await browser.goto(DOCUMENTS)
    await browser.get_by_role("searchbox").fill("contractor")
    await browser.keyboard.press("Enter")
    await browser.locator("mark").first.wait_for()
    assert await browser.locator("tbody tr").count() == 1
    await browser.get_by_role("link", name="Leave policy").click()
    await browser.get_by_label("File").set_input_files(file("leave (1).md", HANDBOOK.replace("25", "28")))
    await browser.get_by_role("button", name="Upload a new version").click()
    await browser.get_by_role("link", name="See its versions").click()
    assert (await browser.inner_text("del"), await browser.inner_text("ins")) == ("25", "28")

    browser.on("dialog", lambda dialog: dialog.accept())
    await browser.get_by_role("button", name="Remove").click()
    await browser.get_by_role("status").wait_for()
    assert await browser.locator("tbody td > a").all_inner_texts() == ["Parking"]
    assert await chat.library.column("SELECT name FROM receipts") == ["parking.md"]


async def test_each_file_gets_its_receipt_and_the_library_shows_warnings_and_use(chat, sign_in, handbook):
    [reply] = await chat.mention(LEAVE)
    await chat.rate(reply, helpful=False)
    console = await sign_in()
    files = [
        ("faq.md", b"# FAQ\n\nStaff get 20 days of annual leave."),
        ("desks.pdf", pdf("Desks are booked with the card 4111 1111 1111 1111.", draw_scan, title="Desks")),
        ("empty.md", b""),
    ]
    shown = await add(console, files=files, audience="company")
    faq, desks, empty = shown.texts("//ul[contains(@class, 'receipts')]/li")
    assert "It disagrees with Leave policy" in faq and "20 days" in faq and "25 days" in faq
    assert "Masked 1 card number" in desks and "Not added" in empty and "is empty" in empty
    document = await shown.follow("Desks")
    assert "Masked 1 card number" in document.text and "4111" not in document.html

    assert await titles(console) == ["Desks", "FAQ", "Leavepolicy"]
    assert await titles(console, show="warned") == await titles(console, q="BOOKING desk") == ["Desks"]
    assert await titles(console, q="leave") == ["Leavepolicy", "FAQ"]
    assert await titles(console, q="leave desks") == await titles(console, q="%") == []
    assert (await titles(console, sort="cited"))[0] == (await titles(console, sort="disliked"))[0] == "Leavepolicy"
    leave = await (await console.get(DOCUMENTS)).follow("Leave policy")
    assert "Cited in 1 answer Disliked 1 time" in leave.text
    await leave.press("Hide")
    assert "Leave policy Hidden from answers" in (await console.get(DOCUMENTS, params={"show": "hidden"})).text
    checked = await (await leave.follow("Who may read it")).press("Check", person="ana@example.com")
    assert "ana@example.com may read it" in checked.text
    assert (await console.get("/console/setup/changes")).text.count("Added a document") == 2

    form = await console.get(ADD)
    for typed, error in [
        ({"audience": "company"}, "Choose a file"),
        ({"files": files[0]}, "Choose who may read"),
        ({"files": [files[0], files[0]], "audience": "company"}, "there twice"),
        ({"files": files[0], "audience": "other", "other": "#hr"}, "is not an audience"),
        ({"links": "leave.md", "audience": "company"}, "must start with https://"),
    ]:
        refused = await form.press("Add", **typed)
        assert error in refused.error and refused.value("links") == typed.get("links", "")


async def test_a_reviewer_adds_reads_and_removes_only_what_chat_would_let_them(chat, sign_in, tmp_path):
    await chat.restart(reviewers=chat.listed(chat.ana))
    office = chat.channel("office", chat.ana)
    [offer] = await chat.mention("", files={"parking.md": PARKING}, channel=office)
    await chat.click(offer, "Add to this channel")
    secret = await chat.library.add("pay.md", "# Pay\n\nThe bonus is secret.", f"user:{chat.ben.id}")
    handbook = await chat.library.add(str(tmp_path / "leave.md"), HANDBOOK.removeprefix("# Leave policy"))
    await chat.db.execute("UPDATE versions SET title = 'Leave' WHERE document_id = %s", [handbook.document])
    ana = await sign_in(chat.ana)

    assert await titles(ana) == ["Leave", "Parking"]
    assert await titles(ana, q="bonus") == await titles(ana, q=tmp_path.name) == []
    for tab in ("", "/versions", "/readers"):
        assert (await ana.get(f"{DOCUMENTS}/{secret.document}{tab}")).status == 404
        assert tmp_path.name not in (await ana.get(f"{DOCUMENTS}/{handbook.document}{tab}")).html
    assert (await ana.get(f"{DOCUMENTS}/{handbook.document}", params={"version": "2"})).status == 404
    assert "or an admin" in (await ana.post(f"{DOCUMENTS}/{handbook.document}/remove")).text
    assert "Only the person who uploaded" in (await ana.post(f"{DOCUMENTS}/{handbook.document}/versions")).text

    form = await ana.get(ADD)
    here, mine = form.tree.xpath("//input[@name='audience']/@value")
    update = ("parking.md", PARKING.replace("4711", "1234").encode())
    for audience in ("company", "channel:slack::C0ELSE", f"user:slack::{chat.ben.id}"):
        assert (await form.press("Add", files=update, audience=audience)).error == phrases.NOT_THEIR_AUDIENCE
    async with Website({"/": page("The canteen opens at noon.")}) as site:
        shown = await add(ana, files=update, links=site.url, audience=here)
    assert "Updated: 1" in shown.text and "VOUCH_ALLOWED_PRIVATE_HOSTS" in shown.text and site.log == []
    assert "Members of #office" in shown.text and mine.startswith("user:")
    assert (await (await sign_in()).get(shown.url)).status == 404
    earlier = await ana.get((await shown.follow("Parking")).url, params={"version": "1"})
    assert "4711" in earlier.text and "no longer in force" in earlier.text

    await forget_person(chat.services, Identity.from_setting(chat.ana.id))
    assert await chat.db.all("SELECT FROM receipts") == []


async def test_an_upload_that_a_restart_cuts_short_says_so_and_its_receipt_expires(chat, sign_in, monkeypatch):
    monkeypatch.setattr(Ingester, "_store", lambda *_: asyncio.Event().wait())
    started = await (await (await sign_in()).get(ADD)).press("Add", files=("a.md", b"Text."), audience="company")
    assert "Read 0 of 1" in started.text
    path = started.url.removeprefix(chat.url)
    await chat.restart()
    await chat.db.execute("UPDATE receipts SET touched_at = now() - interval '2 minutes'")
    console = await sign_in()
    assert "Interrupted: 1" in (await console.get(path)).text
    await chat.db.execute("UPDATE receipts SET touched_at = now() - interval '2 days'")
    await receipts.drop_old_receipts(chat.services)
    assert "kept for a day" in (await console.get(path)).text


def test_a_long_table_goes_on_under_its_header_and_text_stays_text():
    rows = [f"| Room {number} | {'a' * 100} |" for number in range(1000)]
    first, second = pages_of([{"headings": ["Rooms"], "page": 3, "text": "\n".join([r"| A \| B | C |", *rows])}])
    assert [block.kind for block in first[:3]] == ["page", "heading", "table"]
    assert cells_of(second[0].lines[0]) == ["A | B", "C"]
    assert [row for block in first + second for row in block.lines[1:]] == rows

    shown = Highlighter(["form"]).text('<b>*Forms*</b> [a form](https://example.com/?a="1) [x](javascript:x)')
    assert shown.startswith("&lt;b&gt;*<mark>Forms</mark>*&lt;/b&gt; ") and shown.count("<a ") == 1
    assert 'href="https://example.com/?a=&#34;1"' in shown
    assert Highlighter(["form"]).excerpt(f"{'Before. ' * 50}The form. {'After. ' * 50}").count("…") == 2
