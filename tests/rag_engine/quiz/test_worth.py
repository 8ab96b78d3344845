"""What a quiz asks about, and what it passes over."""

from uuid import uuid4

import pytest

from rag_engine.passage import Passage
from rag_engine.quiz.material import Material, statements_in


def passage(text, title="Trips"):
    place = {"source": "s", "url": None, "title": title, "headings": (), "page": None}
    return Passage(id=1, document_id=uuid4(), version_id=1, text=text, **place)


def answers(one):
    background = [passage("Welcome to Acme.") for _ in range(3)]
    return [blank.answer for each in statements_in(Material([one], background), [], set()) for blank in each.blanks]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Since 2019 Maria Okafor has paid claims within 10 working days.", ["10", "Maria Okafor"]),
        ("Use [the form](https://example.com/2024) for any claim above 50 EUR.", ["50"]),
        ("- 2 - Order a company card", []),
        ("- [Claims within 30 days](https://example.com/a)\n- [Hotel Rates](https://example.com/b)", []),
        ("Rates for each city are listed in the [Hotel Guide](https://example.com/b) every spring.", []),
        ("3. Press the button marked Submit at the bottom.", []),
        ("For example, Ana leaves on Monday. She stays for 4 nights in a hotel.", []),
        ("Every trip is insured by Acme.", []),
    ],
)
def test_only_facts_worth_knowing_are_blanked_and_quantities_come_first(text, expected):
    assert answers(passage(text)) == expected


def test_a_table_of_contents_gives_no_question():
    text = "Claims are paid within 10 days."
    assert answers(passage(text)) == ["10"] and answers(passage(text, "Trips: table of contents")) == []
