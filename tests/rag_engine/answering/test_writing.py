"""Answers written by the Claude stand-in, through the real SDK: citing, checking and streaming."""

from uuid import uuid4

import pytest

from rag_engine.answering.ground.claims import Claim, Support, assemble
from rag_engine.answering.ground.facts import evidence_for, unfounded
from rag_engine.language.dates import today
from rag_engine.passage import Passage
from tests.fakes.claude import FakeClaude, cite
from tests.fakes.claude.roles import (
    CHECKER,
    GRADER,
    PLANNER,
    STRICTER,
    WRITER,
    agreeable,
    derived,
    given,
    plan,
    unsupported,
)
from tests.support.office import EARLIER, EASY, HOTELS, LEAVE, VAGUE, steps

RIGHT = cite("You get **25 days**.", "25 days")


async def test_claudes_citations_become_numbered_sources(claude, office):
    claude.on(WRITER, cite("You get **25 days** [7].", "25 days"))
    answer = await office.ask(EASY)
    assert (answer.status, answer.text) == ("answered", "You get **25 days**. [1]")
    assert [(c.title, c.quote) for c in answer.citations] == [("Leave", "Staff get 25 days of annual leave a year.")]
    assert not any("/srv/private" in request.text for request in claude.requests)


async def test_earlier_turns_reach_the_writer_without_their_markers(claude, office):
    await office.ask("And when do they lapse?", history=EARLIER)
    assert f"{EASY}\nStaff get 25 days.\n" in claude.asked(WRITER)[0].text


async def test_when_claude_finds_no_answer_vouch_says_so(claude, office):
    for reply in ("NO_ANSWER", "**NO_ANSWER** as they say nothing of it.", "Sorry. NO_ANSWER is all I have."):
        claude.on(WRITER, reply)
        shown = []
        assert (await office.ask(EASY, on_text=shown.append)).status == "not_found"
        assert not any("NO_" in text for text in shown)
    assert claude.asked(STRICTER) == []


@pytest.mark.parametrize(
    ("claim", "evidence", "missing"),
    [
        ("培训预算为九千元。", "培训预算是8000元。", ["九千"]),
        ("培训预算为八千元，年假十五天。", "预算8000元，年假15天。", []),
        ("The limit is 180 dollars.", "The limit is €180.", ["dollars"]),
    ],
)
def test_code_finds_the_figures_that_the_evidence_lacks(claim, evidence, missing):
    assert unfounded(claim, evidence) == missing


async def test_what_passed_the_grader_and_the_check_is_delivered_whatever_its_local_score(claude, office):
    claude.on(WRITER, cite("A wedding comes out of your 25 days.", "25 days"))
    shown = []
    answer = await office.ask(VAGUE, on_text=shown.append)
    assert (answer.status, answer.confidence, steps(answer, "grade")) == ("answered", 0.9, ["sufficient"]) and shown


async def test_an_answer_that_leaves_a_part_open_carries_a_caution_whatever_its_local_score(claude, office):
    claude.on(CHECKER, unsupported(answers="partly"))
    assert (await office.ask(EASY)).status == "caution" and claude.asked(GRADER) == []


async def test_the_checker_judges_a_rule_that_is_applied_to_the_askers_figure(claude, office):
    claude.on(WRITER, cite("Yes, your 18 days are covered.", "25 days"))
    assert (await office.ask("Can I take 18 days of annual leave?")).status == "answered"
    assert given(claude.asked(CHECKER)[0])["claims"][0]["figures_not_in_passages"] == ["18"]

    claude.on(WRITER, cite("Yes, staff get 18 days.", "25 days"))
    claude.on(CHECKER, unsupported(1, reason="They get 25."))
    assert (await office.ask("Do staff get 18 days of annual leave?")).status == "needs_review"


async def test_a_sum_passes_only_if_the_checker_works_it_out(claude, office):
    question = "I have taken 18 days of annual leave. How many are left?"
    claude.on(WRITER, cite("You have **7 days** left: 25 - 18.", "25 days"))
    assert (await office.ask(question)).status == "needs_review"
    claude.on(CHECKER, derived(1, "25 - 18 = 7"))
    assert (await office.ask(question)).status == "answered"


async def test_every_role_is_told_todays_date_and_the_documents(claude, office):
    await office.add(
        "weddings.md", "---\neffective: 2021-03-04\n---\n# Weddings\n\nMarriage entitles you to 3 paid days."
    )
    claude.on(WRITER, cite("You get 3 paid days.", "Marriage"))
    claude.on(PLANNER, plan(searches=[VAGUE, EASY]))
    await office.ask(VAGUE)
    for role in (GRADER, WRITER, CHECKER):
        [request] = claude.asked(role)
        assert str(today()) in request.text and "2021-03-04" in request.text


def test_a_link_in_a_cited_passage_is_kept_whatever_follows_it():
    text = "Use [the form](https://hr.acme.example/form?id=7)'s first page/[or ask](mailto:hr@acme.example)."
    passage = Passage(
        id=1, document_id=uuid4(), version_id=1, source="", url=None, title="", headings=(), page=None, text=text
    )
    written = "Fill in [this](https://hr.acme.example/form?id=7), or [write to HR](mailto:hr@acme.example)."
    claims = [Claim(written, (Support(passage, 0, len(text)),))]
    assert assemble(claims).text == f"{written} [1]" and unfounded(written, evidence_for(claims[0], [passage])) == []


async def test_an_answer_that_cites_nothing_real_is_not_delivered(claude, office):
    for reply in ("You get plenty.", cite("You get plenty.", "25 days", search_result_index=9)):
        claude.on(WRITER, reply)
        answer = await office.ask(EASY)
        assert (
            answer.status == "needs_review"
            and answer.text.endswith("Quoting from the documents.")
            and "plenty" not in answer.text
        )
    assert len(claude.asked(STRICTER)) == 2


async def test_an_invention_is_rewritten_once_and_then_named_in_a_draft(claude, office):
    inventions = {
        "40": cite("You get 40 days.", "25 days"),
        "31 May": cite("They lapse on 31 May.", "lapse"),
        "as much as you like": cite('It says "as much as you like".', "25 days"),
        "whenever they please": ['It says "', cite("whenever they please", "25 days"), '".'],
        "does not exist": [RIGHT, cite(" Ask HR.", "25 days", end_block_index=30)],
    }
    for named, reply in inventions.items():
        claude.requests.clear()
        claude.on(WRITER, reply)
        answer = await office.ask(EASY)
        assert answer.status == "needs_review" and named in answer.text.partition("do not support")[2]
        assert len(claude.asked(WRITER)) == 2 and named in claude.asked(STRICTER)[0].question


async def test_the_checker_catches_what_code_cannot(claude, office):
    claude.on(WRITER, [RIGHT, cite(" Unused days never lapse.", "lapse")])
    claude.on(CHECKER, unsupported(2, reason="They lapse in March."))
    answer = await office.ask(EASY)
    assert answer.status == "needs_review" and "“Unused days never lapse.”: They lapse in March." in answer.text
    retry = claude.asked(STRICTER)[0].question
    assert "They lapse in March." in retry and "You get **25 days**. Unused days never lapse." in retry
    assert "lapse on 31 March" in given(claude.asked(CHECKER)[0])["passages"][0]["text"]


async def test_a_good_second_attempt_has_the_last_word_over_the_stream(claude, office):
    claude.on(WRITER, cite("You get 40 days in every year.", "25 days"), RIGHT)
    shown = []
    answer = await office.ask(EASY, on_text=shown.append)
    assert "40 days" in shown[-1]
    assert (answer.status, answer.text) == ("answered", "You get **25 days**. [1]")


async def test_links_come_only_from_the_sources_and_none_is_streamed(claude, office):
    await office.add("hotels.md", HOTELS)
    text = "Book at https://travel.acme.example/hotels or [here](https://evil.example/a) or evil.com/b today, please."
    claude.on(WRITER, cite(text, "Book at"))
    shown = []
    answer = await office.ask("What is the hotel limit a night?", on_text=shown.append)
    assert "https://travel.acme.example/hotels" in answer.text and "evil" not in answer.text
    assert "today" in shown[-1] and not any("evil" in text or "http" in text for text in shown)


@pytest.mark.parametrize("question", [VAGUE, EASY])
async def test_what_will_go_to_review_is_not_streamed(claude, office, question):
    office.configure(review_mode="strict")
    shown = []
    answer = await office.ask(question, on_text=shown.append)
    assert answer.citations and answer.status != "answered" and shown == []


@pytest.mark.parametrize(("model", "effort"), [("claude-sonnet-5-6", "low"), ("claude-haiku-4-5", None)])
async def test_the_writer_thinks_little_where_the_model_can_be_told_to(claude, office, model, effort):
    office.configure(writer_model=model)
    assert (await office.ask(EASY)).status == "answered"
    assert claude.asked(WRITER)[0].body.get("output_config", {}).get("effort") == effort


async def test_a_local_server_cites_in_plain_text(office):
    async with FakeClaude(local_server=True) as local:
        office.configure(ANTHROPIC_BASE_URL=local.url, citation_mode="plain", planner_model="qwen", writer_model="qwen")
        agreeable(local).on(PLANNER, ["Here it is:\n```json\n", plan(route="Documents"), "\n```"])
        local.on(WRITER, "You get 25 days [1]. They lapse on 31 March. [1]", "You get 25 days [4].")
        shown = []
        answer = await office.ask(EASY, on_text=shown.append)
        assert (answer.status, answer.text) == ("answered", "You get 25 days. [1] They lapse on 31 March. [1]")
        assert answer.citations[0].quote in LEAVE and shown
        assert steps(answer, "plan") == ["documents, simple, local"]
        assert "25 days of annual leave" in local.asked(WRITER)[0].text
        assert "sub_questions" in local.asked(PLANNER)[0].system.rpartition("schema")[2]
        assert (await office.ask(EASY)).status == "needs_review"
        assert local.refusals == []
