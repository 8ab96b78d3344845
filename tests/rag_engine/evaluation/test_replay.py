"""`vouch eval --replay`."""

import pytest

from bot.cli.replay import replay_all
from bot.settings import load_settings
from rag_engine.answering.confidence import status_of
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.evaluation.replay import says_the_same
from rag_engine.knowledge.reviews import decide

LEAVE, LAPTOPS = "How many days of leave do staff get?", "How often are laptops replaced?"


async def reviewed(library, question, state, revision=None):
    answer = await library.answered(question, Viewer.company())
    async with library.db.transaction() as connection:
        assert await decide(connection, answer.id, state, None, revision)


async def test_a_replay_finds_what_has_got_worse_and_stores_nothing(library):
    await library.add("leave.md", "Staff get 25 days of leave.")
    await library.add("laptops.md", "Laptops are replaced every 3 years.")
    await library.add("garage.md", "The garage opens at 7.")
    await library.add("canteen.md", "The canteen closes at 2.")
    await reviewed(library, LEAVE, "approved")
    await reviewed(library, LAPTOPS, "revised", "Every 4 years.")
    await reviewed(library, "When does the garage open?", "rejected")
    await reviewed(library, "When does the canteen close?", "approved")
    before = await replay_all(library.services)
    assert (before["right"], before["wrong"], before["regressions"]) == (2, 2, [])
    assert before["error_by_coverage"][-1] == {"confidence": 0, "answers": 4, "coverage": 1, "error": 0.5}

    await library.add("leave.md", "Staff get 20 days of leave.")
    await library.add("laptops.md", "Laptops are replaced every 4 years.")
    await library.add("secret.md", "The canteen closes at 9, says the canteen.", "channel:C1")  # Not the asker's.
    after = await replay_all(library.services)
    [found] = after["regressions"]
    assert (found["question"], found["kind"], found["evidence_changed"]) == (LEAVE, "changed", True)
    assert (after["right"], after["wrong"], after["unknown"]) == (2, 1, 1)
    assert await library.column("SELECT count(*) FROM answers") == [4]


async def test_a_reversed_rule_is_a_regression_and_a_bare_yes_cannot_be_judged(library):
    await library.add("dogs.md", "Dogs are allowed in the office.")
    await reviewed(library, "Are dogs allowed in the office?", "approved")
    await reviewed(library, "May dogs come to the office?", "revised", "Yes.")
    before = await replay_all(library.services)
    assert (before["right"], before["wrong"], before["unknown"]) == (1, 0, 1)
    await library.add("dogs.md", "Dogs are not allowed in the office.")
    assert [found["kind"] for found in (await replay_all(library.services))["regressions"]] == ["changed"]


@pytest.mark.parametrize(
    ("reply", "reference", "same"),
    [
        ("You get twenty-five days of leave [1].", "Staff get 25 days [2].", True),
        ("Staff get 20 days.", "Staff get 25 days.", False),
        ("Interns get leave.", "Interns do not get leave.", False),
        ("Interns do not get paid leave.", "Interns get paid leave.", False),
        ("Interns get leave. Do not carry it over.", "Interns don't get leave. Do not carry it over.", False),
        ("Interns get paid leave, but contractors do not.", "Interns get paid leave.", True),
        ("Staff get 25 days, not counting Sundays.", "Staff get 25 days.", True),
        ("Staff get leave.", "Yes, staff get leave.", True),
        ("Staff get 25 weeks at full pay.", "Staff get 25 days at full pay.", False),
        ("Staff get 25 working days a year.", "Staff get 25 days.", True),
        ("Leave is bought back at $100.", "Leave is bought back at 100 euros.", False),
        ("Ask the front desk.", "Staff get unlimited leave.", False),
    ],
)
def test_an_answer_agrees_with_a_verdict_in_other_words_but_not_with_other_facts(reply, reference, same):
    assert says_the_same(reply, reference, LEAVE) is same


def test_the_thresholds_are_settings():
    chances, wary = (0.95, 0.85, 0.55), load_settings(deliver_confidence=0.9, caution_confidence=0.6)
    assert [status_of(chance, load_settings().answers) for chance in chances] == ["answered", "answered", "caution"]
    assert [status_of(chance, wary.answers) for chance in chances] == ["answered", "caution", "needs_review"]
    with pytest.raises(VouchError, match="VOUCH_CAUTION_CONFIDENCE is above"):
        load_settings(caution_confidence=0.9)
