"""Names, addresses and validity, which need no database."""

from datetime import UTC, datetime, timedelta
from string import ascii_lowercase
from urllib.parse import quote
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_engine.knowledge.graph.addresses import MARK, document_keys, link_key
from rag_engine.knowledge.graph.validity import Fact, Source, in_time
from rag_engine.language.names import aliases_in, key_of, names_in, phrases_in, title_names

PIECES = ["Ana", "Team Kestrel", "the", "of", "(TK)", "also known as", "Zoë's", "李雷", "3", "|", "@", ".", "\n", "("]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map(" ".join)
words = st.text(ascii_lowercase, min_size=7, max_size=10)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Purchases go to Priya Raman of Team Kestrel.", ["Priya Raman of Team Kestrel"]),
        ("The Bank of England wrote. Ask Dr. Lind, or HR.", ["Bank of England", "Dr. Lind", "HR"]),
        ("Meetings are on Tuesdays in March. See #General and /srv/Files.", []),
        ("Contact Ana at the Contact Centre.", ["Ana", "Contact Centre"]),
        ("It is Zoë's laptop.", ["Zoë"]),
    ],
)
def test_names_are_told_from_other_words_with_capitals(text, names):
    assert list(names_in(text).values()) == names


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("Ask the Office of Vendor Review (OVR) first.", [("Office of Vendor Review", "OVR")]),
        ("The Ledger, formerly known as Abacus, is slow.", [("Ledger", "Abacus")]),
        ("It costs 40 dollars (USD).", []),
    ],
)
def test_an_alias_is_spelt_out_or_announced(text, pairs):
    assert aliases_in(text) == pairs


def test_a_title_is_known_without_its_number_and_qualifiers():
    assert key_of("the travel policy") in title_names("4.2 Travel policies (2025).pdf")
    assert key_of("Café Zoë's") == key_of("CAFE ZOE") != key_of("Cafe")


@given(texts)
def test_a_name_comes_from_the_text_and_its_key_can_be_stored_and_joined(text):
    found = names_in(text) | title_names(text)
    assert all(name in text and key == key_of(name) for key, name in found.items())
    assert all(name in text and alias in text for name, alias in aliases_in(text))
    assert not any(set(key) & {"|", "\x00", MARK} for key in {*found, *phrases_in(text)})


@given(st.lists(words, min_size=1, max_size=4).map(" ".join))
def test_a_question_without_capitals_finds_a_title(name):
    assert key_of(name.title()) in phrases_in(f"who owns the {name}?")


@given(words, words, st.sampled_from([".md", ".html", "/", "/index.html", "/README.md"]), st.sampled_from(["", "#top"]))
def test_a_link_finds_its_page_however_it_is_written(folder, page, ending, fragment):
    page = f"{page} é"
    assert link_key(f"../{folder}/{quote(page)}{ending}{fragment}") in document_keys(f"/srv/{page.title()}.md", None)
    url = f"https://wiki.example/{folder}/{quote(page)}"
    assert link_key(url + ending + fragment) in document_keys(url, url)
    assert link_key(url.replace("wiki", "other")) not in document_keys(url, url)


@given(st.text() | st.sampled_from(["http://[", "https://a.example/?token=secret", "mailto:a@b.example", "#top", ".."]))
def test_an_address_is_stored_as_a_hash_or_not_at_all(target):
    key = link_key(target)
    assert key is None or (key[0] == MARK and len(bytes.fromhex(key[1:])) == 8)


def day(number):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(number)


def led_by(leader, document, start, length=None, recorded=0):
    return Fact(
        text=leader,
        claim=leader,
        slot="billing|led by",
        valid_from=day(start),
        valid_until=None if length is None else day(start + length),
        recorded_at=day(recorded),
        sources=[Source(document=UUID(int=document), source="", title="")],
    )


def periods(facts):
    return {(f.claim, f.valid_from, f.valid_until, frozenset(f.sources)) for f in in_time(facts)}


leaderships = st.lists(
    st.tuples(st.sampled_from("ABC"), st.integers(0, 2), st.integers(0, 9), st.none() | st.integers(0, 5)), max_size=7
)


@given(leaderships, st.randoms(use_true_random=False))
def test_the_order_of_arrival_makes_no_difference_and_nothing_is_erased(told, random):
    def arriving(order):
        return periods([led_by(*each, recorded=number) for number, each in enumerate(order)])

    found = arriving(told)
    assert found == arriving(random.sample(told, len(told)))
    assert {claim for claim, *_ in found} == {leader for leader, *_ in told}
    assert all(end is None or start <= end for _, start, end, _ in found)


@given(st.lists(st.integers(0, 50), min_size=1, max_size=6, unique=True))
def test_each_leader_holds_until_the_next_begins(starts):
    facts = in_time(led_by(str(start), number, start) for number, start in enumerate(starts))
    assert [fact.valid_until for fact in facts] == [*map(day, sorted(starts)[1:]), None]


def test_a_leader_remembered_in_hindsight_does_not_end_their_successor():
    assert [fact.valid_until for fact in in_time([led_by("Ben", 1, 5), led_by("Ana", 1, 6, 0)])] == [None, day(6)]
