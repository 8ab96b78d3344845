from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_engine.language import phrases
from rag_engine.language.identify import foreign_language, language_of

ENGLISH = ["Staff get 25 days of annual leave each year.", "| Berlin | 180 |"]
GERMAN = ["Alle Beschäftigten haben Anspruch auf dreißig Tage Urlaub im Jahr."]


@pytest.mark.parametrize(
    "message",
    [
        "pto?",
        "lol wats da dental plan",
        "Juan Carlos Rodriguez de la Cruz?",
        "des moines hotel rate",
        "per diem los angeles",
        "FSA vs HSA vs HRA",
        "王伟 email",
        "¯\\_(ツ)_/¯ pto?",
    ],
)
def test_casual_english_is_never_foreign(message):
    assert not foreign_language(message, ENGLISH)


def test_a_question_is_foreign_only_if_no_passage_is_in_its_language():
    for question in [
        "Wie viele Urlaubstage habe ich?",
        "cuantos dias de vacaciones",
        "年假有多少天？",
        "Сколько дней?",
    ]:
        assert foreign_language(question, ENGLISH)
    assert foreign_language("How many days of leave do I get?", GERMAN)
    assert not foreign_language("Wie viele Urlaubstage habe ich?", ENGLISH + GERMAN)
    assert not foreign_language("Wie viele Urlaubstage habe ich?", ["4012"])


def test_each_language_has_every_phrase():
    assert all(own.keys() >= set(get_args(phrases.Phrase)) for own in phrases._languages().values())


@given(st.text(st.characters(), max_size=40))
def test_any_text_has_a_language_or_none(text):
    language = language_of(text)
    assert language is None or language.isalpha()
