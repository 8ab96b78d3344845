"""A better reading of an unchanged file is no change of policy."""

import os
from dataclasses import replace

import pytest

from bot.cli.conversation import review_here
from ingestion import pipeline, reread
from ingestion.content import Content, Section
from ingestion.index import Placement
from ingestion.likeness import same_but_for_form
from ingestion.sync import records
from rag_engine.knowledge.conflicts import choose, load_conflicts, undo_choice
from tests.fakes.website import Website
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
    [found] = await library.check(faq.changed)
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
    await library.check(faq.changed)
    assert (await library.add("leave.md", POLICY.replace("zebra", "zebra" * 20))).status == "updated"
    [conflict] = await load_conflicts(library.db, EVERYTHING)
    assert conflict.standing and conflict.old.statement == "Employees get 25 days of annual leave."
    assert await library.column("SELECT term FROM passage_terms, unnest(terms) term WHERE term LIKE 'zebra%'") == []


PRICES = """# Prices

## Laptops

The laptop budget is EUR 9002 a year.

## Meals

| City | Allowance |
|---|---|
| Berlin Paris | 45 50 |

## Booking

Leave is booked in the portal, 14 days ahead.
"""
CARD = "\n## Card\n\nThe card is 4111 1111 1111 1111."
REGROUPED = ("| Berlin Paris | 45 50 |", "| Berlin | 45 |\n| Paris | 50 |")
RAISED = ("9002", "900^2")
UNTOUCHED = (
    "SELECT id FROM versions",
    "SELECT id FROM changes WHERE NOT handled",
    "SELECT id, outdated FROM answers ORDER BY id",
    "SELECT id, state, notified FROM verified",
)


@pytest.mark.parametrize(
    ("way", "text", "changes"),
    [
        ("upload", PRICES, [REGROUPED, RAISED, ("a year", "a year [footnote: Before tax]")]),
        ("upload", PRICES + CARD, [REGROUPED]),
        ("upload", PRICES + CARD, [RAISED, ("Leave is", "[x] Leave is")]),
        ("file", PRICES + CARD, [REGROUPED, RAISED, ("a year", "a year [footnote: Before tax]")]),
        ("folder", PRICES + CARD, [REGROUPED, RAISED, ("a year", "a year [footnote: Before tax]")]),
        ("website", PRICES + CARD, [REGROUPED, RAISED, ("a year", "a year [footnote: Before tax]")]),
    ],
    ids=["upload", "masked rows", "masked marks", "masked file", "folder", "website"],
)
async def test_a_better_reading_corrects_nobody_and_suspends_nothing(
    library, monkeypatch, tmp_path, way, text, changes
):
    (files := tmp_path / "files").mkdir()
    (path := files / "prices.md").write_text(text)
    services, parse, is_better = library.services, pipeline.parse, False

    async def parse_as_of_now(*arguments):
        content = replace(await parse(*arguments), warnings=("A picture was not read.",))
        if not is_better:
            return content
        sections = content.sections
        for old, new in changes:
            assert old in str(sections)
            sections = tuple(replace(each, text=each.text.replace(old, new)) for each in sections)
        return replace(content, title="Price list", sections=sections)

    monkeypatch.setattr(pipeline, "parse", parse_as_of_now)
    async with Website({"/prices.md": text}) as site:

        async def ingest():
            if way == "upload":
                return await library.add("prices.md", text)
            if way == "file":
                return await services.ingester._store(services.ingester.file(path), Placement())
            async with library.db.transaction() as connection:
                location = str(files) if way == "folder" else f"{site.url}/prices.md"
                source = await records.save_source(connection, way, location, Placement())
            return await services.syncer.sync(source.id)

        await ingest()
        await library.answered("What is the laptop budget?")
        await review_here(services, (await library.answered(BOOKING)).id, "approve", "")
        before = [await library.db.all(query) for query in UNTOUCHED]
        is_better = True
        monkeypatch.setattr(reread, "REVISION", reread.REVISION + 1)
        await ingest()
    assert [await library.db.all(query) for query in UNTOUCHED] == before
    assert await library.column("SELECT title FROM versions") == ["Price list"]
    assert changes[0][1] in "".join(await library.column("SELECT text FROM passages"))
    assert (await library.ask(BOOKING)).status == "verified"


async def test_a_masked_file_that_was_edited_before_an_upgrade_is_an_update(library, upgrade, tmp_path):
    ingester, path = library.services.ingester, tmp_path / "prices.md"
    for text, status in ((PRICES, "added"), (PRICES.replace("14", "7"), "updated")):
        path.write_text(text + CARD)
        os.utime(path, (10**9, 10**9))  # As a copy that keeps its source's time has it.
        assert (await ingester._store(ingester.file(path), Placement())).status == status
        upgrade(lambda text: text)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("| Berlin | 45 |\n| Paris | 50 |", "| Berlin | 50 |\n| Paris | 45 |"),
        ("The limit is 1.5 days.", "The limit is 15 days."),
        ("Store it at 5 °C.", "Store it at -5 °C."),
        ("Dogs are allowed.", "Dogs are not allowed."),
        ("- [ ] Remote work", "- [x] Remote work"),
    ],
)
def test_an_edit_does_not_pass_for_another_reading(old, new):
    assert not same_but_for_form(*(Content("Title", (Section((), text),)) for text in (old, new)))
