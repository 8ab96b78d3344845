import asyncio
from datetime import UTC, datetime

import pytest

from ingestion import index
from ingestion.index import Placement
from ingestion.pipeline import Input
from rag_engine.audience import Viewer, parse_audience
from rag_engine.knowledge.documents import list_documents
from rag_engine.models.encoders import Embedder
from tests.support.library import EVERYTHING
from tests.support.samples import pdf, raw

QUESTION = "How many days of leave do staff get?"


def policy(days):
    return f"# Handbook\n## Leave\nStaff get {days} days of leave.\n## Travel\nBook trains in second class."


async def texts(library, viewer=EVERYTHING):
    return sorted(passage.text for passage in await library.search(QUESTION, viewer, top_k=100))


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach the real embedder."""
    seen, embed = [], Embedder.embed_passages
    monkeypatch.setattr(Embedder, "embed_passages", lambda self, texts: seen.extend(texts) or embed(self, texts))
    return seen


@pytest.fixture
def before_commit(monkeypatch):
    """Runs an action inside an ingest's transaction, when the new passages have been written."""

    def arrange(action):
        write = index.write_vectors

        async def interrupted(*arguments):
            await action()
            await write(*arguments)

        monkeypatch.setattr(index, "write_vectors", interrupted)

    return arrange


async def test_only_what_changed_is_embedded_again(library, embedded):
    assert (await library.add("a.md", policy(20))).status == "added"
    embedded.clear()
    again = await library.add("a.md", policy(20))
    assert (again.status, again.passages, embedded) == ("unchanged", 2, [])
    assert await library.column("SELECT count(*) FROM versions") == [1]
    assert (await library.add("a.md", policy(25))).status == "updated"
    assert embedded == ["Handbook › Leave\nStaff get 25 days of leave."]
    assert (await library.add("a.md", policy(20))).status == "updated"
    assert len(embedded) == 1
    assert await texts(library) == ["Book trains in second class.", "Staff get 20 days of leave."]


async def test_a_short_file_leaves_nothing_of_the_long_one_it_replaces(library):
    await library.add("a.md", "\n".join(f"## Grade {n}\nGrade {n} gets 20 days of leave." for n in range(12)))
    await library.add("a.md", "Staff get 25 days of leave.")
    assert await texts(library) == ["Staff get 25 days of leave."]


async def test_the_old_version_answers_for_the_time_it_was_in_force(library):
    before = datetime.now(UTC)
    await library.add("a.md", policy(20))
    between = datetime.now(UTC)
    await library.add("a.md", policy(25))
    then, now = await library.ask(QUESTION, as_of=between), await library.ask(QUESTION)
    assert "20 days" in then.text and "25 days" not in then.text
    assert "25 days" in now.text and "20 days" not in now.text
    assert (await library.ask(QUESTION, as_of=before)).status == "not_found"


async def test_ingesting_again_keeps_the_audience_and_tags_unless_told(library):
    await library.add("a.md", policy(20), "channel:C1", team="hr")
    assert (await library.add("a.md", policy(25), year="2027")).audience == parse_audience("channel:C1")
    assert await texts(library, Viewer.company()) == []
    assert (await library.add("a.md", policy(25), "company")).status == "updated"
    [document] = await list_documents(library.db, Viewer.company())
    assert document.tags == {"team": "hr", "year": "2027"}


async def test_another_persons_file_of_the_same_name_is_another_document(library):
    async def load():
        return raw("a.md", policy(30))

    await library.add("a.md", policy(25))
    receipt = await library.services.ingester._store(Input("a.md", load), Placement(origin="ada"))
    assert receipt.status == "added" and len(await list_documents(library.db, EVERYTHING)) == 2


async def test_every_change_leaves_one_row(library):
    for days, audience in [(20, None), (20, None), (25, None), (25, "user:U1")]:
        await library.add("a.md", policy(days), audience)
    first, second = await library.column("SELECT id FROM versions ORDER BY id")
    await library.remove("a.md")
    rows = await library.db.all("SELECT kind, old_version_id, new_version_id FROM changes ORDER BY id")
    assert [tuple(row.values()) for row in rows] == [
        ("added", None, first),
        ("updated", first, second),
        ("relabelled", second, second),
        ("removed", None, None),
    ]


async def test_a_replacement_that_fails_halfway_changes_nothing(library, before_commit):
    async def fail():
        raise RuntimeError("out of memory")

    await library.add("a.md", policy(20))
    old = await texts(library, Viewer.company())
    before_commit(fail)
    assert (await library.add("a.md", policy(25), "user:U1")).status == "failed"
    assert await texts(library, Viewer.company()) == old != []
    assert await library.column("SELECT kind FROM changes") == ["added"]


async def test_questions_are_answered_from_the_old_version_while_the_new_one_is_written(library, before_commit):
    answers = []

    async def ask():
        answers.append(await asyncio.wait_for(library.answered(QUESTION), 30))

    await library.add("a.md", policy(20))
    before_commit(ask)
    assert (await library.add("a.md", policy(25))).status == "updated"
    assert "20 days" in answers[0].text


async def test_ingests_at_once_leave_one_whole_version_in_force(library):
    receipts = await asyncio.gather(*(library.add("a.md", policy(days)) for days in (20, 25, 30)))
    assert sorted(receipt.status for receipt in receipts) == ["added", "updated", "updated"]
    assert len(await texts(library)) == 2
    changes = await library.db.all("SELECT * FROM changes ORDER BY id")
    assert [row["old_version_id"] for row in changes[1:]] == [row["new_version_id"] for row in changes[:-1]]
    assert await library.column("SELECT count(*) FROM passages WHERE hash NOT IN (SELECT hash FROM vectors)") == [0]


async def test_a_passage_carries_its_title_heading_and_page(library):
    pages = "## Travel\nBook trains in second class, a week ahead.", "## Leave\nStaff get 25 days of leave each year."
    await library.add("a.pdf", pdf(*pages, title="Staff handbook"))
    best, _ = await library.search(QUESTION)
    assert (best.title, best.headings, best.page) == ("Staff handbook", ("Leave",), 2)


async def test_a_huge_title_is_searched_whole_and_shown_short(library):
    receipt = await library.add("a.md", "# " + "Rules and more rules. " * 30 + "Zeppelin\nStaff get 25 days.")
    best, *_ = await library.search("zeppelin")
    assert "Zeppelin" in best.text and len(best.title) <= 300 and receipt.title == best.title


@pytest.mark.parametrize("odd", ["\x00", "\ud800"], ids=["NUL", "surrogate"])
async def test_a_stray_character_spoils_neither_a_file_nor_a_question(library, odd):
    receipt = await library.add("a.txt", f"Leave is{odd} 25 days".encode(errors="surrogatepass"))
    assert receipt.status == "added"
    assert "25 days" in (await library.answered(f"Leave is{odd} how many days?")).text


async def test_front_matter_s_keywords_and_tags_find_the_page(library):
    await library.add(
        "a.md", "---\ntitle: Rules\nkeywords: relocating\ntags: [telework]\n---\nSign the agreement first."
    )
    await library.add("b.md", "# Office\n\nDesks are booked at reception.")
    for keyword in ("relocating", "telework"):
        best, *_ = await library.services.engine.search(keyword, EVERYTHING, None)
        assert best.passage.text == "Sign the agreement first." and best.bm25 > 0
