"""How much of a passage goes with a losing statement."""

from uuid import uuid4

import pytest

from rag_engine.knowledge.conflicts.parts import disputed_part, figures_in
from rag_engine.knowledge.conflicts.statements import rules_in, statements_in
from rag_engine.language.cuts import Cut, without
from rag_engine.passage import Passage
from tests.support.conflicts import ByWords

CARRY = "Staff may carry over 300 hours."
TABLE = "| Leave | Accrual | Carry over |\n| Annual | 4 hours | 240 hours |\n| Sick | 3 hours | 90 hours |"


def statement(text, words=""):
    place = {"source": "a.md", "url": None, "title": "Leave", "headings": (), "page": None}
    passage = Passage(id=1, document_id=uuid4(), version_id=1, text=text, **place)
    return next(one for one in statements_in(passage) if words in one.text)


@pytest.mark.parametrize(
    ("text", "winner", "rest"),
    [
        ("Ask Ana. Staff may carry over 240 hours. Use them.", CARRY, "Ask Ana. Use them."),
        ("Rules:\n- Carry over 240 hours. Use them.\n- Ask.", CARRY, "Rules:\n- Use them.\n- Ask."),
        ("Rules:\n- Carry over 240 hours\n- Ask.", CARRY, "Rules:\n- Ask."),
        ("Ask Ana.\n\nThese carry over 240 hours:\n- Nurses", CARRY, "Ask Ana.\n\n[⋯]:\n- Nurses"),
        ("As noted above, you may carry over 240 hours, from one year to the next.", CARRY, ""),
        ("Staff accrue 4 hours a week, and may carry over 240 hours.", CARRY, "Staff accrue 4 hours a week [⋯]."),
        (
            "[Staff](https://x.test/a) carry over 240 hours; [nurses](https://x.test/b) accrue 6 hours a week.",
            CARRY,
            "[⋯]; [nurses](https://x.test/b) accrue 6 hours a week.",
        ),
        (
            "Mail the desk, the lawyers and the board within 240 minutes.",
            "Mail us within 30 minutes.",
            "Mail the desk, the lawyers and the board [⋯].",
        ),
        (TABLE, CARRY, TABLE.replace("240 hours", "[⋯]")),
        ("Limits\n\n| Leave | Carry over |\n| Annual | 240 hours |", CARRY, "Limits"),
        (
            "Receipts are required for lodging, rental cars, and any other expenses over $240.",
            "Receipts are now required for any expense over $50.",
            "Receipts are required for lodging, rental cars [⋯].",
        ),
        (
            "We recommend Vault240 which is free and runs on Windows, MacOS and Linux.",
            "Vault240 is retired.",
            "",
        ),
    ],
)
async def test_only_the_losing_words_go(text, winner, rest):
    loser = statement(text, "240")
    part = await disputed_part(ByWords(), loser, statement(winner))
    assert without(text, [Cut(loser.start, part)]) == rest


async def test_the_whole_statement_goes_if_the_rest_would_still_disagree():
    loser = statement("Staff accrue 4 hours a week, and may carry over 240 hours.")
    assert await disputed_part(ByWords(contradicts="accrue"), loser, statement(CARRY)) is None


def test_a_range_is_one_figure_and_a_spelled_one_counts():
    assert figures_in("It takes 3-5 days.") == figures_in("It takes 3 to 5 days.") == {"3-5"}
    assert figures_in("Report it within one hour.") == {"1"} and not figures_in("From one year to the next.")
    assert figures_in("It rose from 3 to 5 days.") == {"3", "5"}


def test_what_a_document_says_of_itself_is_no_rule():
    text = "Effective date: 1 May 2026\n\nLast updated: 3 April 2026\n\nEffective 1 May 2026, bins are emptied daily."
    assert [rule.text for rule in rules_in(statement(text).passage)] == [
        "Effective 1 May 2026, bins are emptied daily."
    ]
