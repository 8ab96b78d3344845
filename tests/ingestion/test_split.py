from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.content import Content, Section
from ingestion.split import NAME_CHARACTERS, split
from rag_engine.language.sentences import lead_ins, units
from rag_engine.models.encoders import load_embedder
from rag_engine.settings import DEFAULT_EMBEDDER

WORDS = ["leave", "Staff", "25", "ERR-4012", "e.g.", "café", "연차휴가는", "员工每年享有", "🙂", "|", "Ωμέγα"]
BREAKS = [" ", " ", " ", ". ", "。", "\n", "\n\n", "\n- ", ""]


@pytest.fixture(scope="module")
def load():
    return load_embedder(DEFAULT_EMBEDDER).load


def document(text, title="Handbook", headings=("Leave",)):
    return Content(title, (Section(headings, text, 3),))


def holds_in_order(passages, text):
    remaining = iter("".join(passages))
    return all(character in remaining for character in "".join(text.split()))


@settings(max_examples=40)
@given(st.randoms(use_true_random=True), st.integers(1, 700), st.integers(1, 80))
def test_every_passage_fits_the_window_and_no_text_is_lost(load, random, length, title_length):
    breaks = random.sample(BREAKS, random.randint(1, 5))
    numbered = [f"{random.choice(WORDS)}{n}" for n in range(length)]
    text = "".join(word + random.choice(breaks) for word in numbered)
    chunks = split(document(text, " ".join(random.choices(WORDS, k=title_length))), load)
    assert all(load(chunk.embedded) <= 1 and chunk.embedded.endswith(chunk.text) for chunk in chunks)
    assert all((chunk.headings, chunk.page) == (("Leave",), 3) and chunk.text.strip() for chunk in chunks)
    assert holds_in_order([chunk.text for chunk in chunks], text)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 40), min_size=40, max_size=70))
def test_passages_end_on_sentences_and_share_one(load, lengths):
    sentences = [f"Rule {n} says that{' staff' * length} may rest." for n, length in enumerate(lengths)]
    passages = [[unit.text for unit in units(c.text)] for c in split(document(" ".join(sentences)), load)]
    assert len(passages) > 1
    assert {sentence for passage in passages for sentence in passage} == set(sentences)
    assert all(before[-1] == after[0] for before, after in pairwise(passages))


@settings(max_examples=25)
@given(st.lists(st.integers(1, 175), min_size=1, max_size=25), st.integers(0, 70))
def test_every_table_row_comes_with_its_header(load, lengths, preamble):
    header = "| City | Daily allowance |"
    rows = [f"| City {n} |{' euro' * length} |" for n, length in enumerate(lengths)]
    chunks = split(document("Rates apply. " * preamble + "\n\n" + "\n".join([header, *rows])), load)
    found = [unit for chunk in chunks for unit in units(chunk.text) if unit.text.startswith("| City ")]
    assert [(unit.header, unit.text) for unit in found if unit.text != header] == [(header, row) for row in rows]
    assert not any(chunk.text.endswith(header) for chunk in chunks)


@pytest.mark.parametrize("sentence", ["第{}条规定员工每年享有带薪年假。", "제{}조 직원은 매년 연차휴가를 받습니다. "])
def test_chinese_and_korean_are_cut_between_sentences(load, sentence):
    sentences = [sentence.format(n) for n in range(100)]
    chunks = split(document("".join(sentences)), load)
    assert all(load(chunk.embedded) <= 1 for chunk in chunks)
    assert {unit.text for chunk in chunks for unit in units(chunk.text)} == {each.strip() for each in sentences}


def test_one_huge_word_is_kept_in_parts(load):
    word = "".join(f"{n:x}鬱" for n in range(3000))
    chunks = split(document(word), load)
    assert all(load(chunk.embedded) <= 1 for chunk in chunks)
    assert holds_in_order([chunk.text for chunk in chunks], word)


@pytest.mark.parametrize("place", ["title", "headings"])
def test_a_huge_title_or_heading_is_indexed_once_and_crowds_nothing_out(load, place):
    name = " ".join(f"word{n}" for n in range(2000))
    chunks = split(document("Staff get 25 days.", **{place: name if place == "title" else (name,)}), load)
    assert all(load(chunk.embedded) <= 1 and len(chunk.headings[0]) <= NAME_CHARACTERS for chunk in chunks)
    assert set(name.split()) <= {word for chunk in chunks for word in chunk.text.split()}
    assert chunks[-1].text == "Staff get 25 days."


def test_a_heading_with_nothing_under_it_is_a_passage(load):
    [chunk] = split(document("", headings=("Closed on Fridays",)), load)
    assert chunk.text == "Closed on Fridays"


@pytest.mark.parametrize("pattern", ["Staff get 25 days. ", "x9", "假。", "| a | b |\n"])
def test_the_work_grows_in_step_with_the_text(load, pattern):
    def tokenised_per_character(size):
        seen = []
        split(document(pattern * (size // len(pattern))), lambda text: seen.append(len(text)) or load(text))
        return sum(seen) / size

    assert tokenised_per_character(16_000) < min(1.3 * tokenised_per_character(4_000), 50)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 40)), min_size=20, max_size=40))
def test_every_list_item_is_whole_and_comes_with_its_lead_ins(load, items):
    lines, depth = ["Rules vary. These apply to interns:", ""], -1
    for n, (wanted, length) in enumerate(items):
        depth = min(wanted, depth + 1)
        lines.append(f"{'  ' * depth}- Rule {n} holds. It says that{' staff' * length} may rest.")

    def outlines(text):
        starts = [unit for unit in units(text) if unit.text.startswith("- ")]
        return {(unit.text, *(above.text for above in lead_ins(text, unit))) for unit in starts}

    passages = [chunk.text for chunk in split(document("\n".join(lines)), load)]
    assert set(lines[2:]) <= {line for passage in passages for line in passage.split("\n")}
    assert set().union(*map(outlines, passages)) == outlines("\n".join(lines))


@settings(max_examples=25)
@given(st.randoms(use_true_random=True), st.sampled_from([" ", ". ", ".\n- "]))
def test_targets_take_no_room_and_no_link_is_cut(load, random, gap):
    words = [f"Form {n}" for n in range(300)]
    links = [f"[{word}](https://x.test/{'a.B/' * 30})" if random.random() < 0.5 else word for word in words]
    chunks = split(document(gap.join(links)), load)
    assert all("x.test" not in chunk.embedded and load(chunk.embedded) <= 1 for chunk in chunks)
    assert all(any(link in chunk.text for chunk in chunks) for link in links if link.startswith("["))
    if gap != " ":
        assert [c.embedded for c in chunks] == [c.embedded for c in split(document(gap.join(words)), load)]
