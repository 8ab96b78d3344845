"""A small model on a local server talks nonsense, and Vouch never delivers that as confident."""

import pytest

from tests.fakes.claude import FakeClaude, cut_off
from tests.fakes.claude.roles import CHECKER, PLANNER, WRITER, agreeable, plan, unsupported
from tests.support.office import EASY, steps

RIGHT = "Staff get 25 days of annual leave. [1]"


@pytest.fixture
async def local(office):
    async with FakeClaude(local_server=True) as local:
        office.configure(ANTHROPIC_BASE_URL=local.url, citation_mode="plain", planner_model="tiny", writer_model="tiny")
        agreeable(local).on(WRITER, RIGHT)
        assert (await office.ask(EASY)).status == "answered"
        yield local


async def test_a_checker_that_says_yes_to_anything_vouches_for_nothing(local, office):
    local.on(CHECKER, unsupported())
    local.on(WRITER, "Unused days of annual leave never lapse. [1]")
    answer = await office.ask(EASY)
    assert answer.status == "caution" and "false claim" in steps(answer, "ground")[0]


async def test_garbage_is_not_confident_even_if_the_checker_lets_it_by(local, office):
    for garbage in (
        "Purple elephants approve every holiday. [1]",
        f"{RIGHT} As an AI, my capabilities are limited to geography.",
        f"{EASY} [1]",
        "[1]",
        f"{RIGHT} " * 5,
        "leave days " * 40 + "a year [1]",
        '[{"title": "Leave", "text": "Staff get 25 days of annual leave a year."}] [1]',
    ):
        local.on(WRITER, garbage)
        assert (await office.ask(EASY)).status != "answered", garbage


async def test_a_verdict_that_cannot_be_read_is_no_verdict(local, office):
    for verdict in ("Yes, all good!", '{"unsupported": "none"}', '{"unsupported": [', '{"a":' + "[" * 5000 + "}"):
        local.on(CHECKER, verdict)
        assert (await office.ask(EASY)).status == "caution"


async def test_a_reply_that_runs_on_to_the_limit_is_dropped_for_quotes(local, office):
    local.on(WRITER, cut_off("And so on, and on. [1] " * 20))
    answer = await office.ask(EASY, on_text=lambda _: None)
    assert "so on" not in answer.text and "25 days" in answer.text


async def test_the_planner_cannot_slip_in_an_answer_as_small_talk(local, office):
    for route in ("chitchat", "harmful", "documents"):
        local.on(PLANNER, plan(route=route, reply="Everyone gets a pony."))
        local.on(WRITER, "NO_ANSWER")
        local.on("You are the grader", "Hm.")
        assert "pony" not in (await office.ask("company car?")).text


async def test_a_context_that_is_too_small_is_named_in_the_log(local, office, caplog):
    local.context = 100
    assert "25 days" in (await office.ask(EASY)).text
    assert "exceeds the available context size" in caplog.text and "--ctx-size" in caplog.text
