from bot.cli.conversation import review_here
from rag_engine.knowledge import find_documents, set_prominence
from rag_engine.knowledge.graph.profiles import profile_of
from rag_engine.knowledge.scope import Scope
from tests.fakes.claude.roles import WRITER
from tests.support.conflicts import dispute, keep
from tests.support.library import EVERYTHING

QUESTION = "How many days of leave do staff get?"
OLD = "# Leave policy\n\nStaff get 20 days of leave a year. Ask Marta Quill about it."
NEW = "# Staff handbook\n\nStaff get 25 days of leave a year."


async def make(library, name, prominence):
    [document] = await find_documents(library.db, EVERYTHING, name)
    await set_prominence(library.db, document.id, prominence)


async def test_a_hidden_document_gives_no_answer_by_any_way_until_it_is_used_again(library):
    await library.add("old.md", OLD)
    await library.add("office.md", "# Office\n\nThe office opens at eight.")
    await review_here(library.services, (await library.answered(QUESTION)).id, "approve", "")
    assert (await library.search(QUESTION))[0].source == "old.md"  # Which is now in the cache.

    await make(library, "old.md", "hidden")
    hidden = await library.ask(QUESTION)
    assert hidden.status in ("not_found", "needs_review") and "20 days" not in hidden.text
    await library.add("old.md", f"{OLD}\n\nBook leave in the portal.")
    for layer in ("local", "global"):
        hits = await library.services.engine.search(QUESTION, EVERYTHING, layer=layer)
        assert {hit.passage.source for hit in hits} <= {"office.md"}
    assert "portal" not in (await library.ask("What changed in the leave policy?")).text
    assert not await profile_of(library.db, Scope(EVERYTHING), "Marta Quill")

    await make(library, "old.md", "normal")
    assert (await library.ask(QUESTION)).status == "verified"


async def test_a_hidden_document_is_no_side_of_a_conflict(library):
    await library.add("old.md", OLD)
    await library.add("new.md", NEW)
    conflict = await dispute(library, "25 days", "20 days")
    await make(library, "new.md", "hidden")
    assert "25 days" not in (await library.ask(QUESTION)).text
    await keep(library, conflict, "new")
    assert "20 days" in (await library.ask(QUESTION)).text


async def test_a_preferred_document_wins_only_where_it_answers(claude, library):
    await library.add("old.md", OLD)
    await library.add("new.md", NEW)
    await library.add("office.md", "# Office\n\nThe office opens at eight.")
    for name, figure in (("old.md", "20"), ("new.md", "25")):
        await make(library, name, "preferred")
        assert figure in (await library.ask(QUESTION, quote=True)).citations[0].quote
        assert (await library.search("When does the office open?"))[0].source == "office.md"
        await make(library, name, "normal")
    await make(library, "new.md", "preferred")
    await library.ask(QUESTION)
    assert '"preferred": ["Staff handbook"]' in claude.asked(WRITER)[-1].blocks[-1]["text"]


def test_the_terminal_hides_prefers_and_resets_and_a_sync_keeps_the_choice(vouch_here, tmp_path):
    page = tmp_path / "docs" / "leave.md"
    page.parent.mkdir()
    page.write_text(OLD)
    vouch_here("sources", "add", page.parent)
    assert "hidden from answers" in vouch_here("docs", "hide", "leave.md").out
    page.write_text(NEW)
    assert vouch_here("sources", "sync", "--json").json[0]["result"]["updated"] == 1
    assert ", hidden)" in vouch_here("docs", "list").out
    assert vouch_here("docs", "prefer", page, "--json").json == {"source": str(page), "prominence": "preferred"}
    vouch_here("docs", "reset", page)
    assert vouch_here("docs", "list", "--json").json[0]["prominence"] == "normal"
