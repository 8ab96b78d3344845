"""`vouch eval`, on a set of a few lines."""

import asyncio
import json

import psycopg
import pytest

from bot.cli.evaluation import scratch_services
from bot.settings import load_settings
from tests.fakes.claude import cite

CORPUS = [
    {"_id": "leave", "title": "Leave", "text": "Staff get 25 days of annual leave a year."},
    {"_id": "laptops", "title": "Laptops", "text": "Laptops are replaced every three years."},
    {"_id": "phones", "title": "Phones", "text": "Phones are replaced every two years."},
    {"_id": "parking", "text": "The garage opens at seven."},
]
LEAVE = {"_id": "q1", "text": "How many days of annual leave do staff get?", "answers": ["25 days"]}
LAPTOPS = {"_id": "q2", "text": "How often are laptops replaced?", "answers": ["five years"]}
PENSION = {"_id": "q3", "text": "Is there a pension plan?", "answerable": False}


@pytest.fixture
def write_set(tmp_path):
    def write(queries, **relevant):
        for name, records in (("corpus", CORPUS), ("queries", queries)):
            (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
        (tmp_path / "qrels.tsv").write_text("".join(f"{query}\t{key}\t1\n" for query, key in relevant.items()))
        return tmp_path

    return write


def scratch_schemas(url):
    with psycopg.connect(url) as connection:
        return connection.execute("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'vouch_eval%'").fetchall()


async def test_a_set_is_scored_and_my_own_documents_play_no_part(vouch, vouch_here, library, database_url, write_set):
    await library.add("pension.md", "Yes, there is a pension plan.")
    folder = write_set([LEAVE, LAPTOPS, PENSION], q1="leave", q2="laptops")
    run = vouch("eval", folder, "--json", VOUCH_REVIEW_MODE="strict")
    figures = run.json
    assert (run.status, run.err) == (0, "")
    assert (figures["documents"], figures["questions"], figures["answerable"]) == (4, 3, 2)
    assert (figures["ndcg_at_10"], figures["citation_accuracy"], figures["answer_accuracy"]) == (1, 1, 0.5)
    assert (figures["answered_precision"], figures["unanswerable"]) == (1, {"not_found": 1})
    assert [document["source"] for document in vouch_here("docs", "list", "--json").json] == ["pension.md"]
    assert scratch_schemas(database_url) == []


def test_with_half_removed_some_questions_lose_their_answer(vouch_here, write_set):
    queries = [{"_id": one["_id"], "text": one["text"]} for one in CORPUS]
    run = vouch_here("eval", write_set(queries, **{one["_id"]: one["_id"] for one in CORPUS}), "--remove-half")
    assert run.status == 0
    assert "nDCG@10" in run.out and "Coverage   Error" in run.out and "documents were removed" in run.out


def test_history_helps_a_follow_up(vouch_here, write_set):
    history = [{"role": "user", "text": "Do phones get replaced?"}, {"role": "assistant", "text": "Yes."}]
    folder = write_set([{"_id": "q", "text": "How often is that?", "history": history}], q="phones")
    figures = vouch_here("eval", folder, "--history", "--search-only", "--limit", 5, "--json").json
    assert figures["ndcg_at_10"] == 1 and "citation_accuracy" not in figures


async def test_with_a_key_it_is_claudes_answer_that_is_scored(claude, vouch, write_set):
    claude.on("You are the writer", [cite("Your allowance is 25 days.", "25 days")])
    folder = write_set([LEAVE | {"answers": ["allowance is 25 days"]}], q1="leave")
    figures = (await asyncio.to_thread(vouch, "eval", folder, "--json")).json
    assert (figures["answer_accuracy"], figures["citation_accuracy"], figures["model_failures"]) == (1, 1, 0)
    assert figures["model_calls"] == len(claude.requests) > 0


def test_a_folder_that_is_no_set_is_explained(vouch_here, tmp_path):
    run = vouch_here("eval", tmp_path, "--json")
    assert run.status == 1 and "corpus.jsonl cannot be read" in run.json["error"]


async def test_the_scratch_schema_goes_when_a_run_is_interrupted(database_url):
    opened = asyncio.Event()

    async def long_run():
        async with scratch_services(load_settings()):
            opened.set()
            await asyncio.Event().wait()

    task = asyncio.create_task(long_run())
    await opened.wait()
    assert len(scratch_schemas(database_url)) == 1
    task.cancel()
    await asyncio.wait([task])
    assert scratch_schemas(database_url) == []
