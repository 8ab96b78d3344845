import json

import pytest

from bot.chat.features.documents import phrases as document_phrases
from bot.sources import FOLDER_SOURCE
from ingestion.index import Placement
from ingestion.sync import records
from tests.bot.chat.scenery import CODE, PARKING
from tests.bot.driver import until
from tests.fakes.website import Website, page


@pytest.fixture
def overrides():
    return {"allowed_private_hosts": "127.0.0.1", "readers": json.dumps({"wiki": {"class": "no_such.Reader"}})}


@pytest.fixture
async def site():
    async with Website({"/": page("Home.", "parking"), "/parking": page("The parking garage code is 4711.")}) as site:
        yield site


async def test_a_website_belongs_to_its_channel_and_is_managed_by_its_owner_or_an_admin(chat, site):
    office = chat.channel("office", chat.ana, chat.ben, chat.admin)
    started, receipt = await chat.command(f"sources add {site.url} company", channel=office)
    assert document_phrases.NOT_PUBLISHED in started.text and receipt.channel is chat.dm_channel(chat.ana)
    assert "2 added" in receipt.text and "readable by its channel" in receipt.text
    [reply] = await chat.mention(CODE, user=chat.ben, channel=office)
    assert "4711" in reply.text and f"{site.url}/parking" in reply.text

    [listed] = await chat.command("sources", user=chat.ben, channel=office)
    [hidden] = await chat.command("sources", user=chat.guest, channel=chat.dm_channel(chat.guest))
    assert site.url in listed.text and "2 added" in listed.text and "no sources" in hidden.text
    for verb in ("sync", "remove"):
        [refusal] = await chat.command(f"sources {verb} {site.url}", user=chat.ben, channel=office)
        assert "Only the person who added" in refusal.text
    del site.pages["/parking"]
    _, receipt = await chat.command(f"sources sync {site.url}", channel=office)
    assert "1 unchanged, 1 removed" in receipt.text
    [receipt] = await chat.command(f"sources remove {site.url}", user=chat.admin, channel=office)
    assert "its 2 documents," in receipt.text and await chat.db.all("SELECT id FROM documents") == []


async def test_the_workers_sync_what_is_due_and_a_chat_source_keeps_its_guard(chat, site, tmp_path):
    await chat.command(f"sources add {site.url}")
    (tmp_path / "parking.md").write_text(PARKING)
    async with chat.db.transaction() as connection:
        await records.save_source(connection, "folder", str(tmp_path), Placement())
        await connection.execute("UPDATE sources SET due_at = now()")
    await chat.restart(allowed_private_hosts="")
    site.log.clear()

    async def synced():
        return not await chat.db.all("SELECT id FROM sources WHERE due_at <= now()")

    await until(synced)
    [listed] = await chat.command("sources")
    assert "1 added" in listed.text and "VOUCH_ALLOWED_PRIVATE_HOSTS" in listed.text and "2 documents" in listed.text
    *_, receipt = await chat.command(f"sources add {site.url}/parking")
    assert "Could not add" in receipt.text and site.log == []
    assert len(await chat.db.all("SELECT id FROM sources")) == 2


async def test_chat_neither_shows_nor_takes_a_folder_and_readers_are_for_admins(chat, tmp_path):
    async with chat.db.transaction() as connection:
        folder = await records.save_source(connection, "folder", str(tmp_path / "gone"), Placement())
    await chat.services.syncer.sync(folder.id)
    replies = [
        (await chat.command(line, user=chat.admin))[0].text
        for line in ("sources", f"sources add {tmp_path}", f"sources remove {folder.short_id}")
    ]
    assert "failed" in replies[0] and "only the terminal can add a folder" in replies[1] and replies[2] == FOLDER_SOURCE
    assert tmp_path.name not in str(replies)
    [refusal] = await chat.command("sources add wiki")
    _, receipt = await chat.command("sources add wiki", user=chat.admin)
    assert "Only an admin" in refusal.text and "needs the module no_such" in receipt.text
