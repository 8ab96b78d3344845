import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_engine.language.inline_links import LINK, linked, without_targets
from rag_engine.language.sentences import lead_ins, units

TEXT = """Welcome. Leave depends on your contract:

- Staff. They are paid monthly. They get:
  - 25 days
    Unused days lapse.
    1. Ask first.
- Interns get 10 days.

Rates for managers

| City | Rate |
| Berlin | 45 |

| Day | Soup |
| Monday | Leek |

That is all."""
INTRODUCTION = "Leave depends on your contract:"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("1. Ask first.", [INTRODUCTION, "- Staff.", "They get:", "- 25 days"]),
        ("Unused days lapse.", [INTRODUCTION, "- Staff.", "They get:", "- 25 days"]),
        ("They are paid monthly.", [INTRODUCTION]),
        ("- Interns get 10 days.", [INTRODUCTION]),
        ("| Berlin | 45 |", ["Rates for managers"]),
        ("That is all.", []),
    ],
)
def test_an_item_or_row_knows_what_leads_in_to_it(sentence, expected):
    [unit] = [unit for unit in units(TEXT) if unit.text == sentence]
    assert [each.text for each in lead_ins(TEXT, unit)] == expected


def test_a_sentence_ends_after_a_link_and_never_inside_one():
    first, second = "Read [Part 1. Leave](https://x.test/a.B?c!).", "[Sign it.](https://x.test/b)"
    assert [unit.text for unit in units(f"{first} {second} Then rest.")] == [first, second, "Then rest."]


@given(st.text("ab [](). \n|", max_size=20), st.text("ab/ ()[]<>|#%\\é:", max_size=20))
def test_a_link_never_changes_its_words(words, target):
    text = linked(words, target, "https://x.test/hr/")
    assert without_targets(text) == words
    assert text == words or "|" not in LINK.search(text)["target"]
