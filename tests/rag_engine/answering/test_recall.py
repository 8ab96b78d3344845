import pytest

from bot.cli.conversation import review_here
from ingestion.reindex import reindex
from rag_engine.audience import Viewer
from rag_engine.knowledge.verified import list_verified, renew
from rag_engine.models.encoders import Embedder
from tests.fakes.claude import http_error
from tests.fakes.claude.roles import MATCHER, given

TRAVEL = """# Travel

## Hotels

The hotel limit is 150 euros per night in Berlin and 210 euros per night in Paris.

## Meals

The meal limit in Berlin is 40 euros per day.
"""
QUESTION = "What is the hotel limit in Berlin?"
REWORDED = "how much can I spend on a hotel in Berlin"
REVISION = "It is **175 euros**, since the trade fair."


async def review(library, choice="revise", audience=None):
    await library.add("travel.md", TRAVEL, audience)
    await review_here(library.services, (await library.answered(QUESTION)).id, choice, REVISION)


async def test_a_rewording_gets_the_reviewers_answer_under_its_question_and_not_the_overruled_quote(library):
    await review(library)
    answer = await library.ask(REWORDED)
    assert (answer.status, answer.verification) == ("caution", None)
    assert answer.text.index(QUESTION) < answer.text.index(REVISION) and "150" not in answer.text


@pytest.mark.parametrize(
    ("asked", "fact"),
    [
        ("What is the hotel limit in Paris?", "210 euros"),
        ("what is the hotel limit in paris", "210 euros"),
        ("What is the meal limit in Berlin?", "40 euros"),
    ],
)
async def test_a_near_miss_keeps_the_answer_that_the_documents_give(library, asked, fact):
    await review(library)
    answer, unreviewed = await library.ask(asked), await library.ask(asked, reuse=False)
    assert fact in answer.text and (answer.status, answer.text) == (unreviewed.status, unreviewed.text)


async def test_a_wider_quote_stays_below_the_reviewers_answer_with_its_own_source(library):
    await library.add("leave.md", "# Leave\n\nDrivers get 25 days of leave, and cleaners get 22 days of *leave*.")
    asked = await library.answered("How many days of leave do drivers get?")
    await review_here(library.services, asked.id, "revise", "Drivers get 28 days. [1]")
    answer = await library.ask("How many days of leave do cleaners get?")
    assert answer.status == "caution" and len(answer.citations) == 1 and not answer.by_person
    assert answer.text.index("28 days.\n") < answer.text.index("22 days") < answer.text.index("[1]")


async def test_a_figure_that_the_reviewer_replaced_is_not_shown_below_the_revision(library):
    rule = "You can carry over a maximum of 240 annual leave hours into the next year."
    await library.add("leave.md", f"# Leave\n\n## Carrying over\n\n{rule}")
    asked = await library.answered("How many annual leave hours can I carry over?")
    await review_here(library.services, asked.id, "revise", "The cap is 200 hours.")
    answer = await library.ask("how much vacation can I roll over to next year?")
    assert "200 hours" in answer.text and "240" not in answer.text


async def test_a_rejected_quote_is_not_sure_for_a_rewording(library):
    await review(library, "reject")
    reworded = "What is the hotel limit per night for Berlin?"
    assert (await library.ask(reworded, reuse=False)).status == "answered"
    assert (await library.ask(reworded)).status == "caution"
    assert (await library.ask("What is the hotel limit in Paris?")).status == "answered"


async def test_a_close_question_shows_nothing_to_someone_who_may_not_read_the_evidence(library):
    await review(library, audience="channel:C1")
    answer = await library.ask(REWORDED, Viewer.company())
    assert answer.status == "not_found" and "175" not in answer.model_dump_json()


async def test_approving_a_close_answer_verifies_the_new_wording_for_no_wider_readers(library):
    first = await library.answered(QUESTION)
    await review_here(library.services, first.id, "revise", REVISION, None, "channel:slack::C1")
    await review_here(library.services, (await library.answered(REWORDED)).id, "approve")
    answer = await library.ask(REWORDED)
    assert (answer.status, answer.text) == ("verified", REVISION)
    assert (await library.ask(REWORDED, Viewer.company())).status == "not_found"


@pytest.mark.parametrize("choice", ["revise", "reject"])
async def test_a_verdict_on_a_close_answer_leaves_the_first_verified_answer_alone(library, choice):
    await review(library)
    close = await library.answered(REWORDED)
    assert close.similar_id
    await review_here(library.services, close.id, choice, "It is 120 euros.")
    assert "175" not in (await library.ask(REWORDED)).text
    assert (await library.ask(QUESTION)).text == REVISION


async def test_editing_a_verified_answer_outdates_the_close_answers_that_showed_it(library):
    await review(library)
    close = await library.answered(REWORDED)
    [verified] = await list_verified(library.db, Viewer.everything())
    async with library.db.transaction() as connection:
        await renew(connection, verified, None, "It is 180 euros.")
    assert close.id in await library.column("SELECT id FROM answers WHERE outdated")


async def test_a_verified_question_is_embedded_once_for_each_embedder(library, monkeypatch):
    await review_here(library.services, (await library.answered(QUESTION)).id, "revise", REVISION)
    embedded, embed = [], Embedder.embed_question

    async def watched(self, question):
        embedded.append(question)
        return await embed(self, question)

    monkeypatch.setattr(Embedder, "embed_question", watched)
    for _ in range(2):
        assert REVISION in (await library.ask(REWORDED)).text
    assert embedded.count(QUESTION) == 1
    await reindex(library.db, library.services.backlog, "sentence-transformers/all-MiniLM-L6-v2")
    assert REVISION in (await library.ask(REWORDED)).text
    assert (await library.ask("How do I reset my password?")).status == "not_found"
    assert embedded.count(QUESTION) == 2 and await library.column("SELECT count(*) FROM verified_vectors") == [1]


@pytest.mark.parametrize(
    ("reply", "status", "shown"),
    [
        ({"verdict": "same", "number": 1}, "verified", True),
        ({"verdict": "close", "number": 1}, "caution", True),
        ({"verdict": "same", "number": 7}, "caution", False),
        ({"verdict": "different", "number": 0}, "caution", False),
        (http_error(400), "caution", True),
    ],
)
async def test_with_a_key_claude_decides_and_the_local_models_stand_in_if_it_fails(
    claude, library, reply, status, shown
):
    await review(library)
    claude.on(MATCHER, reply)
    answer = await library.ask(REWORDED)
    assert (answer.status, REVISION in answer.text) == (status, shown)
    [request] = claude.asked(MATCHER)
    assert given(request)["candidates"] == [{"number": 1, "question": QUESTION, "answer": REVISION}]


async def test_a_question_with_no_close_verified_answer_costs_no_further_call(claude, library):
    await review(library)
    await library.ask("How do I reset my password?")
    assert claude.asked(MATCHER) == []
