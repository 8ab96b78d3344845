"""Reading a labelled set."""

import json

import pytest

from rag_engine.errors import VouchError
from rag_engine.evaluation.dataset import load_dataset


@pytest.fixture
def folder(tmp_path):
    for name in ("corpus", "queries"):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(json.dumps({"_id": n, "text": f"{n}?"}) for n in range(40)))
    (tmp_path / "qrels.tsv").write_text("".join(f"{n}\t{n}\t1\n" for n in range(40)))
    return tmp_path


def test_a_published_set_keeps_only_its_test_questions(folder, caplog):
    (folder / "qrels").mkdir()
    (folder / "qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\r\n1\t2\t2\r\n1\t3\t0\r\n1\tgone\t1\r\n")
    [question] = load_dataset(folder).questions
    assert (question.text, question.relevant) == ("1?", {"2": 2})
    assert "left out" in caplog.text


def test_removing_half_keeps_every_question_and_only_the_judgements_that_still_hold(folder):
    half = load_dataset(folder).without_half()
    assert len(half.questions) == 40 and 10 < len(half.documents) < 30
    assert [key for question in half.questions for key in question.relevant] == [one.id for one in half.documents]


def test_a_sample_is_the_same_every_time_and_not_the_first_lines(folder):
    dataset = load_dataset(folder)
    assert dataset.sample(5).questions == dataset.sample(9).questions[:5] != dataset.questions[:5]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("corpus.jsonl", b"", "corpus.jsonl is empty"),
        ("corpus.jsonl", b"\xff\xfe", "not UTF-8"),
        ("corpus.jsonl", b"\n{", "line 2: Invalid JSON"),
        ("corpus.jsonl", b'{"text": "a"}', "line 1: _id"),
        ("corpus.jsonl", b'{"_id": 1, "text": "a"}\n{"_id": "1", "text": "b"}', "used twice"),
        ("queries.jsonl", b'{"_id": 1, "text": " "}', "question 1: The question is empty"),
        ("queries.jsonl", b'{"_id": 1, "text": "a", "history": ["b"]}', "line 1: history"),
        ("qrels.tsv", b"1 0 1 1", "line 1 is not a judgement"),
        ("qrels.tsv", b"a\tb\t1", "No question has a relevant document"),
    ],
)
def test_a_mistake_is_named_with_its_place(folder, name, content, message):
    (folder / name).write_bytes(content)
    with pytest.raises(VouchError, match=message):
        load_dataset(folder)
