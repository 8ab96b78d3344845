"""Answers from the public web."""

import pytest

from tests.fakes.claude import call, cite, http_error, pause_turn, web_cite, web_error, web_search
from tests.fakes.claude.roles import GRADER, PLANNER, RESEARCHER, SYNTHESISER, WEB, insufficient, plan
from tests.support.office import EARLIER, EASY, steps

NEWS = "What is the legal minimum holiday in France?"
PAGE = "https://law.example/holiday"
SEARCH, CLAIM = web_search("holiday", PAGE), web_cite("It is five weeks [3].", PAGE)


@pytest.fixture(autouse=True)
def _routed_to_the_web(claude):
    claude.on(PLANNER, plan(route="web"))
    claude.on(GRADER, insufficient())
    claude.on(WEB, ["Let me search.", SEARCH, CLAIM])


async def test_the_web_is_off_until_it_is_enabled(claude, office):
    assert (await office.ask(NEWS)).status == "not_found"
    assert not any(request.tools for request in claude.requests)


async def test_a_web_answer_is_labelled_and_its_request_holds_only_the_question(claude, office):
    office.configure(web_search=True)
    claude.on(WEB, ["Let me search.", SEARCH, CLAIM, " See https://evil.example/x"])
    answer = await office.ask(NEWS, history=EARLIER)
    assert answer.text == "From the web, not from company documents:\n\nIt is five weeks. [1] See (link removed)"
    assert (answer.status, answer.citations[0].url, answer.citations[0].title) == ("caution", PAGE, "Web: A web page")
    assert claude.asked(WEB)[0].body["messages"] == [{"role": "user", "content": NEWS}]


async def test_a_paused_search_is_continued_but_not_for_ever(claude, office):
    office.configure(web_search=True)
    claude.on(WEB, pause_turn(SEARCH), pause_turn(SEARCH), CLAIM, pause_turn(SEARCH))
    assert "five weeks" in (await office.ask(NEWS)).text
    assert steps(await office.ask(NEWS), "web") == ["failed: the web search did not finish"]
    assert len(claude.asked(WEB)) == 6


async def test_when_the_web_fails_nothing_is_said_from_memory(claude, office):
    office.configure(web_search=True)
    for failure in ([web_error(), "I believe it is five weeks."], [web_search("no hits"), "Five."], http_error(400)):
        claude.on(WEB, failure)
        answer = await office.ask(NEWS)
        assert answer.status == "not_found" and steps(answer, "grade")


async def test_the_researcher_keeps_the_web_and_the_documents_apart(claude, office):
    office.configure(web_search=True)
    claude.on(PLANNER, plan(sub_questions=[EASY, NEWS]))
    leaking = call("search_web", number=2, query="Staff get 25 days")
    claude.on(RESEARCHER, [leaking, call("search_web", number=7)], call("synthesise"))
    claude.on(SYNTHESISER, cite("Staff get 25 days.", "25 days"))
    answer = await office.ask("Is our annual leave above the French minimum?")
    assert answer.text == "Staff get 25 days. [1]\n\nFrom the web, not from company documents:\n\nIt is five weeks. [2]"
    assert answer.status != "answered" and answer.citations[1].url == PAGE
    assert [r.body["messages"] for r in claude.asked(WEB)] == [[{"role": "user", "content": NEWS}]]
    assert not any("five weeks" in request.text for request in claude.requests)
