from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_engine.language.change_questions import ChangeQuestion, asks_for_changes
from rag_engine.language.date_questions import Moment, moment_in
from rag_engine.language.dates import read_day

TODAY = date(2026, 10, 15)
RATE = "What was the mileage rate?"
DAYS = st.dates(date(1950, 1, 1), TODAY - timedelta(1))


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("last June", "2026-06-30"),
        ("last October", "2025-10-31"),
        ("in December", "2025-12-31"),
        ("in March 2025", "2025-03-31"),
        ("in February last year", "2025-02-28"),
        ("as of 2025-06-01", "2025-06-01"),
        ("two years ago", "2024-10-15"),
        ("3 weeks ago", "2026-09-24"),
        ("on 3 May 2025", "2025-05-03"),
        ("on May 3rd, 2025", "2025-05-03"),
        ("back in 2024", "2024-12-31"),
        ("last year", "2025-12-31"),
        ("last month", "2026-09-30"),
        ("yesterday", "2026-10-14"),
    ],
)
def test_a_date_is_found_and_taken_out(words, day):
    assert moment_in(f"What was the mileage rate {words}?", TODAY) == Moment(date.fromisoformat(day), RATE)


@pytest.mark.parametrize(
    ("question", "day"),
    [
        ("In 2024, how many days of leave did we get?", "2024-12-31"),
        ("Can you tell me what the rate was last June?", "2026-06-30"),
        ("What is the mileage rate as of 2025-06-01?", "2025-06-01"),
        ("What will the rate be in March?", "2027-03-31"),
        ("What is the rate next year?", "2027-12-31"),
        ("What is the mileage rate? And last June?", "2026-06-30"),
        ("What was the rate last June? What about in 2024?", "2024-12-31"),
    ],
)
def test_other_ways_to_ask(question, day):
    assert moment_in(question, TODAY).day == date.fromisoformat(day)


@pytest.mark.parametrize(
    "question",
    [
        "When is the 2026 holiday party?",
        "What happened in 1969?",
        "Which film was released in 2005?",
        "Who was born on 3 May 1985?",
        "Can I still claim a taxi that I took two months ago?",
        "I was hired in 2024, so how many days do I get?",
        "What was the rate in 2024 and in 2025?",
        "What was the rate before March 2025?",
        "What was decided in last year's review?",
        "What was in 2024 budget planning?",
        "What was the rate in 2026?",
        "What was the rate on 31 February 2025?",
        "Is the office open in August?",
        "What was the rate last June? And now?",
        "last June",
    ],
)
def test_a_date_that_is_only_the_subject_is_left_alone(question):
    assert moment_in(question, TODAY) is None


@given(
    DAYS, st.sampled_from(["{0}", "{0.day} {0:%B %Y}", "{0:%b} {0.day}, {0.year}"]), st.sampled_from(["on", "as of"])
)
def test_any_past_day_is_read_back(day, form, lead):
    assert read_day(form.format(day)) == day
    assert moment_in(f"What was the mileage rate {lead} {form.format(day)}?", TODAY) == Moment(day, RATE)


@given(DAYS, DAYS)
def test_last_month_by_name_ended_within_the_past_year(today, other):
    day = moment_in(f"What was the mileage rate last {other:%B}?", today).day
    assert day.month == other.month and 0 < (today - day).days <= 366 and (day + timedelta(1)).day == 1


WORDS = (
    "what changed was will in on since as of last next May Sept 29 February 0 999 2024 2025-13-45 years ago a ? , ſix İ"
)


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=12).map(" ".join), DAYS)
def test_no_wording_breaks_the_parsers(question, today):
    asks_for_changes(question, today)
    moment = moment_in(question, today)
    assert not moment or (moment.day != today and len(moment.question) < len(question))


@pytest.mark.parametrize(
    ("question", "asked"),
    [
        ("What changed in the travel policy?", ChangeQuestion("the travel policy")),
        ("What's new in the 2025 budget?", ChangeQuestion("the 2025 budget")),
        ("Has the mileage rate changed recently?", ChangeQuestion("the mileage rate")),
        ("How has travel changed since June?", ChangeQuestion("travel", date(2026, 6, 1))),
        ("What changed last month?", ChangeQuestion("", date(2026, 9, 1), date(2026, 9, 30))),
        ("What changed in IT between 2024 and 2025?", ChangeQuestion("IT", date(2024, 1, 1), date(2025, 12, 31))),
        ("What will change in the travel policy?", ChangeQuestion("the travel policy", ahead=True)),
        ("How do I change my password?", None),
        ("What changes when I move abroad?", None),
        ("Who approves changes to the travel policy?", None),
    ],
)
def test_questions_about_changes(question, asked):
    assert asks_for_changes(question, TODAY) == asked
