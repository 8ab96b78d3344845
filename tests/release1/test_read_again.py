"""Release 1's documents are read again by today's readers, and nothing that rests on them changes."""

from dataclasses import replace
from datetime import date

import psycopg

from bot.app import open_services
from bot.settings import load_settings
from ingestion import pipeline
from rag_engine.knowledge.conflicts.records import load_conflicts
from tests.release1.opening import repoint, unpacked
from tests.support.library import EVERYTHING, Library

POLICIES = """# Policies

## Training

The training budget is 500 euros a year.

## Notice

The notice period is 30 days.

## Laptops

Laptops are replaced every 3 years.
"""
UNTOUCHED = (
    "SELECT id, effective_at, ended_at, recorded_at FROM versions ORDER BY id",
    "SELECT * FROM changes WHERE NOT handled ORDER BY id",
    "SELECT * FROM verified ORDER BY id",
    "SELECT * FROM citations ORDER BY answer_id, number",
    "SELECT id, outdated FROM answers ORDER BY id",
    "SELECT id, state FROM quiz_questions ORDER BY id",
)


async def test_documents_gain_their_links_and_no_policy_changes(empty, tmp_path, monkeypatch):
    (handbook := tmp_path / "handbook").mkdir()
    (handbook / "travel.md").write_text("# Travel\n\nThe hotel limit is 150 euros per night.")
    with psycopg.connect(empty) as connection:
        connection.execute(unpacked("slack.sql"))
    repoint(empty, {"/srv/handbook": str(handbook)})
    parse = pipeline.parse

    async def parse_better(*arguments):
        """Those files have no links. More words make sure that each is known by the hash that release 1 stored."""
        content = await parse(*arguments)
        sections = [replace(s, text=f"See [the form](https://x.test/form). {s.text}") for s in content.sections]
        return replace(content, sections=tuple(sections))

    monkeypatch.setattr(pipeline, "parse", parse_better)
    async with open_services(load_settings()) as services:
        library = Library(services)

        async def state():
            conflicts = await load_conflicts(services.db, EVERYTHING)
            choices = [(one.id, one.kept, one.standing, one.new.statement, one.old.statement) for one in conflicts]
            return choices, [await services.db.all(query) for query in UNTOUCHED]

        before = await state()
        leave = "# Leave policy\n\nEmployees get 25 days of annual leave a year."
        receipts = [
            await library.add("policies.md", POLICIES),
            await library.add("leave.md", leave, effective=date(2025, 1, 1)),
        ]
        assert [receipt.status for receipt in receipts] == ["unchanged", "unchanged"]
        [folder] = await library.column("SELECT id FROM sources WHERE kind = 'folder'")
        assert (await services.syncer.sync(folder)).counts == "1 unchanged"

        assert await state() == before and len(before[0]) == 3
        for question in ("What is the hotel limit?", "How many days of annual leave?"):
            assert "[the form](https://x.test/form)" in (await library.search(question))[0].text
        assert "30 days" not in str(await library.search("How long is the notice period?"))
