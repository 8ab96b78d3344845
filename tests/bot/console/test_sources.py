import asyncio

from bot.sources import FOLDER_SOURCE, NOT_A_SOURCE
from ingestion.index import Placement
from ingestion.sync import records
from ingestion.sync.troubles import Troubles, count_troubles
from rag_engine.audience import Viewer
from tests.bot.chat.scenery import PARKING
from tests.fakes.website import Website, page
from tests.support.tree import DOMAIN, Tree, user

SOURCES, ADD = "/console/sources", "/console/sources/add"


class SlowSite(Website):
    """It holds one page back until the test lets go."""

    def __init__(self, pages):
        super().__init__(pages)
        self.go_on = asyncio.Event()

    async def _get(self, request):
        if request.path == "/parking":
            await self.go_on.wait()
        return await super()._get(request)


async def synced(chat, shown):
    assert not shown.error
    await chat.settle()
    return await shown.client.get(shown.url)


async def add(chat, console, **typed):
    return await synced(chat, await (await console.get(ADD)).press("Add and sync", **typed))


async def test_a_source_shows_what_waits_for_vectors_and_the_time_left(chat, sign_in, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "parking.md").write_text(PARKING)
    async with chat.db.transaction() as connection:
        source = await records.save_source(connection, "folder", str(folder), Placement())
    console, own_page = await sign_in(), f"{SOURCES}/{source.id}"
    async with chat.services.backlog._turn:  # The worker is busy with another batch.
        await chat.services.syncer.sync(source.id, wait=False)
        assert "starts as soon as a worker is free" in (await console.get(own_page)).text
        await chat.db.execute("INSERT INTO embedded_batches VALUES (now() - interval '30 seconds', 96)")
        for address in (own_page, "/console/"):
            shown = (await console.get(address)).text
            assert "1 passage can be found only by keyword" in shown and "needs less than a minute more" in shown
    await chat.settle()
    assert "Up to date" in (await console.get(own_page)).text


async def test_a_site_is_added_watched_and_removed_in_a_browser(chat, browse):
    pages = {"/": page("Home.", "parking", "rota"), "/parking": page("The garage code is 4711."), "/rota": 500}
    async with SlowSite(pages) as site:
        browser = await browse(ADD)
        await browser.get_by_label("Website or folder").fill(site.url)
        await browser.get_by_label("The whole company").check()
        await browser.get_by_role("button", name="Add and sync").click()
        await browser.get_by_text("Syncing", exact=True).wait_for()
        site.go_on.set()
        await browser.get_by_text("2 added, 1 failed").wait_for()
    assert f"{site.url}/rota" in await browser.inner_text(".receipts")
    browser.on("dialog", lambda dialog: dialog.accept())
    await browser.get_by_role("button", name="Remove").click()
    assert "its 2 documents" in await browser.get_by_role("status").inner_text()
    assert await chat.db.all("SELECT FROM documents") == []


async def test_a_large_removal_is_declined_then_confirmed_and_no_person_sees_the_folder(chat, sign_in, tmp_path):
    async def readable():
        return await chat.library.column("SELECT count(*) FROM readable_documents('{company}')")

    folder = tmp_path / "share"
    folder.mkdir()
    for name in ("Canteen", "Desks", "Lockers", "Draft"):
        (folder / f"{name}.md").write_text(f"# {name}\n\nAsk at reception about the {name}.")
    (folder / "broken.pdf").write_text("")
    console, admin = await sign_in(), await sign_in(chat.admin)
    refused = await (await console.get(ADD)).press("Add", target=folder, audience="company", page_limit="5")
    assert "A website may be limited" in refused.error and refused.value("target") == str(folder)
    source = await add(chat, console, target=folder, audience="company", exclude="Draft.md", every="6h")
    assert "3 added, 1 failed" in source.text and "broken.pdf" in source.text and "Every 6 hours" in source.text
    assert len((await source.follow("3 documents")).texts("//tbody/tr")) == 3

    canteen = (folder / "Canteen.md").read_text()
    for name in ("Canteen", "Desks"):
        (folder / f"{name}.md").unlink()
    source = await synced(chat, await source.press("Sync now"))
    assert "2 documents vanished at once" in source.text and "Canteen Desks" in source.text
    assert await count_troubles(chat.db, Viewer.company()) == Troubles(failing=0, removals=1)
    assert await count_troubles(chat.db, Viewer()) == Troubles(failing=0, removals=0)
    for seen in (await admin.get(SOURCES), await admin.get(source.url)):
        assert "A folder on the server" in seen.text and tmp_path.name not in seen.html and "Draft" not in seen.html
    assert FOLDER_SOURCE in (await admin.post(f"{source.url}/confirm")).text
    assert (await (await admin.get(ADD)).press("Add", target=folder, audience="company")).error == NOT_A_SOURCE

    kept = await source.press("Keep them")
    assert "Someone else has decided" in (await source.press("Keep them")).error
    kept = await synced(chat, await kept.press("Sync now"))
    assert "Keeping 2 documents" in kept.text and await readable() == [3]
    assert await count_troubles(chat.db, Viewer.company()) == Troubles(failing=0, removals=0)
    (folder / "Canteen.md").write_text(canteen)
    kept = await synced(chat, await kept.press("Sync now"))
    assert "Keeping 1 document" in kept.text
    await kept.press("Remove them after all")
    assert await readable() == [2]
    assert await chat.library.column("SELECT absence FROM documents WHERE absence IS NOT NULL") == ["believed"]


async def test_a_person_keeps_chats_guard_and_learns_nothing_of_restricted_documents(chat, sign_in, vouch_here):
    tree = Tree()
    tree.add("parking", text=PARKING, grants=[DOMAIN])
    for name in ("bonus", "layoffs"):
        tree.add(name, text=f"The {name} plan is secret.", grants=[user(chat.ben.email)])
    await chat.restart(reviewers=chat.listed(chat.ana), connectors={"wiki": tree.settings})
    ana, admin, console = await sign_in(chat.ana), await sign_in(chat.admin), await sign_in()

    async with Website({"/": page("Home.")}) as site:
        own = await add(chat, ana, target=site.url)
    assert "Failing" in own.text and "VOUCH_ALLOWED_PRIVATE_HOSTS" in own.text and site.log == []
    assert (await admin.get(own.url)).status == 404 and site.url not in (await admin.get("/console/setup/changes")).html
    assert await count_troubles(chat.db, Viewer.everything()) == Troubles(failing=1, removals=0)
    assert (await (await ana.get(ADD)).press("Add", target="wiki")).error == NOT_A_SOURCE

    wiki = await add(chat, admin, named="wiki", audience="company")
    assert "1 document that you may read" in wiki.text and "added" not in wiki.text
    assert "3 added" in (await console.get(wiki.url)).text
    assert "or an admin" in (await ana.post(f"{wiki.url}/remove")).text
    bonus = await (await console.get("/console/documents")).follow("bonus")
    assert chat.ben.email in (await bonus.follow("Who may read it")).text

    tree.delete("bonus")
    tree.delete("layoffs")
    wiki = await synced(chat, await wiki.press("Sync now"))
    assert "Many documents vanished" in wiki.text and "bonus" not in wiki.html
    [declined] = await chat.command("sources decline wiki", user=chat.admin)
    assert "keep the 2 documents" in declined.text
    assert vouch_here("sources", "decline", "wiki", "--json").json["documents"] == 0
    await synced(chat, await wiki.press("Sync now"))
    assert await chat.library.column("SELECT absence FROM documents WHERE missing_since IS NOT NULL") == ["held"] * 2
