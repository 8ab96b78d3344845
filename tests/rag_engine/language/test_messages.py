import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rag_engine.language.markdown import as_markdown
from rag_engine.language.messages import separate_questions, without_courtesies


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("hi team, when is payday? thanks in advance!", "when is payday?"),
        ("Hallo! Wie viel Urlaub habe ich?", "Wie viel Urlaub habe ich?"),
        ("Is 1,500.50 EUR the limit?", "Is 1,500.50 EUR the limit?"),
        ("thanks!", "thanks!"),
    ],
)
def test_courtesies_leave_only_from_the_ends(message, kept):
    assert without_courtesies(message) == kept


@pytest.mark.parametrize(
    ("message", "questions"),
    [
        ("I am new. Is lunch paid? When is payday?", ["I am new. Is lunch paid?", "When is payday?"]),
        ("how long is it and who approves it", ["how long is it", "and who approves it"]),
        ("Can I fly? Or must I take the train?", ["Can I fly? Or must I take the train?"]),
        ("What are the terms and conditions?", ["What are the terms and conditions?"]),
    ],
)
def test_a_message_is_cut_into_its_questions(message, questions):
    assert separate_questions(message) == questions


@given(st.text("hi thx and how is a,.?!-\n好？", min_size=1))
def test_any_message_has_a_question_and_gains_no_words(message):
    assert without_courtesies(message) in message
    assert 1 <= len(separate_questions(message)) <= 3


@given(st.lists(st.text("a1*_`[]()<>!#\\&;.-+~|", min_size=1, max_size=6), min_size=1, max_size=6), st.data())
def test_stress_is_the_only_markup_that_words_gain(words, data):
    text = f"“{' '.join(words)} 25 days”"
    stressed = data.draw(st.sampled_from(["25 days", "a", "a1"]))
    [_, inline, _] = MarkdownIt().parse(as_markdown(text, stressed))
    assert {token.type for token in inline.children} <= {"text", "strong_open", "strong_close"}
    assert "".join(token.content for token in inline.children) == text
