"""Damage is done to a copy of the cache. Converting takes many seconds, so here it copies the files of the real one."""

import io
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from joblib.externals.loky.backend import context

from rag_engine.answering.confidence import UNCHECKED
from rag_engine.errors import VouchError
from rag_engine.models import fallback, files
from rag_engine.models.encoders import Embedder, Reranker, load_embedder, load_reranker
from rag_engine.models.files import CARD, GRAPH, TOKENIZER, Card, checksum, exported
from rag_engine.settings import DEFAULT_EMBEDDER, SearchSettings
from tests.bot.chat.scenery import HANDBOOK, LEAVE

RERANKER = SearchSettings.model_fields["rerank_model"].default
DAMAGE = {
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "empty": lambda path: path.write_bytes(b""),
    "missing": Path.unlink,
}


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """Each model's folder in a cache of this test's own, with a card that has no checksums."""
    real = {"embedder": exported("embedder", DEFAULT_EMBEDDER), "reranker": exported("reranker", RERANKER)}
    real["reader"] = exported("reader", SearchSettings().reader_model)
    real["judge"] = exported("judge", SearchSettings().judge_model)
    copied = {kind: shutil.copytree(folder, tmp_path / "cache/models" / folder.name) for kind, folder in real.items()}
    for folder in copied.values():
        card = Card.model_validate_json((folder / CARD).read_bytes())
        (folder / CARD).write_text(card.model_dump_json(exclude={"checksums"}))

    def convert(command, **_):
        kind, _, folder, _ = command[-4:]
        shutil.copytree(real[kind], folder, dirs_exist_ok=True)
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(files.platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setattr(files.subprocess, "run", convert)
    monkeypatch.setattr("rag_engine.knowledge.vector_index.load_embedder", cache(Embedder))
    monkeypatch.setattr("rag_engine.engine.load_reranker", cache(Reranker))
    return copied


@pytest.fixture
def in_the_image(monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda _: None)


def fail_on_call(monkeypatch, model, first):
    session, calls = model._runtime._session, iter(range(10_000))
    run = session.run

    def failing(*arguments):
        if next(calls) >= first:
            raise RuntimeError("Failed to allocate memory for the secret text")
        return run(*arguments)

    monkeypatch.setattr(session, "run", failing)


async def test_a_damaged_file_is_prepared_again(copies):
    expected = await load_reranker(RERANKER).score(LEAVE, [HANDBOOK])
    for file in (GRAPH, TOKENIZER, CARD):
        for damage in DAMAGE.values():
            damage(copies["reranker"] / file)
            assert await Reranker(RERANKER).score(LEAVE, [HANDBOOK]) == expected


def test_damaged_weights_that_still_load_are_noticed(copies):
    folder = copies["reranker"]
    card = Card.model_validate_json((folder / CARD).read_bytes())
    card.checksums = {GRAPH: checksum(folder / GRAPH)}
    (folder / CARD).write_text(card.model_dump_json())
    with (folder / GRAPH).open("r+b") as graph:
        graph.seek(5_000_000)
        graph.write(bytes(64))
    Reranker(RERANKER)
    assert checksum(folder / GRAPH) == card.checksums[GRAPH]


def test_in_the_image_a_damaged_embedder_is_named_and_not_the_document(vouch_here, copies, in_the_image, tmp_path):
    DAMAGE["cut short"](copies["embedder"] / GRAPH)
    (tmp_path / "leave.md").write_text(HANDBOOK)
    run = vouch_here("ingest", tmp_path / "leave.md", "--json")
    assert run.status == 1 and DEFAULT_EMBEDDER in run.json["error"] and "build the image again" in run.json["error"]
    [finding] = [finding for finding in vouch_here("doctor", "--json").json if finding["status"] == "failed"]
    assert finding["check"] == "embedder" and "build the image again" in finding["fix"]


def test_a_full_cache_is_not_blamed_on_the_model_s_name(copies, monkeypatch):
    DAMAGE["empty"](copies["embedder"] / CARD)
    full = subprocess.CompletedProcess([], 1, "", "OSError: [Errno 28] No space left on device")
    monkeypatch.setattr(files.subprocess, "run", lambda *_, **__: full)
    with pytest.raises(VouchError, match=f"disk is full. Free some space for {copies['embedder'].parent}"):
        Embedder(DEFAULT_EMBEDDER)
    assert (copies["embedder"] / GRAPH).exists()


async def test_an_embedder_that_fails_on_a_document_is_named(library, monkeypatch):
    fail_on_call(monkeypatch, load_embedder(DEFAULT_EMBEDDER), 0)
    receipt = await library.add("leave.md", HANDBOOK)
    assert receipt.status == "failed" and receipt.reason.startswith(f"The embedder {DEFAULT_EMBEDDER} failed")


async def test_a_reranker_that_cannot_be_loaded_is_done_without(library, copies, in_the_image, vouch_here, caplog):
    DAMAGE["missing"](copies["reranker"] / TOKENIZER)
    await library.add("leave.md", HANDBOOK)
    answer = await library.ask(LEAVE)
    assert "25 days" in answer.text and (answer.status, answer.confidence) == ("caution", UNCHECKED)
    assert "without the reranker" in answer.trace[0].detail
    assert (await library.ask("Who won the football match?")).status == "not_found"
    assert caplog.text.count(f"reranker {RERANKER} are damaged") == 1
    assert [f["check"] for f in vouch_here("doctor", "--json").json if f["status"] == "failed"] == ["reranker"]


@pytest.mark.parametrize("stage", ["ranking", "choosing a sentence"])
async def test_a_reranker_that_fails_on_a_question_is_done_without_for_a_while(library, monkeypatch, caplog, stage):
    passages = (await library.add("leave.md", HANDBOOK)).passages
    with monkeypatch.context() as failing:
        fail_on_call(failing, load_reranker(RERANKER), 0 if stage == "ranking" else passages)
        answer = await library.ask(LEAVE)
        assert "25 days" in answer.text and (answer.status, answer.confidence) == ("caution", UNCHECKED)
        assert await library.search("contractors")
    assert "without the reranker" in caplog.text and "secret" not in caplog.text
    library.services.engine._reranker._paused_until -= fallback.PAUSE_SECONDS
    assert (await library.ask(LEAVE)).status == "answered"


@pytest.mark.parametrize(
    "quota",
    [{"cpu.max": "250000 100000"}, {"cpu/cpu.cfs_quota_us": "250000", "cpu/cpu.cfs_period_us": "100000"}],
    ids=["v2", "v1"],
)
def test_a_container_with_a_quota_on_a_large_host_gets_few_threads(quota, monkeypatch):
    shown, exists = {f"/sys/fs/cgroup/{name}": text for name, text in quota.items()}, os.path.exists
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda path: path in shown if "cgroup" in str(path) else exists(path))
    monkeypatch.setattr(context, "open", lambda path: io.StringIO(shown[path]), raising=False)
    runtime = Reranker(RERANKER)._runtime
    assert [pool._max_workers for pool in (runtime._question_pool, runtime._bulk_pool)] == [3, 3]
