import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_engine.language.sentences import units
from rag_engine.language.terms import terms
from rag_engine.language.text import clean, normalise, shorten

ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("\x00\x1b\x9b\r\n\ud800 .|。Ae\u0301"))


@given(ANY_TEXT)
def test_cleaned_text_can_be_stored_and_printed(text):
    cleaned = clean(text)
    assert not [c for c in cleaned if unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t"]
    assert clean(cleaned) == cleaned


def test_cleaning_keeps_the_words():
    assert clean("\ufeffLeave is\x00 25 days\r\ncafe\u0301\t👩‍💻 \ud800") == "Leave is 25 days\ncafé\t👩‍💻 \ufffd"


def test_case_width_and_spacing_make_no_difference_to_a_comparison():
    assert normalise(" Straße  ２５\n") == normalise("STRASSE 25")


@given(st.text(), st.integers(1, 20))
def test_shortened_text_keeps_to_its_limit(text, limit):
    short = shorten(text, limit)
    assert len(short) <= limit and text.startswith(short.removesuffix("…"))


@given(ANY_TEXT)
def test_units_cover_the_text_exactly_once(text):
    found = units(text)
    assert all(unit.text and text[unit.start : unit.end] == unit.text for unit in found)
    assert "".join("".join(unit.text for unit in found).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ask Dr. Lee, e.g. by mail.", "It costs 4.50 EUR!", "Why?"],
        ["1. Open the portal.", "Sign in."],
        ["He said “Stop.”", "J. Smith agreed."],
        ["Contractors don't.", "Staff do."],
        ["年假为二十五天。", "病假另计。"],
        ["छुट्टी पच्चीस दिन है।", "वेतन मासिक है।"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert [unit.text for unit in units(" ".join(sentences))] == sentences


def test_a_row_is_one_unit_and_knows_its_own_table():
    found = units("| City | Rate |\n| Berlin | 45. No more. |\n\n| Grade | Days |\n| A | 30 |")
    assert [unit.header for unit in found] == [None, "| City | Rate |", None, "| Grade | Days |"]


@pytest.mark.parametrize(
    ("one", "other"),
    [("Reimbursed expenses", "reimbursing the expense"), ("café", "CAFE"), ("1,500", "1500"), ("Ada's", "Ada")],
)
def test_forms_of_a_word_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


def test_a_code_is_kept_whole_beside_its_parts():
    assert terms("(ERR-4012).") == ["err", "4012", "err-4012"]


def test_the_it_department_is_not_a_stop_word():
    assert (terms("who is IT"), terms("who is it")) == (["it"], [])


@pytest.mark.parametrize(
    ("word", "text"), [("연차휴가", "연차휴가는 25일"), ("年假", "员工享有年假。"), ("有給休暇", "有給休暇は25日です")]
)
def test_a_word_is_found_inside_unspaced_text(word, text):
    assert word[:2] in terms(word) and set(terms(word)) <= set(terms(text))


@given(ANY_TEXT)
def test_terms_can_be_copied_into_postgres_unescaped(text):
    assert all(0 < len(term) <= 64 and not set(term) & set("\t\n\r\\\x00") for term in terms(clean(text)))
