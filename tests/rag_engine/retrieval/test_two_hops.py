"""Questions that join facts across documents."""

from dataclasses import replace

import pytest

from bot.app import open_services
from bot.settings import load_settings
from rag_engine.knowledge.graph.mentions import add_missing
from rag_engine.knowledge.graph.profiles import profile_of
from rag_engine.knowledge.scope import Scope
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.search import search
from tests.support.company import SPENDING, add_teams
from tests.support.library import EVERYTHING, Library

QUESTION = "Who signs contracts for the group that runs the billing system?"
BILLING = "# Billing\n\nThe billing system sends invoices. The group that runs it is {}."
# Passage search prefers this to the second hop.
RIVAL = "# Contracts\n\nEvery group has someone who signs contracts for it."
SIGNS = "Priya Raman signs our contracts."
WAYS = {
    "title": ("Team Kestrel", f"# Team Kestrel\n\n{SIGNS}"),
    "link": ("described [on this page](../teams/second.md#people)", f"# About us\n\n{SIGNS}"),
    "heading": ("Kestrel", f"# Teams\n\n## Osprey\n\nTomas Lind signs our contracts.\n\n## Kestrel\n\n{SIGNS}"),
    "alias": ("the PPT", f"# Payments Platform Team\n\nWe are the Payments Platform Team (PPT). {SIGNS}"),
    "shared name": ("Team Kestrel", "# Signatures\n\nPriya Raman signs contracts for Team Kestrel."),
}


async def add(library, way):
    group, second = WAYS[way]
    for name, text in (("billing.md", BILLING.format(group)), ("contracts.md", RIVAL), ("teams/second.md", second)):
        await library.add(name, text)


async def led_to(library, question=QUESTION):
    results = await search(await library.services.engine.search_context(), Query(question), Scope(EVERYTHING), 5)
    return [(hit.via.title, hit.passage.text) for hit in results.linked if hit.via]


@pytest.mark.parametrize("way", WAYS)
async def test_the_best_passage_leads_to_the_one_with_the_rest_of_the_answer(library, way):
    await add(library, way)
    [(start, text)] = await led_to(library)
    assert start == "Billing" and "Priya Raman" in text
    assert [passage.text for passage in await library.search(QUESTION)][1] == text
    assert "Priya Raman" in (await library.ask(QUESTION)).text


async def test_both_hops_are_quoted_and_cited(library):
    await add_teams(library)
    answer = await library.ask(SPENDING)
    assert [citation.title for citation in answer.citations[:2]] == ["Billing", "Team Kestrel"]
    assert "Priya Raman" in answer.text
    # Here passage search finds both, but scores the second far lower.
    assert "second floor" in (await library.ask("who owns billing and what floor are they on?")).text
    assert "second floor" not in (await library.ask("What does billing send?")).text


@pytest.mark.parametrize("way", ["title", "link"])
async def test_what_was_added_with_the_graph_off_joins_it_later(library, way):
    async with open_services(load_settings(graph=False)) as without:
        await add(Library(without), way)
        assert await library.column("SELECT name FROM entities") == []
        assert [await add_missing(library.db, lambda *_: None) for _ in range(2)] == [3, 0]
        assert await led_to(Library(without)) == []
    assert [start for start, _ in await led_to(library)] == ["Billing"]


async def test_a_name_that_a_new_version_dropped_leads_nowhere(library):
    await add(library, "title")
    await library.add("billing.md", BILLING.format("not known"))
    assert await led_to(library) == []


async def test_a_profile_has_the_other_names_and_what_the_page_opens_with(library):
    await add(library, "alias")
    await library.add("lunch.md", "# Lunch\n\nSoup is free. The payments platform team cooks.", team="kitchen")
    scope = Scope(EVERYTHING)
    profile = await profile_of(library.db, scope, "ppt")
    assert (profile.name, profile.aliases) == ("PPT", ["Payments Platform Team"]) and "Priya Raman" in profile.related
    assert {SIGNS, "The group that runs it is the PPT."} < {statement.text for statement in profile.statements}
    tagged = await profile_of(library.db, replace(scope, tags={"team": "kitchen"}), "Payments Platform Team")
    assert [statement.text for statement in tagged.statements] == ["The payments platform team cooks."]
    for name in ("Nobody", "the", "%", "'; --", "x" * 5000):
        assert await profile_of(library.db, scope, name) is None
