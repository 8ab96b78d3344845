"""A better reading of an unchanged file is no change of policy."""

from dataclasses import replace

import pytest

from bot.cli.conversation import review_here
from ingestion import pipeline, reread
from ingestion.content import Section
from rag_engine.knowledge.conflicts.records import choose, load_conflicts, note_conflicts, undo_choice
from tests.support.library import EVERYTHING

POLICY = """# Leave

## Days

Use [the form](https://x.test/zebra-42). Employees get 25 days of annual leave.

## Booking

Leave is booked in the portal, 14 days ahead."""
BOOKING = "How many days ahead is leave booked?"


@pytest.fixture
def upgrade(monkeypatch):
    """From then on, each section's text is read as the given function has it."""

    def upgrade(rewrite):
        parse = pipeline.parse

        async def parse_better(*arguments):
            content = await parse(*arguments)
            return replace(content, sections=tuple(Section(s.headings, rewrite(s.text)) for s in content.sections))

        monkeypatch.setattr(pipeline, "parse", parse_better)
        monkeypatch.setattr(reread, "REVISION", reread.REVISION + 1)

    return upgrade


async def test_choices_and_verified_answers_outlive_a_reading_in_other_words(library, upgrade):
    await library.add("leave.md", POLICY)
    faq = await library.add("faq.md", "# FAQ\n\nEmployees get 20 days of annual leave.")
    [found] = await note_conflicts(library.db, EVERYTHING, faq.changed)
    async with library.db.transaction() as connection:
        await choose(connection, EVERYTHING, found.id, "new", None)
    await review_here(library.services, (await library.answered(BOOKING)).id, "approve", "")
    history = "SELECT (SELECT count(*) FROM versions), count(*) AS changes FROM changes WHERE NOT handled"
    before = await library.db.all(history)

    upgrade(lambda text: "Found at last. " + text.replace("portal", "portal [footnote: Or by mail]"))
    assert (await library.add("leave.md", POLICY)).status == "unchanged"
    assert await library.db.all(history) == before
    texts = " ".join(passage.text for passage in await library.search("days of annual leave"))
    assert "Or by mail" in texts and "25 days" not in texts
    [conflict] = await load_conflicts(library.db, EVERYTHING)
    assert (conflict.kept, conflict.old.statement) == ("new", "Employees get 25 days of annual leave.")
    async with library.db.transaction() as connection:
        await undo_choice(connection, EVERYTHING, conflict.id)
    assert "25 days" in str(await library.search("days of annual leave"))

    for text, state in ((f"{POLICY}\n\n## Pets\n\nNo dogs.", "active"), (POLICY.replace("14", "7"), "changed")):
        assert (await library.add("leave.md", text)).status == "updated"
        assert await library.column("SELECT state FROM verified") == [state]


@pytest.mark.parametrize(("days", "status"), [("25", "unchanged"), ("30", "updated")])
async def test_a_file_of_which_no_hash_is_kept_is_known_by_its_words(library, upgrade, days, status):
    text = f"{POLICY} The card is 4111 1111 1111 1111."
    await library.add("leave.md", text)
    upgrade(lambda text: text.replace("the portal", "[the portal](https://x.test)"))
    assert (await library.add("leave.md", text.replace("25", days))).status == status
    assert "[the portal](https://x.test)" in (await library.search(BOOKING))[0].text


async def test_an_edited_target_is_an_update_that_keeps_the_passage_and_its_conflict(library):
    await library.add("leave.md", POLICY)
    faq = await library.add("faq.md", "# FAQ\n\nEmployees get 20 days of [annual leave](https://x.test/7).")
    await note_conflicts(library.db, EVERYTHING, faq.changed)
    assert (await library.add("leave.md", POLICY.replace("zebra", "zebra" * 20))).status == "updated"
    [conflict] = await load_conflicts(library.db, EVERYTHING)
    assert conflict.standing and conflict.old.statement == "Employees get 25 days of annual leave."
    assert await library.column("SELECT term FROM postings WHERE term LIKE 'zebra%'") == []
