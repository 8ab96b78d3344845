"""Questions about many documents at once, and how a question finds its layer."""

import json
from datetime import date

import pytest

from bot.app import open_services
from bot.settings import load_settings
from rag_engine.language.dates import end_of
from rag_engine.retrieval import communities, hybrid, neighbours
from rag_engine.retrieval.subjects import layer_for
from tests.fakes.claude import call, http_error
from tests.fakes.claude.request import text_of
from tests.fakes.claude.roles import CHECKER, PLANNER, RESEARCHER, SURVEYOR, SYNTHESISER, WRITER, plan, unsupported
from tests.support.company import INCIDENTS, SPENDING, THEMES, add_incidents, add_teams
from tests.support.library import EVERYTHING, Library

THEME_OF = {title: theme for theme, reports in INCIDENTS.items() for title in reports}


def topics(answer):
    """For each line of the list, the themes of the reports on it and its count."""
    lines = [line for line in answer.text.splitlines() if line.startswith("•")]
    return sorted(
        (*{theme for title, theme in THEME_OF.items() if title in line}, line.partition("(")[2].partition(")")[0])
        for line in lines
    )


def searches(answer):
    return " ".join(step.detail for step in answer.trace if step.step == "search")


@pytest.mark.parametrize(
    ("question", "layer"),
    [
        (THEMES, "global"),
        ("What are the main topics?", "global"),
        ("What do our post-mortems have in common?", "global"),
        ("What are the most common causes of our incidents?", "global"),
        ("Summarise our security policies", "global"),
        ("文档的主要主题是什么？", "global"),
        (SPENDING, "local"),
        ("What topics must the meeting notes cover?", "local"),
        ("Summarise the travel policy", "local"),
        ("How do I change the theme of my editor?", "local"),
    ],
)
def test_without_a_planner_the_wording_picks_the_layer(question, layer):
    assert layer_for(question, "auto") == layer and layer_for(question, "hybrid") == "hybrid"


async def test_the_topics_follow_the_documents(library):
    await add_teams(library)
    await add_incidents(library, "certificate", "disk")
    answer = await library.ask(THEMES)
    assert topics(answer) == [("certificate", "4"), ("disk", "4")] and answer.status == "caution"
    assert all(c.quote in INCIDENTS[THEME_OF[c.title]][c.title] for c in answer.citations)
    assert "• Disk" in answer.text and "• Certificate" in answer.text

    await add_incidents(library, "phishing")
    await library.remove("incidents/Metrics disk full.md")
    expected = [("certificate", "4"), ("disk", "3"), ("phishing", "4")]
    assert topics(await library.ask(THEMES)) == expected
    # One report has the word "morning".
    assert topics(await library.ask("Good morning, which themes ran through the incident reports?")) == expected
    assert "Kestrel" in (await library.ask("我们的文档的主要主题是什么？")).text
    assert (await library.ask("What themes run through our astronomy reports?")).status == "not_found"


async def test_one_document_is_listed_by_its_sections_and_one_passage_is_quoted(library):
    assert (await library.ask("What are the main topics?")).status == "not_found"
    await library.add("leave.md", "# Leave policy\n\nStaff get 25 days of leave.", effective=date(2020, 1, 1))
    assert "25 days" in (await library.ask("Give me an overview of our leave policies")).text
    assert (await library.ask("What are the main topics?")).text.endswith("• Leave policy [1]")
    await library.add(
        "leave.md", "# Leave policy\n\n## Holidays\n\nStaff get 25 days.\n\n## Sickness\n\nCall us.\n\n## Empty"
    )
    listed = (await library.ask("What are the main topics?")).text
    assert "Holidays" in listed and "Sickness" in listed
    then = await library.ask("What are the main topics?", as_of=end_of(date(2021, 1, 1)), layer="global")
    assert then.text.startswith("As of 2021-01-01") and then.text.endswith("• Leave policy [1]")


async def test_the_handbook_is_the_whole_library_and_its_folders_are_its_topics(library):
    folders = ["01-time-off", "pay_and_tax", "it", "editing-the-handbook", "travel"]
    for folder in folders:
        for number in range(3):
            title = f"IT note {number}"
            await library.add(
                f"/srv/ana/site/{folder}/{number}.md", f"# {title}\n\nAcme has rule {number} on {folder}."
            )
    for question in ("What are the main topics in the handbook?", "Summarise the Acme handbook"):
        text = (await library.ask(question)).text
        labels = [line[2:].partition(" (3): ")[0] for line in text.splitlines() if line.startswith("•")]
        assert labels == ["Editing the handbook", "IT", "Pay and tax", "Time off", "Travel"] and "srv" not in text


async def test_claude_reads_each_community_and_then_answers_from_all(claude, library):
    await add_incidents(library)
    claude.on(PLANNER, plan(layer="global"))
    question = "What keeps going wrong around here?"
    answer = await library.ask(question)
    read = [{THEME_OF[passage["title"]] for passage in request.passages} for request in claude.asked(SURVEYOR)]
    assert sorted(read, key=min) == [{theme} for theme in INCIDENTS] and len(claude.asked(SYNTHESISER)) == 1
    assert {request.model for request in claude.asked(SURVEYOR)} == {library.services.settings.claude.planner_model}
    assert {THEME_OF[citation.title] for citation in answer.citations} == set(INCIDENTS)
    assert answer.status == "answered"

    claude.on(lambda request: SURVEYOR in request.system and "disk" in request.text, http_error(400))
    assert {"certificate", "phishing"} <= {THEME_OF[c.title] for c in (await library.ask(question)).citations}

    claude.on("", http_error(400))
    listed = await library.ask(THEMES)
    assert len(topics(listed)) == 3 and "Claude is unavailable" in listed.text


async def test_the_budget_holds_even_when_the_answer_is_written_twice(claude, database_url):
    claude.on(PLANNER, plan(layer="global"))
    claude.on(CHECKER, unsupported(1))
    async with open_services(load_settings(global_tokens=12_000)) as services:
        library = Library(services)
        for reports in INCIDENTS.values():
            for title, text in reports.items():
                await library.add(f"incidents/{title}.md", f"# {title}\n\n{text} {text} {text}")
        answer = await library.ask(THEMES)
    assert len(claude.asked(SYNTHESISER)) == 2 and len(claude.asked(SURVEYOR)) == 3
    assert sum(len(request.passages) for request in claude.asked(SURVEYOR)) < len(THEME_OF)
    assert answer.usage.input_tokens + answer.usage.output_tokens <= 12_000


async def test_the_planner_picks_the_layer_unless_the_request_or_a_setting_does(claude, library):
    await add_incidents(library, "disk")
    for layer in ("local", "hybrid", "global"):
        claude.on(PLANNER, plan(layer=layer))
        claude.requests.clear()
        last = [step for step in (await library.ask(THEMES)).trace if step.step == "search"][-1].detail
        assert (f"({layer})" in last) == (layer != "local") and bool(claude.asked(SURVEYOR)) == (layer == "global")
    assert "(global)" not in searches(await library.ask(THEMES, layer="local"))
    async with open_services(load_settings(layer="hybrid")) as services:
        assert "(global)" not in (searched := searches(await Library(services).ask(THEMES))) and "(hybrid)" in searched
        assert "(global)" in searches(await Library(services).ask(THEMES, layer="global"))


async def test_hybrid_search_keeps_the_best_passage_and_adds_the_other_communities(library):
    await add_incidents(library)
    found = {}
    for layer in ("local", "hybrid"):
        hits = await library.services.engine.search("incident: no space left", EVERYTHING, 4, layer=layer)
        found[layer] = [THEME_OF[hit.passage.title] for hit in hits]
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert found["hybrid"][0] == "disk" and len(set(found["hybrid"])) > len(set(found["local"]))


@pytest.mark.parametrize(
    ("failing", "part", "name"),
    [
        ("graph", neighbours, "neighbourhood"),
        ("global", communities, "find_communities"),
        ("passage", hybrid, "first_stage"),
    ],
)
async def test_the_others_answer_when_a_layer_fails(library, monkeypatch, failing, part, name):
    async def broken(*_):
        raise RuntimeError

    await add_teams(library)
    monkeypatch.setattr(part, name, broken)
    answer = await library.ask("Who approves purchases for Team Kestrel?", layer="hybrid")
    assert "Priya Raman" in answer.text and f"without the {failing} layer" in searches(answer)


async def test_the_agent_looks_up_a_name_and_surveys_the_reports(claude, library):
    await add_teams(library)
    await add_incidents(library, "certificate", "disk")
    calls = [call("look_up_entity", name=name) for name in ("team kestrel", "Team Heron")]
    calls += [call("survey_documents", subject=subject) for subject in ("incident reports", "astronomy")]
    claude.on(PLANNER, plan(sub_questions=[SPENDING]))
    claude.on(RESEARCHER, calls, call("synthesise"))
    await library.ask(SPENDING)
    team, nobody, groups, nothing = (
        json.loads(text_of(block["content"])) for block in claude.asked(RESEARCHER)[-1].tool_results
    )
    assert "Priya Raman" in team["related"] and "It is owned by Team Kestrel." in [f["text"] for f in team["facts"]]
    assert "No document" in nobody and "No documents" in nothing
    assert [group["documents"] for group in groups] == [4, 4]
    assert all(group["passages"][0]["title"] in claude.asked(WRITER)[-1].text for group in groups)

    async with open_services(load_settings(graph=False)) as services:
        await Library(services).ask(SPENDING, layer="local")
    assert not {"look_up_entity", "survey_documents"} & set(claude.asked(RESEARCHER)[-1].tools)


async def test_the_topics_of_an_earlier_year_come_from_the_versions_of_that_year(library):
    for name, day in (("Parking", date(2020, 1, 1)), ("Lockers", date(2020, 1, 1)), ("Bicycles", None)):
        await library.add(f"{name}.md", f"# {name}\n{name} can be booked at the front desk.", effective=day)
    answer = await library.ask("What were the main topics of our documents in 2021?")
    assert {citation.title for citation in answer.citations} == {"Parking", "Lockers"}
    assert answer.text.startswith("As of 2021-12-31")
