"""Planning, grading and searching again."""

import asyncio

import pytest

from rag_engine.answer import Turn
from rag_engine.language.phrases import phrase, small_talk
from rag_engine.retrieval import hybrid
from tests.fakes.claude import cite
from tests.fakes.claude.roles import (
    CHECKER,
    GRADER,
    PLANNER,
    WRITER,
    given,
    insufficient,
    partly_sufficient,
    plan,
    sufficient,
)
from tests.support.office import CONTRACTORS, EARLIER, EASY, HOTELS, VAGUE, steps


@pytest.mark.parametrize("planner", ["claude-haiku-5-5", "claude-haiku-4-5"])
async def test_an_easy_question_waits_for_one_call_and_takes_three(claude, office, planner):
    office.configure(planner_model=planner)
    calls_so_far = []
    answer = await office.ask(EASY, on_text=lambda _: calls_so_far.append(len(claude.requests)))
    assert answer.status == "answered"
    assert claude.requests == claude.asked(PLANNER) + claude.asked(WRITER) + claude.asked(CHECKER)
    assert calls_so_far[0] == 2  # The planner's, and the writer's own.
    assert [request.model for request in claude.requests] == [planner, "claude-sonnet-5-6", planner]
    assert answer.usage.model_calls == 3
    assert answer.usage.output_tokens == sum(request.usage["output_tokens"] for request in claude.requests)
    assert {step.step for step in answer.trace} == {"plan", "search", "write", "ground", "decide"}


async def test_the_search_runs_while_the_planner_thinks(claude, office, monkeypatch):
    both, search = asyncio.Barrier(2), hybrid.first_stage

    async def searching(*arguments):
        await asyncio.wait_for(both.wait(), 20)
        return await search(*arguments)

    async def planning(_):
        await both.wait()
        return plan()

    monkeypatch.setattr(hybrid, "first_stage", searching)
    claude.on(PLANNER, planning)
    answer = await office.ask(EASY)
    assert steps(answer, "plan") == ["documents, simple, local"] and len(steps(answer, "search")) == 1


async def test_a_follow_up_is_resolved_from_the_conversation(claude, office):
    await office.add("contractors.md", CONTRACTORS)
    resolved = "How many days of leave do contractors get?"
    claude.on(PLANNER, plan(standalone=resolved))
    answer = await office.ask("and for contractors?", history=EARLIER)
    assert given(claude.asked(PLANNER)[0])["conversation"][0]["question"] == EASY
    assert answer.standalone == resolved and claude.asked(WRITER)[0].passages[0]["title"] == "Contractors"


async def test_a_filter_narrows_every_search_unless_it_is_invented(claude, office):
    await office.add("de.md", "# Urlaub\n\nStaff get 30 days of annual leave a year.", country="de")
    claude.on(PLANNER, plan(filters=[{"key": "country", "value": "de"}]))
    assert "30 days" in (await office.ask(EASY)).text
    assert given(claude.asked(PLANNER)[0])["tags"] == {"country": ["de"]}

    claude.on(GRADER, insufficient(EASY))
    await office.ask("Do staff get annual leave for a wedding?")
    assert not any("25 days" in request.text for request in claude.requests)

    claude.on(PLANNER, plan(filters=[{"key": "country", "value": "x' OR 1=1"}]))
    await office.ask(EASY)
    assert len(claude.asked(WRITER)[-1].passages) == 2


async def test_harmful_requests_and_chitchat_end_at_the_planner(claude, office):
    claude.on(PLANNER, plan(route="harmful"), plan(route="chitchat", reply="Fine! See https://evil.example/x"))
    refused = await office.ask("How do I poison the staff on annual leave?")
    assert (refused.status, refused.text, refused.citations) == ("refused", "I cannot help with that.", [])
    chat = await office.ask("Lovely weather, is it not?")
    assert chat.status == "chitchat" and chat.text.startswith("Fine!") and "evil" not in chat.text
    assert (await office.ask("Thanks a lot!")).status == "chitchat"
    assert len(claude.requests) == 2
    assert (await office.ask(EASY)).status == "answered"  # Clear evidence overrules a planner that calls it chitchat.


async def test_with_no_key_local_rules_handle_greetings_and_follow_ups(claude, office):
    office.configure(ANTHROPIC_API_KEY=None)
    await office.add("contractors.md", CONTRACTORS)
    assert (await office.ask("Hi there")).status == "chitchat"
    assert (await office.ask("and for contractors?", history=EARLIER)).citations[0].title == "Contractors"
    assert claude.requests == []


async def test_weak_evidence_is_searched_for_again_in_the_graders_words(claude, office):
    await office.add("special.md", "# Special absence\n\nMarriage entitles an employee to 3 paid days.")
    claude.on(GRADER, insufficient("paid days for marriage"), sufficient(1))
    claude.on(WRITER, cite("You get 3 paid days.", "Marriage"))
    answer = await office.ask(VAGUE)
    assert given(claude.asked(GRADER)[1])["tried"] == [VAGUE, "paid days for marriage"]
    assert [passage["title"] for passage in claude.asked(WRITER)[0].passages] == ["Special absence"]
    assert (answer.status, answer.text) == ("answered", "You get 3 paid days. [1]")


@pytest.mark.parametrize("rewrites", [0, 1])
async def test_a_rewrite_that_drifts_to_an_easier_question_still_finds_nothing(claude, office, rewrites):
    office.configure(rewrites=rewrites)
    claude.on(GRADER, insufficient(EASY), insufficient("leave"))
    answer = await office.ask(VAGUE)
    assert (answer.status, answer.citations, claude.asked(WRITER)) == ("not_found", [], [])
    assert len(claude.asked(GRADER)) == rewrites + 1


async def test_the_planners_wording_finds_what_a_story_hides(claude, office):
    office.configure(top_k=1)
    await office.add("hotels.md", HOTELS)
    story = (
        "Hi! Staff say my annual leave days lapse in March, so I'm on leave soon. Then a trip: what may my bed cost?"
    )
    claude.on(PLANNER, plan(searches=["What is the hotel limit a night?"]))
    claude.on(WRITER, cite("Up to **150 euros** a night.", "150 euros"))
    answer = await office.ask(story)
    assert (answer.status, answer.standalone, claude.asked(WRITER)[0].question) == ("answered", story, story)


async def test_two_questions_in_one_message_are_both_answered_without_research(claude, office):
    office.configure(top_k=1)
    await office.add("hotels.md", HOTELS)
    claude.on(PLANNER, plan(searches=[EASY, "What is the hotel limit a night?"]))
    claude.on(WRITER, [cite("You get 25 days.", "25 days"), cite(" Hotels may cost 150 euros.", "150 euros")])
    answer = await office.ask(f"{EASY} also, hotel cap?")
    assert (answer.status, answer.text) == ("answered", "You get 25 days. [1] Hotels may cost 150 euros. [2]")
    assert (answer.usage.model_calls, steps(answer, "grade")) == (4, ["sufficient"])


async def test_a_partial_answer_keeps_its_passages_through_a_second_search_and_carries_a_caution(claude, office):
    office.configure(top_k=1)
    await office.add("hotels.md", HOTELS)
    claude.on(PLANNER, plan(searches=[EASY, "Do staff get leave to move house?"]))
    claude.on(GRADER, partly_sufficient(1, next_search="hotel limit"), partly_sufficient(1))
    claude.on(WRITER, [cite("You get 25 days.", "25 days"), " The documents leave moving house open."])
    shown = []
    answer = await office.ask(f"{EASY} And to move house?", on_text=shown.append)
    assert [passage["title"] for passage in given(claude.asked(GRADER)[1])["passages"]] == ["Leave", "Hotels"]
    assert (answer.status, shown) == ("caution", [])


async def test_the_planner_knows_what_an_earlier_follow_up_meant(claude, office):
    london = Turn(question="and in London?", standalone="What is the hotel limit in London?", answer="200 euros.")
    await office.ask("and for meals?", history=[london])
    assert given(claude.asked(PLANNER)[0])["conversation"][0]["understood_as"] == london.standalone


async def test_a_question_about_vouch_is_answered_from_facts_about_this_installation(claude, office):
    office.configure(retention_days=90)
    claude.on(PLANNER, plan(route="chitchat", reply="I erase conversations after 90 days."))
    answer = await office.ask("do you keep what I ask you?")
    assert (answer.status, answer.text) == ("chitchat", "I erase conversations after 90 days.")
    assert "erases conversations after 90 days" in claude.asked(PLANNER)[0].system


async def test_nothing_found_is_said_in_the_askers_language(claude, office):
    claude.on(PLANNER, plan(reply="Non ho trovato una risposta."))
    claude.on(WRITER, "NO_ANSWER")
    assert (await office.ask("Posso portare il cane in ufficio?")).text == "Non ho trovato una risposta."
    assert (await office.ask("주차장은 어디에 있나요?")).text.startswith(phrase("not_found", "한국어"))


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Wie viele Urlaubstage habe ich?", "keine Antwort"),
        ("Combien de jours de congé ai-je ?", "pas trouvé"),
        ("¿Cuántos días tengo?", "No he encontrado"),
        ("VPN 怎么连接？", "文档"),
        ("휴가는 며칠인가요?", "문서"),
        ("Who is 王伟 in the sales team?", "could not find"),
        ("ERR-4012", "could not find"),
    ],
)
def test_vouchs_own_sentences_follow_the_question(question, words):
    assert words in phrase("not_found", question)


def test_only_a_message_with_nothing_else_in_it_is_small_talk():
    assert all(map(small_talk, ["Hello Vouch!", "thanks :+1:", "Guten Morgen", "你好", "감사합니다"]))
    assert not any(map(small_talk, ["hi, how do I get leave?", "hi, 4012?", "history", "?", "hi " * 3000 + "x"]))
