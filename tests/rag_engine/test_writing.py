"""Answers written by the Claude stand-in, through the real SDK."""

import pytest

from rag_engine.answer import Turn
from tests.fakes.claude import cite, http_error

WRITER = "You are the writer"
LEAVE = "# Leave\n\nStaff get 25 days of annual leave a year. Unused days lapse on 31 March."
QUESTION = "How many days of annual leave do staff get?"


@pytest.fixture
async def library(claude, library):
    await library.add("/srv/private/leave.md", LEAVE)
    return library


async def test_claudes_citations_become_numbered_sources(claude, library):
    claude.on(WRITER, [cite("You get **25 days**.", "25 days")])
    answer = await library.ask(QUESTION)
    assert (answer.status, answer.text) == ("answered", "You get **25 days**. [1]")
    assert [(c.title, c.quote) for c in answer.citations] == [("Leave", "Staff get 25 days of annual leave a year.")]
    assert answer.usage.input_tokens > 0
    assert not any("/srv/private" in request.text for request in claude.requests)


async def test_earlier_turns_reach_the_writer(claude, library):
    await library.ask("And when do they lapse?", history=[Turn(question=QUESTION, standalone=QUESTION, answer="25.")])
    assert QUESTION in claude.asked(WRITER)[0].text


async def test_when_claude_finds_no_answer_vouch_says_so(claude, library):
    claude.on(WRITER, "NO_ANSWER")
    assert (await library.ask(QUESTION)).status == "not_found"


async def test_an_answer_that_cites_nothing_is_not_delivered(claude, library):
    claude.on(WRITER, "You get plenty.")
    assert (await library.ask(QUESTION)).status in ("needs_review", "not_found")


async def test_while_claude_is_down_vouch_quotes_and_says_so(claude, library):
    claude.on("", http_error(529))
    answer = await library.ask(QUESTION)
    assert answer.text.startswith("Claude is unavailable") and "25 days" in answer.text and answer.citations
