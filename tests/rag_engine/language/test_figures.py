"""Numbers and dates are the same however they are written, and different when they differ."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_engine.answering.ground.facts import unfounded
from rag_engine.language.figures import dates_in, numbers_in, spelled_numbers_in

amounts = st.integers(0, 10**9)
separators = st.sampled_from(["", ",", ".", " ", "\u202f"])
days = st.dates().map(lambda day: day.replace(year=2028))
formats = st.sampled_from(
    ["{0.day} {0:%B} {0.year}", "{0:%b} {0.day}, {0.year}", "{0}", "{0.year}年{0.month}月{0.day}日", "{0:%d.%m.%Y}"]
)


def written(amount, separator):
    return f"The limit is {amount:,} euros.".replace(",", separator)


@given(amounts, separators, separators)
def test_an_amount_is_found_however_it_is_grouped(amount, ours, theirs):
    assert unfounded(written(amount, ours), written(amount, theirs)) == []


@given(amounts, st.integers(1, 999), st.sampled_from(["", ","]))
def test_another_amount_is_caught(amount, more, separator):
    assert unfounded(written(amount + more, separator), written(amount, ""))


@given(days, formats, formats)
def test_a_date_is_found_in_any_format(day, ours, theirs):
    assert unfounded(f"Due on {ours.format(day)} at noon", f"Due on {theirs.format(day)} at noon") == []


@given(days, days)
def test_another_date_is_caught(claimed, stated):
    assert bool(unfounded(f"Due on {claimed.day} {claimed:%B}", f"Due on {stated}")) == (claimed != stated)


@given(st.text() | st.text("0123456789٣²., /-:月日万kpmMay"))
def test_any_text_can_be_read_and_supports_its_own_figures(text):
    for found in (numbers_in(text), dates_in(text), spelled_numbers_in(text, small=True)):
        assert all(found.values())
    assert unfounded(f"It is {text}", f"It is {text}") == []


@pytest.mark.parametrize(
    ("claim", "evidence", "missing"),
    [
        ("You get 25 days.", "Staff get twenty-five days.", []),
        ("Wait three weeks.", "Wait 2 weeks.", ["three"]),
        ("Up to $5k by 2 pm.", "Up to $5,000 by 14:00.", []),
        ("有15天。", "有十五天。", []),
        ("Steps: 1. Apply. 2. Wait.\n3) Go.", "Apply, wait and go.", []),
        ("Days of leave: 40. Enjoy them.", "Staff get 25 days.", ["40"]),
        ("40.", "Staff get 25 days.", ["40"]),
        ("It says “staff get … of leave”.", "Staff get 25 days of leave.", []),
    ],
)
def test_what_counts_as_stated(claim, evidence, missing):
    assert unfounded(claim, evidence) == missing
