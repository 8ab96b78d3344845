"""Files that are renamed, moved, or vanish for a while."""

import shutil
from dataclasses import replace

import pytest

from ingestion.sync import absences
from rag_engine.answer import Draft
from rag_engine.audience import COMPANY
from rag_engine.knowledge import list_verified, load_record, verify, versions_of
from tests.fakes.website import Website, page
from tests.ingestion.sync.files import write
from tests.support.library import EVERYTHING

LEAVE = "Staff get 25 days of leave. They book it in the portal. Unused days lapse at the end of March each year."
QUESTION = "How many days of leave do staff get?"


@pytest.fixture
def folder(tmp_path):
    for name in ("parking", "lunch", "travel"):
        write(tmp_path / f"docs/{name}.md", f"Ask reception about {name}.")
    write(tmp_path / "docs/hr/leave.md", LEAVE.replace("25", "20"))
    return tmp_path / "docs"


@pytest.fixture
async def source(add, folder, library):
    """The leave policy has two versions, an answer and a verified answer."""
    source = await add("folder", folder)
    await source.sync()
    await library.a_day_passes()
    write(folder / "hr/leave.md", LEAVE)
    await source.sync()
    source.answer = await library.answered(QUESTION)
    [source.leave] = source.answer.evidence
    async with library.db.transaction() as connection:
        draft = Draft(text="25 days. [1]", citations=source.answer.citations[:1], evidence=source.answer.evidence)
        await verify(connection, QUESTION, draft, COMPANY, None, None)
        await connection.execute("UPDATE changes SET handled = true")
    return source


async def assert_whole(source, path, versions=2):
    db = source.services.db
    [verified] = await list_verified(db, EVERYTHING)
    record = await load_record(db, EVERYTHING, source.answer.id)
    assert (verified.state, verified.citations[0].source) == ("active", str(path))
    assert (record.answer.text, record.answer.citations[0].source) == (source.answer.text, str(path))
    assert len((await versions_of(db, EVERYTHING, [source.leave]))[source.leave]) == versions


async def told(library):
    return await library.column("SELECT kind FROM changes WHERE kind IN ('withdrawn', 'removed')")


async def test_a_renamed_or_moved_file_stays_the_same_document(source, folder, library):
    (folder / "hr/leave.md").rename(folder / "Time off.md")
    assert (await source.sync()).counts == "1 moved, 3 unchanged"
    await assert_whole(source, folder / "Time off.md")
    recalled = await library.ask(QUESTION)
    assert (recalled.status, recalled.citations[0].source) == ("verified", str(folder / "Time off.md"))
    assert "Time off.md" in [document.title for document in await source.documents()]

    await library.a_day_passes()
    (folder / "Time off.md").unlink()
    write(folder / "2027/holidays.md", LEAVE + " Ask your manager first.")
    write(folder / "2027/sick.md", "Staff book days of sick leave in the portal too.")
    assert (await source.sync()).counts == "1 added, 1 updated, 3 unchanged"
    await assert_whole(source, folder / "2027/holidays.md", versions=3)
    assert await told(library) == []


async def test_a_file_that_vanishes_is_hidden_and_comes_back_whole_even_under_another_name(source, folder, library):
    (folder / "hr/leave.md").unlink()
    result = await source.sync()
    assert (result.counts, result.held, await told(library)) == ("3 unchanged, 1 removed", 0, ["withdrawn"])
    assert "25 days" not in str([await library.search(QUESTION), await library.ask(QUESTION)])
    assert (await source.sync()).counts == "3 unchanged"
    write(folder / "leave-policy.md", LEAVE)
    await source.sync()
    await assert_whole(source, folder / "leave-policy.md")


async def test_a_share_that_is_away_tells_nobody_and_loses_nothing(source, folder, library, tmp_path):
    folder.rename(tmp_path / "away")
    write(folder / "README.txt", "This share is offline for maintenance.")
    result = await source.sync()
    assert (result.status, result.held, len(await source.documents())) == ("partial", 4, 1)
    assert "vanished at once" in result.reason and await told(library) == []
    shutil.rmtree(folder)
    (tmp_path / "away").rename(folder)
    assert (await source.sync()).counts == "4 restored, 1 removed"
    await assert_whole(source, folder / "hr/leave.md")


@pytest.mark.parametrize("by", ["a person", "a later sync"])
async def test_a_large_removal_waits_until_it_is_confirmed_and_is_erased_after_the_grace(source, folder, library, by):
    syncer = source.services.syncer
    shutil.rmtree(folder / "hr")
    (folder / "lunch.md").unlink()
    assert (await replace(syncer, grace_days=0).sync(source.id)).held == 2 and await told(library) == []
    if by == "a person":
        async with library.db.transaction() as connection:
            assert await absences.confirm_removal(connection, source.id) == 2
    else:
        assert (await source.sync()).held == 0
    assert await told(library) == ["withdrawn"] * 2 and "25 days" in str(
        await library.column("SELECT text FROM passages")
    )
    await library.db.execute("UPDATE documents SET missing_since = missing_since - interval '15 days'")
    await source.sync()
    stored = await library.column(
        "SELECT text FROM passages UNION SELECT text FROM answers UNION SELECT text FROM verified"
    )
    assert "25 days" not in str(stored)


async def test_a_web_page_that_moves_stays_the_same_document(add):
    async with Website({"/": page("Home.", "a"), "/a": page(LEAVE)}) as site:
        source = await add("website", f"{site.url}/")
        await source.sync()
        before = {document.id for document in await source.documents()}
        site.pages = {"/": page("Home.", "b"), "/b": page(LEAVE)}
        assert (await source.sync()).moved == 1
    assert {document.id: document.source for document in await source.documents()}.keys() == before
    assert f"{site.url}/b" in [document.source for document in await source.documents()]
