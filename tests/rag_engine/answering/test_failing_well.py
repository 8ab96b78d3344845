"""What the asker gets when one of Claude's roles fails."""

import asyncio
from contextlib import suppress

from tests.fakes.claude import cite, cut_off, empty, ends_early, error_mid_stream, http_error, refusal, slow
from tests.fakes.claude.roles import CHECKER, GRADER, PLANNER, WRITER, plan, unsupported
from tests.support.office import EASY, VAGUE, steps

DOWN = http_error(529, retry_after=0)
RIGHT = cite("You get 25 days of annual leave a year.", "25 days")

UNAVAILABLE = "Claude is unavailable, so I am quoting from the documents."


async def test_when_the_planner_fails_the_documents_are_searched(claude, office):
    for failure in (DOWN, cut_off(plan()), refusal(), empty()):
        claude.on(PLANNER, failure)
        answer = await office.ask(EASY)
        assert answer.status == "answered" and steps(answer, "plan")[0].startswith("failed")


async def test_when_the_grader_fails_the_passages_are_used(claude, office):
    claude.on(GRADER, DOWN)
    answer = await office.ask(VAGUE)
    assert steps(answer, "grade")[0].startswith("failed") and claude.asked(WRITER)[0].passages


async def test_an_answer_that_could_not_be_checked_is_never_confident(claude, office):
    for failure in (DOWN, cut_off(unsupported()), refusal()):
        claude.on(CHECKER, failure)
        assert (await office.ask(EASY)).status == "caution"
    claude.on(WRITER, cite("You get 40 days.", "25 days"))
    assert (await office.ask(EASY)).status == "needs_review"


async def test_while_claude_is_down_vouch_quotes_and_says_so(claude, office):
    claude.on("", DOWN)
    answer = await office.ask(EASY)
    assert answer.text.endswith(UNAVAILABLE) and "25 days" in answer.text and answer.citations
    assert (await office.ask("Which planet has rings?")).status == "not_found"


async def test_what_a_retry_cannot_cure_is_tried_once(claude, office):
    spend_cap, next_week = http_error(429), http_error(429, retry_after=600_000)
    for failure in (spend_cap, next_week, http_error(400), http_error(402), cut_off(RIGHT), empty()):
        claude.requests.clear()
        claude.on(WRITER, failure)
        assert (await office.ask(EASY)).text.endswith(UNAVAILABLE)
        assert len(claude.asked(WRITER)) == 1


async def test_when_claude_declines_vouch_says_that_and_not_that_it_is_down(claude, office):
    claude.on(WRITER, refusal("cyber"))
    answer = await office.ask(EASY)
    assert "Claude declined to answer" in answer.text and "25 days" in answer.text
    assert steps(answer, "write") == ["failed: Claude declined (cyber)"] and len(claude.asked(WRITER)) == 1


async def test_a_question_that_claude_declines_and_no_document_answers_is_refused(claude, office):
    claude.on("", refusal("bio"))
    answer = await office.ask("Which planet has rings?")
    assert (answer.status, answer.text) == ("refused", "I cannot help with that.")


async def test_anthropics_words_and_request_id_reach_the_log_and_not_the_asker(claude, office, caplog):
    claude.on(WRITER, http_error(400, message=f"Your credit balance is too low.\nKey: {claude.api_key}"))
    answer = await office.ask(EASY)
    assert "Your credit balance is too low. Key:" in caplog.text and "req_000002" in caplog.text
    assert claude.api_key not in caplog.text
    assert "credit" not in answer.model_dump_json() and "req_" not in answer.model_dump_json()


async def test_a_stream_that_fails_halfway_is_logged_with_its_request_id(claude, office, caplog):
    claude.on(WRITER, error_mid_stream(RIGHT))
    await office.ask(EASY, on_text=lambda _: None)
    assert "“Overloaded”" in caplog.text and "req_000004" in caplog.text


async def test_a_broken_stream_is_started_again_and_half_an_answer_is_never_kept(claude, office):
    half = cite("This reply will break off before it has ended.", "25 days")
    claude.on(WRITER, error_mid_stream(half), ends_early(half), RIGHT)
    shown = []
    answer = await office.ask(EASY, on_text=shown.append)
    assert shown[0].startswith("This") and shown[-1].startswith("You get")
    assert answer.text == "You get 25 days of annual leave a year. [1]"


async def test_a_connection_that_keeps_closing_ends_in_quotes(claude, office):
    claude.on(WRITER, ends_early(RIGHT))
    assert (await office.ask(EASY)).text.endswith(UNAVAILABLE)
    assert len(claude.asked(WRITER)) == 3


async def test_a_stream_that_trickles_meets_the_deadline(claude, office):
    office.configure(model_timeout=0.5)
    claude.on(WRITER, slow(RIGHT, gap=0.4))
    answer = await office.ask(EASY, on_text=lambda _: None)
    assert steps(answer, "write") == ["failed: timed out"] and answer.citations


async def test_a_cancelled_question_makes_no_further_calls(claude, office):
    writing, cancelled = asyncio.Event(), asyncio.Event()

    async def write(_):
        writing.set()
        await cancelled.wait()
        return RIGHT

    claude.on(WRITER, write)
    asking = asyncio.create_task(office.ask(EASY))
    await writing.wait()
    asking.cancel()
    with suppress(asyncio.CancelledError):
        await asking
    cancelled.set()
    await office.ask(EASY)
    assert len(claude.asked(CHECKER)) == 1
